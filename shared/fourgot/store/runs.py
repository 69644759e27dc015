"""Research runs, with their sources and friction reports."""

import time
from typing import Any, Literal

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, Row, case, delete, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from fourgot.config.research import DEFAULT_PROFILE
from fourgot.messages.answers import Answer, SourceKind
from fourgot.messages.notices import Notice
from fourgot.messages.reports import Plan
from fourgot.messages.research import ResearchRequest
from fourgot.store.database import Database
from fourgot.store.tables.runs import ai_research, sources, uploads
from fourgot.store.tables.threads import threads

RunOutcome = Literal["running", "answered", "quoted", "no-sources", "stopped", "failed", "interrupted"]


class Step(Struct):
    """One tool call."""

    tool: str
    arguments: str
    result: str  # its beginning
    seconds: float


class SavedSource(Struct):
    """What was read of a source, for follow-ups to reuse."""

    number: int
    kind: SourceKind
    url: str
    title: str
    text: str


class Details(Struct, omit_defaults=True):
    """Stored as JSON that later releases must read: add fields with defaults, and rename none."""

    request: ResearchRequest | None = None  # the first release did not keep it
    answer: Answer | None = None
    plan: Plan | None = None  # of a deep report
    error: str = ""  # as the visitor saw it
    failure: Notice | None = None  # why there is no answer, as the visitor is told
    cause: str = ""  # why the run stepped down, failed or found no sources; for the admin alone
    unreadable: dict[str, str] = {}  # why each page failed, by URL
    redirected: dict[str, int] = {}  # the URLs that led to a source under another one
    tries: int = 0  # how often a deep report has been taken up
    model: str = ""  # the last one that was asked
    first_question: str = ""  # the subject of its thread, where its own question does not give it
    trace: list[Step] = []
    private: bool = False
    private_servers: list[str] = []  # the private MCP servers whose data it has seen
    result_urls: list[str] = []  # all that it may fetch once it is private


class Run(Struct):
    id: str
    owner: str
    question: str
    started: float
    deadline: float
    parent: str | None = None
    thread: str = ""  # its own id, unless it is a follow-up
    profile: str = DEFAULT_PROFILE  # the one that was chosen
    outcome: RunOutcome = "running"
    stepped_down: bool = False  # the chosen profile's model failed, so a fallback or quotes answered
    finished: float | None = None
    tokens: int = 0
    friction: list[str] = []
    details: Details = msgspec.field(default_factory=Details)
    sources: list[SavedSource] = []

    def __post_init__(self) -> None:
        self.thread = self.thread or self.id

    @property
    def private(self) -> bool:
        """Whether it holds uploads or a private server's data, its own or inherited."""
        details = self.details
        return bool(
            details.private or details.private_servers or (details.request and details.request.uploads)
        )


SUMMARY = [ai_research.c[name] for name in Run.__struct_fields__ if name not in ("details", "sources")]
NOT_DELETED = ai_research.c.thread.not_in(select(threads.c.id).where(threads.c.deleted.is_not(None)))
RUNNING = ai_research.c.outcome == "running"


