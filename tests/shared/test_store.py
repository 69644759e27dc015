import asyncio
import time

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from fourgot.errors import OperatorError
from fourgot.messages.answers import Answer, Source
from fourgot.store import Database, tables
from fourgot.store.runs import Details, Run, Runs, SavedSource, Step
from fourgot.store.threads import Threads
from fourgot.store.usage import Usage
from fourgot_gateway.signing import signing_key
from tests.harness import free_port
from tests.harness.postgres import postgres_server

DAY = 86400


@pytest.fixture(scope="module")
def new_postgres_database():
    with postgres_server() as new_database:
        yield new_database


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/state/4got.db"
    return request.getfixturevalue("new_postgres_database")()


@pytest.fixture
async def database(url):
    async with Database(url) as opened:
        yield opened


def a_run(name, *, age=0, owner="owner", **fields):
    started = time.time() - age
    return Run(name, owner, f"question {name}", started, started + 60, **fields)


def is_declared(name, *_):
    """Each kind of database has a full-text index of its own, which only a migration describes."""
    return not (name or "").startswith("full_text")


async def test_the_migrations_build_today_s_tables(database):
    assert tables.all_tables()
    async with database.transaction() as connection:
        differences = await connection.run_sync(
            lambda sync: compare_metadata(
                MigrationContext.configure(sync, opts={"include_name": is_declared}), tables.metadata
            )
        )
        assert await connection.scalar(text("SELECT version_num FROM alembic_version")) == tables.REVISION
    assert differences == []


async def test_services_that_start_together_agree_on_one_signing_key(url):
    async def start():
        async with Database(url) as database:
            return await signing_key(database)

    assert len(set(await asyncio.gather(start(), start(), start()))) == 1


async def test_a_database_from_a_newer_release_is_refused(database, url):
    async with database.transaction() as connection:
        await connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(OperatorError, match="newer"):
        await Database(url).__aenter__()


async def test_an_unreachable_database_is_one_line_without_the_password():
    with pytest.raises(OperatorError, match="cannot open the database") as raised:
        await Database(f"postgresql://me:hunter22@127.0.0.1:{free_port()}/db").__aenter__()
    assert "hunter22" not in str(raised.value)


async def test_a_run_comes_back_whole(database):
    runs, run = Runs(database), a_run("a")
    await runs.start(run)
    run.outcome, run.tokens, run.friction = "answered", 12, ["first", "ünïcode 100%"]
    answer = Answer("text\0 with 日本語", sources=[Source(1, "https://a.example/", "A")])
    run.details = Details(answer=answer, trace=[Step("fetch", "{}", "page", 0.5)])
    run.sources = [SavedSource(1, "page", "https://a.example/", "A", "Its text.")]
    await runs.save(run)
    await runs.save(run)
    assert await runs.get("a") == run


async def test_runs_are_listed_newest_first_and_a_deleted_one_stays_deleted(database):
    runs = Runs(database)
    for run in (a_run("old", age=9), a_run("new"), a_run("theirs", owner="other"), a_run("gone")):
        await runs.start(run)
    await Threads(database).delete("gone", "owner")
    await runs.start(a_run("gone"))
    await runs.save(a_run("gone", outcome="answered"))
    assert [run.id for run in await runs.recent(owner="owner")] == ["new", "old"]


async def test_only_a_run_that_is_under_way_can_be_interrupted(database):
    runs = Runs(database)
    for run in (a_run("live"), a_run("lost"), a_run("ended", outcome="quoted")):
        await runs.start(run)
    await runs.interrupt("lost")
    await runs.interrupt("ended")
    assert [run.id for run in await runs.unfinished()] == ["live"]
    assert [(await runs.get(name)).outcome for name in ("lost", "ended")] == ["interrupted", "quoted"]


async def test_friction_is_found_by_text_and_time(database):
    runs, now = Runs(database), time.time()
    await runs.start(a_run("new", friction=["No arXiv engine", "100% of pages failed"]))
    await runs.start(a_run("old", age=2 * DAY, friction=["arxiv again, Über"]))
    await runs.start(a_run("quiet"))

    async def found(text, since=0):
        return [run.id for run in await runs.with_friction(text, since, now + DAY, 10)]

    assert await found("ARXIV") == await found("") == ["new", "old"]
    assert await found("über") == ["old"]
    assert await found("arxiv", since=now - DAY) == await found("%") == ["new"]


async def test_tokens_spent_add_up(database):
    usage = Usage(database)
    await asyncio.gather(*(usage.add(["person:a"] * (n % 2), runs=1, tokens=7) for n in range(5)))
    assert await usage.tokens_today() == 35
    assert await usage.by_account_today() == {"person:a": (2, 14)}
