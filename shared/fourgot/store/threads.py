"""Threads: a question with its follow-ups and uploads, which its owner lists, shares and deletes as one."""

import secrets
import time
from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, Select, func, select, union_all, update

from fourgot.store.database import Database
from fourgot.store.revocations import digest_of, record
from fourgot.store.runs import NOT_DELETED, SUMMARY, Run, RunOutcome, run_from_row
from fourgot.store.tables.runs import ai_research
from fourgot.store.tables.threads import threads
from fourgot.store.thread_words import index_thread, threads_with

UNDO_SECONDS = 10 * 60
MAX_TITLE_LENGTH = 200
MAX_PINNED = 500
ANSWERED = ("answered", "quoted")

COLUMNS = [column for column in threads.c if column.name != "words"]
IS_KEPT = threads.c.deleted.is_(None)


class Thread(Struct):
    id: str
    owner: str
    deleted: float | None
    share: str | None
    private: bool
    title: str | None
    pinned: bool


class ListedThread(Thread):
    updated: float
    first_run: str
    question: str  # the first
    answers: int
    last_run: str
    last_outcome: RunOutcome

    @property
    def name(self) -> str:
        return self.title or self.question

    @property
    def questions(self) -> int:
        """Attempts that failed do not count, unless one is the last."""
        return self.answers + (self.last_outcome not in ANSWERED)


class Threads:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, thread: str) -> Thread | None:
        return await self._find(threads.c.id == thread)

    async def holding(self, run: str) -> Thread | None:
        """A run's thread. Also one that has been deleted, for as long as that can be undone."""
        return await self._find(
            threads.c.id.in_(select(ai_research.c.thread).filter_by(id=run)) | (threads.c.id == run)
        )

    async def shared_as(self, secret: str) -> Thread | None:
        return await self._find(threads.c.share == secret, IS_KEPT, ~threads.c.private)

    async def runs(self, thread: str) -> list[Run]:
        """Oldest first, without their sources."""
        found = select(*SUMMARY, ai_research.c.details).where(ai_research.c.thread == thread, NOT_DELETED)
        return [run_from_row(row) for row in await self._database.rows(found.order_by(ai_research.c.started))]

    async def first_questions(self, owners: Collection[str], since: float) -> dict[str, str]:
        """By run, newest first: the questions that the owners have lately asked, follow-ups apart."""
        run = ai_research.c
        found = select(run.id, run.question).where(
            run.owner.in_(owners), run.started > since, run.parent.is_(None), NOT_DELETED
        )
        return {row.id: row.question for row in await self._database.rows(found.order_by(run.started.desc()))}

    async def search(
        self, owners: Collection[str], query: str, *, limit: int, offset: int = 0
    ) -> list[ListedThread]:
        """The latest of the owners' threads that hold all the words. With no query, the pinned come first."""
        if not owners:
            return []
        run, thread = ai_research.c, threads.c
        in_thread = run.thread == thread.id

        def of_one_run(column: Any, order: Any) -> Any:
            return select(column).where(in_thread).order_by(order).limit(1).scalar_subquery()

        def first(ids: Select[Any]) -> Select[Any]:
            has_runs = select(run.id).where(in_thread).exists()
            return select(ids.where(IS_KEPT, has_runs).limit(offset + limit).subquery())

        if query:
            order = [thread.updated.desc()]
            candidates = [first(threads_with(self._database, owners, query))]
        else:  # one owner's threads come from an index in order; those of two would all have to be sorted
            order = [thread.pinned.desc(), thread.updated.desc()]
            candidates = [first(select(thread.id).filter_by(owner=each).order_by(*order)) for each in owners]
        listed = select(
            *COLUMNS,
            of_one_run(run.id, run.started).label("first_run"),
            of_one_run(run.question, run.started).label("question"),
            of_one_run(run.id, run.started.desc()).label("last_run"),
            of_one_run(run.outcome, run.started.desc()).label("last_outcome"),
            select(func.count())
            .where(in_thread, run.outcome.in_(ANSWERED))
            .scalar_subquery()
            .label("answers"),
        )
        listed = (
            listed.where(thread.id.in_(union_all(*candidates))).order_by(*order).limit(limit).offset(offset)
        )
        return msgspec.convert(await self._database.rows(listed), list[ListedThread], from_attributes=True)

    async def rename(self, thread: str, title: str | None) -> None:
        async with self._database.transaction() as connection:
            await connection.execute(update(threads).filter_by(id=thread).values(title=title))
            await index_thread(connection, thread)

    async def pin(self, thread: Thread) -> bool:
        """False if its owner has pinned as many as one may."""
        others = threads.alias()
        pinned = (
            select(func.count()).select_from(others).filter_by(owner=thread.owner, pinned=True, deleted=None)
        )
        change = update(threads).filter_by(id=thread.id).where(pinned.scalar_subquery() < MAX_PINNED)
        return bool(await self._database.rows(change.values(pinned=True).returning(threads.c.id)))

    async def unpin(self, thread: str) -> None:
        """Its days count from now, or an old one would be erased at once."""
        await self._update(thread, pinned=False, restored=time.time())

    async def share(self, thread: str) -> str:
        """The secret of its link. A thread that is shared already keeps the one that it has."""
        secret = func.coalesce(threads.c.share, secrets.token_urlsafe(18))
        [row] = await self._database.rows(
            update(threads).filter_by(id=thread).values(share=secret).returning(threads.c.share)
        )
        return str(row.share)

    async def unshare(self, thread: str) -> None:
        """It is recorded, so that restoring an earlier backup does not bring the link back."""
        async with self._database.transaction() as connection:
            if secret := await connection.scalar(select(threads.c.share).filter_by(id=thread)):
                await record(connection, [digest_of(secret)])
                await connection.execute(update(threads).filter_by(id=thread).values(share=None))

    async def delete(self, thread: str, owner: str) -> None:
        """Hide it at once, even if the agent has yet to record it. Upkeep erases it later."""
        now = time.time()
        new = self._database.upsert(threads).values(
            id=thread, owner=owner, updated=now, private=False, deleted=now
        )
        await self._database.execute(new.on_conflict_do_update(index_elements=["id"], set_={"deleted": now}))

    async def restore(self, thread: str) -> None:
        await self._update(thread, deleted=None)

    async def _find(self, *conditions: ColumnElement[bool]) -> Thread | None:
        rows = await self._database.rows(select(*COLUMNS).where(*conditions))
        return msgspec.convert(rows[0], Thread, from_attributes=True) if rows else None

    async def _update(self, thread: str, **values: object) -> None:
        await self._database.execute(update(threads).filter_by(id=thread).values(values))
