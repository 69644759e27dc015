"""Research runs, with their sources and friction reports."""

import re
import time
from itertools import count
from typing import Any, Literal

import msgspec
from msgspec import Struct
from sqlalchemy import (
    ColumnElement,
    Executable,
    Row,
    Select,
    TextClause,
    case,
    exists,
    func,
    insert,
    select,
    update,
)

from fourgot.config.research import DEFAULT_PROFILE
from fourgot.documents import Document
from fourgot.messages.answers import Answer, SourceKind
from fourgot.messages.notices import Notice
from fourgot.messages.reports import Plan
from fourgot.messages.research import ResearchRequest
from fourgot.messages.search import SearchRequest
from fourgot.store.database import Database
from fourgot.store.tables.runs import HAS_FAILED, HAS_FRICTION, ai_research, sources
from fourgot.store.tables.threads import threads
from fourgot.store.thread_words import index_thread
from fourgot.store.uploads import keep_only_the_text

Condition = ColumnElement[bool] | TextClause
RunOutcome = Literal["running", "answered", "quoted", "no-sources", "stopped", "failed", "interrupted"]


class Step(Struct):
    """One tool call."""

    tool: str
    arguments: str
    result: str  # its beginning
    seconds: float


class SavedSource(Struct):
    """What was read of a source, whole, for follow-ups to reuse."""

    number: int
    kind: SourceKind
    url: str
    title: str
    document: Document


class Details(Struct, omit_defaults=True):
    """Stored as JSON that later releases must read: add fields with defaults, and rename none.

    Lists of runs are read without it, and have it empty.
    """

    request: ResearchRequest = msgspec.field(
        default_factory=lambda: ResearchRequest("", "", "", SearchRequest(""))
    )
    answer: Answer | None = None
    plan: Plan | None = None  # of a deep report
    failure: Notice | None = None  # why there is no answer, as the visitor is told
    causes: list[Notice] = []  # why the run stepped down, failed or found no sources; for the admin alone
    unreadable: dict[str, Notice] = {}  # why each page failed, by URL
    redirected: dict[str, int] = {}  # the URLs that led to a source under another one
    tries: int = 0  # how often a deep report has been taken up
    model: str = ""  # the last one that was asked
    questions: list[str] = []  # the last few of its thread, up to its own, each as it would be asked alone
    trace: list[Step] = []
    # Where it has private data from: "upload", "context", "library", "engine", "mcp:SERVER", "plugin:NAME".
    private_origins: set[str] = set()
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
        """Whether it has read private data, or inherited any."""
        return bool(self.details.private_origins)


SUMMARY = [ai_research.c[name] for name in Run.__struct_fields__ if name not in ("details", "sources")]
NOT_DELETED = ~exists().where(threads.c.id == ai_research.c.thread, threads.c.deleted.is_not(None)).correlate(
    ai_research
)
RUNNING = ai_research.c.outcome == "running"


