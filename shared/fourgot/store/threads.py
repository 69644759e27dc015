"""Threads: a question with its follow-ups and uploads, which its owner lists, shares and deletes as one."""

import secrets
import time
from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, delete, func, insert, select, update

from fourgot.store.database import Database
from fourgot.store.runs import NOT_DELETED, SUMMARY, Run, RunOutcome, run_from_row
from fourgot.store.tables.runs import ai_research, sources, uploads
from fourgot.store.tables.threads import threads

UNDO_SECONDS = 10 * 60
ORPHAN_SECONDS = 3600  # for an upload whose run was never recorded

IS_KEPT = threads.c.deleted.is_(None)


class Thread(Struct):
    id: str
    owner: str
    deleted: float | None
    share: str | None
    private: bool


class ListedThread(Struct):
    id: str
    first_run: str
    question: str  # the first
    questions: int
    updated: float
    share: str | None
    private: bool
    last_run: str
    last_outcome: RunOutcome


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
        return [run_from_row(row) for row in await self._rows(found.order_by(ai_research.c.started))]

    async def first_questions(self, owners: Collection[str], since: float) -> dict[str, str]:
        """By run, newest first: the questions that the owners have lately asked, follow-ups apart."""
        run = ai_research.c
        found = select(run.id, run.question).where(
            run.owner.in_(owners), run.started > since, run.parent.is_(None), NOT_DELETED
        )
        return {row.id: row.question for row in await self._rows(found.order_by(run.started.desc()))}

    async def search(
        self, owners: Collection[str], words: Collection[str], *, limit: int, offset: int
    ) -> list[ListedThread]:
        """The owners' threads that hold all the words in their questions or answers, latest first."""
        run = ai_research.c
        in_thread = run.thread == threads.c.id

        def of_one_run(column: Any, order: Any) -> Any:
            return select(column).where(in_thread).order_by(order).limit(1).scalar_subquery()

        holds = [run.searchable.contains(word.casefold(), autoescape=True) for word in words]
        listed = select(
            threads,
            of_one_run(run.id, run.started).label("first_run"),
            of_one_run(run.question, run.started).label("question"),
            of_one_run(run.id, run.started.desc()).label("last_run"),
            of_one_run(run.outcome, run.started.desc()).label("last_outcome"),
            select(func.count()).where(in_thread).scalar_subquery().label("questions"),
        ).where(threads.c.owner.in_(owners), IS_KEPT, select(run.id).where(in_thread).exists())
        listed = listed.where(*(select(run.id).where(in_thread, word).exists() for word in holds))
        rows = await self._rows(listed.order_by(threads.c.updated.desc()).limit(limit).offset(offset))
        return msgspec.convert(rows, list[ListedThread], from_attributes=True)

    async def share(self, thread: str) -> str:
        """The secret of its link. A thread that is shared already keeps the one that it has."""
        secret = func.coalesce(threads.c.share, secrets.token_urlsafe(18))
        [row] = await self._rows(
            update(threads).filter_by(id=thread).values(share=secret).returning(threads.c.share)
        )
        return str(row.share)

    async def unshare(self, thread: str) -> None:
        await self._update(thread, share=None)

    async def delete(self, thread: str, owner: str) -> None:
        """Hide it at once, even if the agent has yet to record it. `tidy` erases it."""
        now = time.time()
        new = self._database.upsert(threads).values(
            id=thread, owner=owner, updated=now, private=False, deleted=now
        )
        await self._execute(new.on_conflict_do_update(index_elements=["id"], set_={"deleted": now}))

    async def restore(self, thread: str) -> None:
        await self._update(thread, deleted=None)

    async def add_upload(self, run: str, position: int, name: str, content: bytes) -> None:
        row = {"run": run, "position": position, "name": name, "content": content, "created": time.time()}
        await self._execute(insert(uploads).values(row))

    async def uploads(self, run: str) -> list[tuple[str, bytes]]:
        """The name and content of each file that came with a run."""
        found = select(uploads.c.name, uploads.c.content).filter_by(run=run).order_by(uploads.c.position)
        return [(row.name, row.content) for row in await self._rows(found)]

    async def drop_uploads(self, run: str) -> None:
        await self._execute(delete(uploads).filter_by(run=run))

    async def tidy(self, keep_days: int) -> None:
        """Erase the threads that were deleted, or last added to `keep_days` ago, with all that they hold."""
        now = time.time()
        is_over = (threads.c.deleted < now - UNDO_SECONDS) | (threads.c.updated < now - keep_days * 86400)
        in_one = ai_research.c.thread.in_(select(threads.c.id).where(is_over))
        runs = select(ai_research.c.id).where(in_one)
        is_orphan = (uploads.c.created < now - ORPHAN_SECONDS) & uploads.c.run.not_in(
            select(ai_research.c.id)
        )
        await self._execute(
            delete(sources).where(sources.c.run.in_(runs)),
            delete(uploads).where(uploads.c.run.in_(runs) | is_orphan),
            delete(ai_research).where(in_one),
            delete(threads).where(is_over),
        )

    async def _find(self, *conditions: ColumnElement[bool]) -> Thread | None:
        rows = await self._rows(select(threads).where(*conditions))
        return msgspec.convert(rows[0], Thread, from_attributes=True) if rows else None

    async def _update(self, thread: str, **values: object) -> None:
        await self._execute(update(threads).filter_by(id=thread).values(values))

    async def _rows(self, statement: Any) -> list[Any]:
        async with self._database.transaction() as connection:
            return list(await connection.execute(statement))

    async def _execute(self, *statements: Any) -> None:
        async with self._database.transaction() as connection:
            for statement in statements:
                await connection.execute(statement)
