import asyncio
import time
from pathlib import Path

import pytest
from alembic import command, config
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from fourgot.documents import Document
from fourgot.errors import OperatorError
from fourgot.messages.answers import Answer, Source
from fourgot.store import Database, tables
from fourgot.store.credentials import Credentials
from fourgot.store.people import NameTaken, People
from fourgot.store.revocations import digest_of, keep_revocations
from fourgot.store.runs import Details, Run, Runs, SavedSource, Step
from fourgot.store.threads import Threads
from fourgot.store.transfer import copy_database
from fourgot.store.usage import Usage, today
from fourgot_gateway.signing import Signer, signing_key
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


def migrate_to(connection, revision):
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "fourgot.store:migrations")
    command.upgrade(settings, revision)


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
    run.sources = [SavedSource(1, "page", "https://a.example/", "A", Document())]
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


async def test_each_token_of_revision_0002_becomes_a_person(url):
    key, secret = b"k" * 32, "4got_secret"
    signer, digest = Signer(key), digest_of(secret)
    owner, day = signer.sign("owner-token", digest), today()
    kept, ended = (f"{digest}.{id_}.{signer.sign('session', f'{digest}.{id_}')}" for id_ in ("kept", "ended"))
    if url.startswith("sqlite"):
        Path(url.removeprefix("sqlite:///")).parent.mkdir()
    async with Database(url).transaction() as connection:
        await connection.run_sync(migrate_to, "0002")
        await connection.execute(text("INSERT INTO signing_keys VALUES ('gateway', :key)"), {"key": key})
        for statement in (
            f"tokens VALUES ('Bob', '{digest}', 'deluxe', 1, false, 5, 900, '{digest_of('link')}')",
            "tokens VALUES ('bob', 'other', 'user', 2, false, NULL, NULL, NULL)",
            f"tokens VALUES ('first-admin', 'unknown', 'admin', 3, true, NULL, NULL, '{digest_of('first')}')",
            f"ended_sessions VALUES ('{digest}', 'ended')",
            f"account_usage VALUES ('{day}', 'token:Bob', 2, 300)",
            f"threads VALUES ('t', '{owner}', 1, NULL, 'shared', false)",
        ):
            await connection.execute(text(f"INSERT INTO {statement}"))
        old = connection.engine
    await old.dispose()
    async with Database(url) as database:
        people, credentials = People(database), Credentials(database)
        bob, namesake = await people.all()
        assert (bob.name, bob.tier, bob.runs_per_day, bob.tokens_per_day) == ("Bob", "deluxe", 5, 900)
        assert (namesake.name, await people.threads_of(namesake.id)) == ("bob 2", [])
        assert await people.threads_of(bob.id) == ["t"]
        assert await Usage(database).of_person_today(bob.id) == (2, 300)
        for cookie in (kept, ended):
            await credentials.adopt_session(cookie, digest, "")
        assert {each.digest for each in await credentials.of(bob.id)} == set(
            map(digest_of, (secret, "link", kept))
        )
        assert (await credentials.find(digest_of("first"), "link")).person is None
        await credentials.end_sessions(bob.id)
        await credentials.adopt_session("not seen before", digest, "")
        assert [each.kind for each in await credentials.of(bob.id)] == ["token", "link"]


async def test_a_link_is_accepted_once_however_many_try(database):
    credentials = Credentials(database)
    link = await credentials.find(digest_of(await credentials.link_for_first_admin()), "link")
    accepted = await asyncio.gather(*(credentials.accept(link, f"s{n}", "", None) for n in range(4)))
    assert sorted(accepted) == [False, False, False, True]
    assert await credentials.link_for_first_admin() is None


async def test_the_first_admin_s_name_gives_nobody_the_tier(database):
    credentials, squatter = Credentials(database), await People(database).add("First-Admin", "user")
    link = await credentials.find(digest_of(await credentials.invite("link", None)), "link")
    await credentials.accept(link, "session", "", None)
    assert (await credentials.find(digest_of("session"), "session")).person != squatter.id


async def test_a_token_without_a_user_takes_over_nobody_who_has_a_way_in(database):
    credentials = Credentials(database)
    secret = await credentials.add_token_with_person("laptop", "admin")
    first = await credentials.find(digest_of(secret), "token")
    with pytest.raises(NameTaken):
        await credentials.add_token_with_person("Laptop", "user")
    await credentials.revoke(first.digest)
    again = await credentials.find(
        digest_of(await credentials.add_token_with_person("laptop", "user")), "token"
    )
    assert (again.person, (await People(database).get(first.person)).tier) == (first.person, "user")


async def test_what_was_revoked_stays_revoked_in_a_backup(database, tmp_path):
    people, credentials = People(database), Credentials(database)
    ann, ben = await people.add("ann", "admin", password="old hash"), await people.add("ben", "user")
    kept, leaked = await credentials.add_token(ann.id, "kept"), await credentials.add_token(ann.id, "leaked")
    await credentials.start_session(ann.id, "")
    await credentials.invite("invitation", ann.id)
    await credentials.add_token(ben.id, "his")
    async with Database(f"sqlite:///{tmp_path}/backup.db") as backup:
        await copy_database(database, backup)
        await credentials.revoke(digest_of(leaked))
        await credentials.set_password(ann.id, "new hash")
        await people.change(ann.id, tier="user")
        await people.remove(ben.id)
        async with database.reading() as current, backup.transaction() as restored:
            await keep_revocations(current, restored)
        assert [(each.name, each.tier, each.password) for each in await People(backup).all()] == [
            ("ann", "user", "new hash")
        ]
        assert [each.digest for each in await Credentials(backup).all()] == [digest_of(kept)]
