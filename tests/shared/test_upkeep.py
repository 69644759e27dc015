"""Erasing, and what the database does under a burst of writes."""

import asyncio
import os
import sqlite3
import time

import pytest
from sqlalchemy import func, insert, select, text, update

from fourgot.store import Database
from fourgot.store import database as database_module
from fourgot.store.runs import Run, Runs
from fourgot.store.tables.runs import ai_research, uploads
from fourgot.store.tables.threads import threads
from fourgot.store.thread_words import index_thread
from fourgot.store.upkeep import compact, erase_expired
from tests.harness.postgres import postgres_server

DAY = 86400
SECRET = b"the tenant's account is 12345678"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "state/4got.db"


@pytest.fixture
async def database(file):
    async with Database(f"sqlite:///{file}") as opened:
        yield opened


async def add_thread(database, name, *, days=0, upload=b"", **columns):
    started = time.time() - days * DAY
    await Runs(database).start(Run(name, "owner", f"question on {name}", started, started + 60))
    if columns:
        await database.execute(update(threads).filter_by(id=name).values(columns))
    if upload:
        await add_upload(database, name, upload)


async def add_upload(database, run, content, created=None):
    row = {"run": run, "position": 0, "name": "a.txt", "content": content, "created": created or time.time()}
    await database.execute(insert(uploads).values(row))


async def kept(database, column):
    return sorted(value for (value,) in await database.rows(select(column)))


def on_disk(file):
    return b"".join(path.read_bytes() for path in file.parent.iterdir())


async def check_what_expires(database):
    now = time.time()
    await add_thread(database, "new", upload=b"new")
    await add_thread(database, "pinned", days=40, pinned=True)
    await add_thread(database, "restored", days=40, restored=now - DAY)
    await add_thread(database, "restored long ago", days=80, restored=now - 40 * DAY)
    await add_thread(database, "just deleted", deleted=now)
    await add_thread(database, "deleted", deleted=now - DAY, pinned=True, upload=b"deleted")
    for number in range(20):
        await add_thread(database, f"old {number}", days=40)
    await add_upload(database, "never recorded", b"orphan", created=now - DAY)
    await add_upload(database, "about to be recorded", b"early")
    await erase_expired(database, keep_days=30)
    await compact(database)
    assert await kept(database, threads.c.id) == ["just deleted", "new", "pinned", "restored"]
    assert await kept(database, ai_research.c.id) == ["just deleted", "new", "pinned", "restored"]
    assert await kept(database, uploads.c.content) == [b"early", b"new"]


async def test_what_expires_on_sqlite(database):
    await check_what_expires(database)


async def test_what_expires_on_postgresql():
    with postgres_server() as new_database:
        async with Database(new_database()) as database:
            await check_what_expires(database)


async def test_what_is_erased_is_gone_from_the_disk_with_its_space(database, file):
    await add_thread(database, "old", days=40, upload=SECRET * 200_000)
    await add_thread(database, "zebras", days=40, upload=SECRET)
    async with database.transaction() as connection:
        await index_thread(connection, "zebras")
    await add_thread(database, "new", upload=b"still here")
    assert SECRET in on_disk(file)
    await erase_expired(database, keep_days=30)
    await compact(database)
    assert SECRET not in on_disk(file) and b"ebras" not in on_disk(file) and b"still here" in on_disk(file)
    assert len(on_disk(file)) < 1_000_000


async def test_a_file_that_could_not_shrink_is_rewritten_once(file):
    file.parent.mkdir()
    with sqlite3.connect(file) as made:
        made.execute("CREATE TABLE first (id)")
    made.close()
    async with Database(f"sqlite:///{file}") as database:
        await add_thread(database, "old", days=40, upload=SECRET * 200_000)
        await erase_expired(database, keep_days=30)
        await compact(database)
        assert SECRET not in on_disk(file) and len(on_disk(file)) < 1_000_000


async def test_writers_queue_however_short_sqlite_s_patience_is(file, monkeypatch):
    monkeypatch.setattr(database_module, "TIMEOUT_SECONDS", 0.05)
    async with Database(f"sqlite:///{file}") as database:

        async def write_slowly(number):
            async with database.transaction() as connection:
                await connection.execute(text("UPDATE alembic_version SET version_num = version_num"))
                await asyncio.sleep(0.06)
            await add_upload(database, str(number), os.urandom(2_000_000))

        await asyncio.gather(*map(write_slowly, range(12)))
        assert await database.rows(select(func.count()).select_from(uploads)) == [(12,)]
        assert sum(path.stat().st_size for path in file.parent.glob("*-wal")) < 8_000_000
