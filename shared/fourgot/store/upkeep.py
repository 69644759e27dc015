"""Erasing what has expired and giving its space back, in steps too short to hold up other writers."""

import asyncio
import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Executable, delete, func, select, text

from fourgot.store.database import TIMEOUT_SECONDS, Database
from fourgot.store.library import erase_items
from fourgot.store.revocations import digest_of, record
from fourgot.store.tables.library import library_items
from fourgot.store.tables.runs import ai_research, sources, uploads
from fourgot.store.tables.threads import threads
from fourgot.store.threads import UNDO_SECONDS

ORPHAN_SECONDS = 3600  # for an upload whose run was never recorded
MAX_BATCH = 500
BATCH_SECONDS = 0.2
PAGES_AT_ONCE = 4000
INCREMENTAL = 2  # of SQLite's auto_vacuum


async def erase_expired(database: Database, keep_days: int) -> None:
    """Erase what was deleted, and the threads that were last added to `keep_days` ago."""
    now, thread = time.time(), threads.c
    oldest = now - keep_days * 86400
    is_old = (thread.updated < oldest) & (func.coalesce(thread.restored, 0) < oldest) & ~thread.pinned
    is_deleted = thread.deleted < now - UNDO_SECONDS
    if shared := await database.rows(select(thread.share).where(is_deleted, thread.share.is_not(None))):
        async with database.transaction() as connection:  # so that no backup brings their links back
            await record(connection, [digest_of(row.share) for row in shared])
    if await _in_batches(database, thread.id, is_old | is_deleted, _erase_threads) and database.file:
        # FTS5 keeps the words of deleted rows until it merges its index.
        await database.execute(text("INSERT INTO full_text_threads (full_text_threads) VALUES ('optimize')"))

    await _in_batches(database, library_items.c.id, library_items.c.removed < now - UNDO_SECONDS, erase_items)

    has_run = select(ai_research.c.id).where(ai_research.c.id == uploads.c.run).exists()
    is_orphan = (uploads.c.created < now - ORPHAN_SECONDS) & ~has_run
    await _in_batches(
        database, uploads.c.run, is_orphan, lambda runs: [delete(uploads).where(uploads.c.run.in_(runs))]
    )


async def _in_batches(
    database: Database,
    key: ColumnElement[Any],
    condition: ColumnElement[bool],
    erase: Callable[[list[Any]], list[Executable]],
) -> bool:
    """Whether there was any. Batches begin small, for a nearly full disk, and grow while they are quick."""
    size, found = 1, False
    while rows := await database.rows(select(key).where(condition).limit(size)):
        started, found = time.monotonic(), True
        await database.execute(*erase([row[0] for row in rows]))
        seconds = time.monotonic() - started
        size = min(size * 2, MAX_BATCH) if seconds < BATCH_SECONDS else max(size // 2, 1)
        await asyncio.sleep(seconds)  # the other processes' turn
    return found


def _erase_threads(ids: list[str]) -> list[Executable]:
    runs = select(ai_research.c.id).where(ai_research.c.thread.in_(ids))
    return [
        delete(sources).where(sources.c.run.in_(runs)),
        delete(uploads).where(uploads.c.run.in_(runs)),
        delete(ai_research).where(ai_research.c.thread.in_(ids)),
        delete(threads).where(threads.c.id.in_(ids)),
    ]


async def compact(database: Database) -> None:
    """Shrink SQLite's file and empty its log, which still holds what was erased. PostgreSQL needs no help."""
    if file := database.file:
        async with database.as_writer():
            await asyncio.to_thread(_empty_log, file)  # first, since on a full disk this makes the room
        while True:
            async with database.as_writer():
                if not await asyncio.to_thread(_free_pages, file):
                    return
            await asyncio.sleep(BATCH_SECONDS)


def _free_pages(file: Path) -> bool:
    """False once there are none, or no room to move them."""
    with closing(sqlite3.connect(file, timeout=TIMEOUT_SECONDS)) as connection:
        if connection.execute("PRAGMA freelist_count").fetchone() == (0,):
            return False
        if connection.execute("PRAGMA auto_vacuum").fetchone() == (INCREMENTAL,):
            connection.executescript(f"PRAGMA secure_delete = ON; PRAGMA incremental_vacuum({PAGES_AT_ONCE})")
        elif shutil.disk_usage(file).free > 2 * file.stat().st_size:
            connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")  # once for an older file
        else:
            return False
    _empty_log(file)
    return True


def _empty_log(file: Path) -> None:
    # Writers wait while this waits for readers, so a long read, such as a backup's, is left to end first.
    with closing(sqlite3.connect(file, timeout=BATCH_SECONDS)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
