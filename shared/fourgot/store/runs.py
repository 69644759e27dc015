"""Research runs, their friction reports and the tokens they spend."""

import time
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, Row, delete, insert, select, update

from fourgot.messages.answers import Answer
from fourgot.store.database import Database
from fourgot.store.tables import ai_research, token_usage

Outcome = Literal["running", "answered", "quoted", "no-sources", "stopped", "failed", "interrupted"]

GRACE_SECONDS = 10  # how long past its deadline a run may take to be recorded


class Step(Struct):
    """One tool call."""

    tool: str
    arguments: str
    result: str  # its beginning
    seconds: float


class ReadPage(Struct):
    """What was read of a source, for follow-ups to reuse."""

    number: int
    url: str
    title: str
    text: str


class Details(Struct, omit_defaults=True):
    """Stored as JSON that later releases must read: add fields with defaults, and rename none."""

    answer: Answer | None = None
    error: str = ""  # as the visitor saw it
    cause: str = ""  # why the run stepped down or failed, for the admin alone
    model: str = ""
    first_question: str = ""  # of a follow-up: the one that began its thread
    trace: list[Step] = []
    pages: list[ReadPage] = []
    private_servers: list[str] = []  # the private MCP servers whose data it has seen
    result_urls: list[str] = []  # all that it may fetch once it is private


class Run(Struct):
    id: str
    owner: str
    question: str
    started: float
    deadline: float
    parent: str | None = None
    outcome: Outcome = "running"
    finished: float | None = None
    tokens: int = 0
    friction: list[str] = []
    details: Details = msgspec.field(default_factory=Details)


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def start(self, run: Run) -> None:
        await self._execute(insert(ai_research).values(_columns(run)))

    async def finish(self, run: Run) -> None:
        """Record how a run ended. One that its owner has deleted stays deleted."""
        await self._execute(update(ai_research).filter_by(id=run.id).values(_columns(run)))

    async def get(self, run_id: str) -> Run | None:
        async with self._database.transaction() as connection:
            found = await connection.execute(select(ai_research).filter_by(id=run_id))
        return next(map(_run, found), None)

    async def recent(self, *, owner: str | None = None, limit: int = 100) -> list[Run]:
        """The newest runs, of one owner or of all, without their details."""
        return await self._summaries(limit, *([] if owner is None else [ai_research.c.owner == owner]))

    async def with_friction(self, text: str, since: float, until: float, limit: int) -> list[Run]:
        friction, started = ai_research.c.friction, ai_research.c.started
        holds_text = friction.icontains(_storable(text), autoescape=True)
        return await self._summaries(limit, friction != "", holds_text, started >= since, started < until)

    async def delete(self, run_id: str) -> None:
        await self._execute(delete(ai_research).filter_by(id=run_id))

    async def interrupt(self, run_id: str) -> None:
        await self._interrupt(ai_research.c.id == run_id)

    async def tidy(self, keep_days: int) -> None:
        """Mark overdue runs as interrupted and delete those that have expired."""
        now = time.time()
        await self._interrupt(ai_research.c.deadline < now - GRACE_SECONDS)
        await self._execute(delete(ai_research).where(ai_research.c.started < now - keep_days * 86400))

    async def spend(self, tokens: int) -> None:
        new = self._database.upsert(token_usage).values(day=_today(), tokens=tokens)
        await self._execute(
            new.on_conflict_do_update(index_elements=["day"], set_={"tokens": token_usage.c.tokens + tokens})
        )

    async def spent_today(self) -> int:
        async with self._database.transaction() as connection:
            return await connection.scalar(select(token_usage.c.tokens).filter_by(day=_today())) or 0

    async def _interrupt(self, which: ColumnElement[bool]) -> None:
        running = update(ai_research).where(which, ai_research.c.outcome == "running")
        await self._execute(running.values(outcome="interrupted", finished=time.time()))

    async def _summaries(self, limit: int, *conditions: ColumnElement[bool]) -> list[Run]:
        columns = [column for column in ai_research.c if column.name != "details"]
        newest = select(*columns).where(*conditions).order_by(ai_research.c.started.desc()).limit(limit)
        async with self._database.transaction() as connection:
            return [_run(row) for row in await connection.execute(newest)]

    async def _execute(self, statement: Any) -> None:
        async with self._database.transaction() as connection:
            await connection.execute(statement)


def _today() -> str:
    return datetime.now(UTC).date().isoformat()


def _storable(text: str) -> str:
    return text.replace("\0", "")  # PostgreSQL's text cannot hold it


def _columns(run: Run) -> dict[str, Any]:
    return msgspec.structs.asdict(run) | {
        "question": _storable(run.question),
        "friction": "\n".join(" ".join(_storable(report).split()) for report in run.friction),
        "details": msgspec.json.encode(run.details).decode(),
    }


def _run(row: Row[Any]) -> Run:
    columns = row._asdict()
    columns["friction"] = columns["friction"].splitlines()
    columns["details"] = msgspec.json.decode(columns.get("details", "{}"), type=Details)
    return Run(**columns)