class Runs:
    """The runs of a deleted thread are hidden from every reader here."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def start(self, run: Run) -> None:
        async with self._database.transaction() as connection:
            await self._touch_thread(connection, run)
            new = self._database.upsert(ai_research).values(_columns(run))
            await connection.execute(new.on_conflict_do_nothing())

    async def save(self, run: Run, progress: bytes | None = None) -> None:
        """Bring a started run up to date. One that has been erased stays erased."""
        changed = update(ai_research).filter_by(id=run.id).values(**_columns(run), progress=progress)
        async with self._database.transaction() as connection:
            if not (await connection.execute(changed)).rowcount:
                return
            await self._touch_thread(connection, run)
            # A source never changes, and a deep report saves many times.
            saved = set(await connection.scalars(select(sources.c.number).filter_by(run=run.id)))
            if new := [_source_columns(run, each) for each in run.sources if each.number not in saved]:
                await connection.execute(insert(sources), new)
            if run.details.answer:  # their text is a source now; a run that failed may be tried again
                await connection.execute(delete(uploads).filter_by(run=run.id))

    async def get(self, run_id: str, *, with_sources: bool = True) -> Run | None:
        async with self._database.transaction() as connection:
            found = await connection.execute(
                select(*SUMMARY, ai_research.c.details).where(ai_research.c.id == run_id, NOT_DELETED)
            )
            run = next(map(run_from_row, found), None)
            if run and with_sources:
                rows = await connection.execute(select(sources).filter_by(run=run_id).order_by("number"))
                run.sources = msgspec.convert(rows.all(), list[SavedSource], from_attributes=True)
        return run

    async def progress(self, run_id: str) -> bytes | None:
        async with self._database.transaction() as connection:
            saved: bytes | None = await connection.scalar(select(ai_research.c.progress).filter_by(id=run_id))
        return saved

    async def recent(
        self,
        *,
        owner: str | None = None,
        outcome: str | None = None,
        stepped_down: bool | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> list[Run]:
        """The newest runs that match, without their details and sources."""
        wanted = {"owner": owner, "outcome": outcome, "stepped_down": stepped_down}
        matches = [ai_research.c[name] == value for name, value in wanted.items() if value is not None]
        return await self._summaries(*matches, limit=limit, offset=offset)

    async def count_stepped_down(self, since: float) -> int:
        counted = select(func.count()).where(ai_research.c.stepped_down, ai_research.c.started >= since)
        async with self._database.transaction() as connection:
            return await connection.scalar(counted.where(NOT_DELETED)) or 0

    async def with_friction(self, text: str, since: float, until: float, limit: int) -> list[Run]:
        started = ai_research.c.started
        runs = await self._summaries(ai_research.c.friction != "", started >= since, started < until)
        # SQLite knows the letter case of ASCII only.
        return [run for run in runs if text.casefold() in "\n".join(run.friction).casefold()][:limit]

    async def unfinished(self) -> list[Run]:
        async with self._database.transaction() as connection:
            found = await connection.execute(
                select(*SUMMARY, ai_research.c.details).where(RUNNING, NOT_DELETED)
            )
        return [run_from_row(row) for row in found]

    async def interrupt(self, run_id: str) -> None:
        """Mark a run that has lost its agent. One that has ended is left as it is."""
        ended = {"outcome": "interrupted", "finished": time.time(), "progress": None}
        async with self._database.transaction() as connection:
            await connection.execute(update(ai_research).filter_by(id=run_id).where(RUNNING).values(ended))

    async def _touch_thread(self, connection: AsyncConnection, run: Run) -> None:
        """Leaves `deleted` and `share` alone, so that a late write cannot undo what the owner did."""
        new = self._database.upsert(threads).values(
            id=run.thread, owner=run.owner, updated=run.started, private=run.private
        )
        newest = case((threads.c.updated < run.started, run.started), else_=threads.c.updated)
        changes = {"updated": newest, "private": threads.c.private | new.excluded.private}
        await connection.execute(new.on_conflict_do_update(index_elements=["id"], set_=changes))

    async def _summaries(
        self, *conditions: ColumnElement[bool], limit: int | None = None, offset: int = 0
    ) -> list[Run]:
        newest = select(*SUMMARY).where(NOT_DELETED, *conditions).order_by(ai_research.c.started.desc())
        async with self._database.transaction() as connection:
            return [run_from_row(row) for row in await connection.execute(newest.limit(limit).offset(offset))]


def run_from_row(row: Row[*tuple[Any, ...]]) -> Run:
    """From the columns in SUMMARY, and `details` if the row has it."""
    columns = row._asdict()
    columns["friction"] = columns["friction"].splitlines()
    columns["details"] = msgspec.json.decode(columns.get("details", "{}"), type=Details)
    return Run(**columns)


def _columns(run: Run) -> dict[str, Any]:
    answer = run.details.answer.text if run.details.answer else ""
    return {column.name: getattr(run, column.name) for column in SUMMARY} | {
        "question": _storable(run.question),
        "searchable": _storable(f"{run.question}\n{answer}").casefold(),
        "friction": "\n".join(" ".join(_storable(report).split()) for report in run.friction),
        "details": msgspec.json.encode(run.details).decode(),
    }


def _source_columns(run: Run, source: SavedSource) -> dict[str, Any]:
    texts = {name: _storable(getattr(source, name)) for name in ("url", "title", "text")}
    return {"run": run.id, "number": source.number, "kind": source.kind, **texts}


def _storable(text: str) -> str:
    return text.replace("\0", "")  # PostgreSQL's text cannot hold it