class Runs:
    """The runs of a deleted thread are hidden from every reader here."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def start(self, run: Run) -> None:
        new = self._database.upsert(ai_research).values(_columns(run))
        async with self._database.transaction() as connection:
            await connection.execute(self._touch_thread(run))
            await connection.execute(new.on_conflict_do_nothing())
            await index_thread(connection, run.thread)

    async def save(self, run: Run, progress: bytes | None = None) -> None:
        """Bring a started run up to date. One that has been erased stays erased."""
        # All is taken from the run at one moment, or its sources could be newer than its private origins.
        changed = update(ai_research).filter_by(id=run.id).values(**_columns(run), progress=progress)
        touched, read, is_answered = self._touch_thread(run), list(run.sources), bool(run.details.answer)
        async with self._database.transaction() as connection:
            if not (await connection.execute(changed)).rowcount:
                return
            await connection.execute(touched)
            # A source never changes, and a deep report saves many times.
            saved = set(await connection.scalars(select(sources.c.number).filter_by(run=run.id)))
            if new := [_source_columns(run, each) for each in read if each.number not in saved]:
                await connection.execute(insert(sources), new)
            if is_answered and run.details.request.uploads:  # a run that failed may be tried again
                await connection.execute(keep_only_the_text(run.id))
            await index_thread(connection, run.thread)

    async def get(self, run_id: str, *, with_sources: bool = True) -> Run | None:
        """Its sources include those of the runs that it follows up."""
        found = select(*SUMMARY, ai_research.c.details).where(ai_research.c.id == run_id, NOT_DELETED)
        run = next(map(run_from_row, await self._database.rows(found)), None)
        if run and with_sources:
            line = select(ai_research.c.id, ai_research.c.parent).filter_by(id=run_id).cte(recursive=True)
            parents = select(ai_research.c.id, ai_research.c.parent).where(ai_research.c.id == line.c.parent)
            inherited = select(sources).where(sources.c.run.in_(select(line.union_all(parents).c.id)))
            rows = {row.number: row for row in await self._database.rows(inherited.order_by("number"))}
            run.sources = [
                SavedSource(
                    row.number, row.kind, row.url, row.title, msgspec.json.decode(row.document, type=Document)
                )
                for row in rows.values()
            ]
        return run

    async def progress(self, run_id: str) -> bytes | None:
        rows = await self._database.rows(select(ai_research.c.progress).filter_by(id=run_id))
        return rows[0].progress if rows else None

    async def recent(
        self,
        *,
        owner: str | None = None,
        outcome: str | None = None,
        stepped_down: bool | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> list[Run]:
        """The newest runs that match. "failed" takes in those that had no sources, or lost their model."""
        wanted = {"owner": owner, "outcome": outcome, "stepped_down": stepped_down}
        matches = [
            HAS_FAILED if (name, value) == ("outcome", "failed") else ai_research.c[name] == value
            for name, value in wanted.items()
            if value is not None
        ]
        found = await self._database.rows(_newest(*matches).limit(limit).offset(offset))
        return list(map(run_from_row, found))

    async def count_failed(self, since: float) -> int:
        counted = select(func.count()).where(HAS_FAILED, ai_research.c.started >= since, NOT_DELETED)
        return int((await self._database.rows(counted))[0][0])

    async def with_friction(self, text: str, since: float, until: float, limit: int) -> list[Run]:
        started, runs = ai_research.c.started, list[Run]()
        # SQLite knows the letter case of ASCII only, so the database narrows the search and Python ends it.
        plain = max(re.findall(r"[ -~]*", text), key=len)
        holds = [ai_research.c.friction.icontains(plain, autoescape=True)] if plain else []
        found = _newest(HAS_FRICTION, started >= since, started < until, *holds).limit(limit)
        for offset in count(0, limit):
            batch = list(map(run_from_row, await self._database.rows(found.offset(offset))))
            runs += [run for run in batch if text.casefold() in "\n".join(run.friction).casefold()]
            if len(runs) >= limit or len(batch) < limit:
                break
        return runs[:limit]

    async def unfinished(self) -> list[Run]:
        found = select(*SUMMARY, ai_research.c.details).where(RUNNING, NOT_DELETED)
        return list(map(run_from_row, await self._database.rows(found)))

    async def interrupt(self, run_id: str) -> None:
        """Mark a run that has lost its agent. One that has ended is left as it is."""
        ended = {"outcome": "interrupted", "finished": time.time(), "progress": None}
        await self._database.execute(update(ai_research).filter_by(id=run_id).where(RUNNING).values(ended))

    def _touch_thread(self, run: Run) -> Executable:
        """Leaves `deleted` and `share` alone, so that a late write cannot undo what the owner did."""
        is_private = run.private and run.details.answer is not None  # a shared page shows only answers
        new = self._database.upsert(threads).values(
            id=run.thread, owner=run.owner, updated=run.started, private=is_private
        )
        newest = case((threads.c.updated < run.started, run.started), else_=threads.c.updated)
        changes = {"updated": newest, "private": threads.c.private | new.excluded.private}
        return new.on_conflict_do_update(index_elements=["id"], set_=changes)


def _newest(*conditions: Condition) -> Select[*tuple[Any, ...]]:
    return select(*SUMMARY).where(*conditions, NOT_DELETED).order_by(ai_research.c.started.desc())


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
    texts = {name: _storable(getattr(source, name)) for name in ("url", "title")}
    texts["document"] = msgspec.json.encode(source.document).decode()
    return {"run": run.id, "number": source.number, "kind": source.kind, **texts}


def _storable(text: str) -> str:
    return text.replace("\0", "")  # PostgreSQL's text cannot hold it
