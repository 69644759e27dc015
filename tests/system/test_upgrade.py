"""What the earlier releases stored opens whole.

first_release.json holds the rows that version 0.1.0 wrote while it served the World of these tests, with
the token and the sign-in cookie that it handed out. second_release.json holds the same of version 0.2.0.
"""

import asyncio
import json
from pathlib import Path

import pytest
from alembic import command, config
from sqlalchemy import MetaData, insert, select

from fourgot.documents.writing import to_markdown
from fourgot.store import Database
from fourgot.store.revocations import digest_of
from fourgot.store.runs import Runs
from fourgot.store.tables.people import credentials
from fourgot.store.threads import Threads
from fourgot.store.transfer import restore_database
from tests.harness import Cluster
from tests.harness.model import says
from tests.harness.postgres import postgres_server
from tests.harness.sse import research
from tests.system.world import FACT, World

FIRST, SECOND = (
    json.loads(Path(__file__).with_name(f"{name}_release.json").read_text()) for name in ("first", "second")
)


def fill(connection, revision, written):
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "fourgot.store:migrations")
    command.upgrade(settings, revision)
    tables = MetaData()
    tables.reflect(connection)
    for name, rows in written["tables"].items():
        if name == "signing_keys":
            rows = [row | {"key": bytes.fromhex(row["key"])} for row in rows]
        connection.execute(insert(tables.tables[name]), rows)


async def write_release(url, revision, written):
    database = Database(url)  # not entered, as that would migrate it
    async with database.transaction() as connection:
        await connection.run_sync(fill, revision, written)
    await database.__aexit__()


@pytest.fixture(scope="module")
def new_postgres_database():
    with postgres_server() as new_database:
        yield new_database


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path, new_postgres_database):
    return f"sqlite:///{tmp_path}/4got.db" if request.param == "sqlite" else new_postgres_database()


async def check_rows(url, written):
    first, follow_up, third, orphan = written["runs"].values()
    async with Database(url) as database:
        runs, threads = Runs(database), Threads(database)
        for row in written["tables"]["ai_research"]:
            run, details = await runs.get(row["id"]), json.loads(row["details"])
            assert (run.question, run.outcome, run.tokens) == (row["question"], row["outcome"], row["tokens"])
            assert run.details.answer.text == details["answer"]["text"]
            assert [[s.number, s.url, s.title, to_markdown(s.document.blocks)] for s in run.sources] == [
                list(page.values()) for page in details["pages"]
            ]
        kinds = [source.kind for source in (await runs.get(first)).sources]
        assert kinds == ["page", "instant-answer", "tool-result"]
        assert [run.id for run in await threads.runs(first)] == [first, follow_up, third]
        assert [(await threads.get(thread)).private for thread in (first, orphan)] == [False, True]
        assert [run.id for run in await runs.recent(stepped_down=True)] == [third]


def check_pages(web, url, written):
    first, _, third, _ = written["runs"].values()
    world, browser = World(web), {"X-API-Key": written["token"]}
    settings = world.config + "ai-research { keep-days 36500; }"
    with Cluster(["gateway", "research-agent"], settings, env={"FOURGOT_DATABASE_URL": url}) as site:
        assert site.request("/admin", headers={"Cookie": written["cookie"]}).status == 401  # it has no id
        thread = site.request(f"/research/{first}", headers=browser).text
        assert FACT in thread and "how many locks?" in thread
        assert "Kestrel canal" in site.request("/research", {"q": "TWELVE"}, headers=browser).text
        friction = site.request("/admin/friction", headers={"X-API-Key": written["token"]})
        assert "no engine knows canals" in friction.text

        world.model.script(says("It is 41 kilometres long [1]."))
        events = research(site, "how long is it?", parent=third, headers=browser)
        assert events[-2].json()["claims"][0]["citations"][0]["passage"] == FACT
        assert "how long is it?" in site.request(f"/research/{first}", headers=browser).text


def test_the_first_release(web, url):
    asyncio.run(write_release(url, "0001", FIRST))
    asyncio.run(check_rows(url, FIRST))
    if url.startswith("sqlite"):
        check_pages(web, url, FIRST)


def test_the_second_release(web, url):
    asyncio.run(write_release(url, "0002", SECOND))
    first, _, upload = SECOND["runs"].values()
    world, browser, phone = World(web), {"Cookie": SECOND["cookie"]}, {"X-API-Key": SECOND["other token"]}
    settings, files = (
        world.config + "ai-research { keep-days 36500; }",
        {"plugins/counter.lua": SECOND["plugin"]},
    )
    services = ["gateway", "research-agent", "search-worker", "plugin-runner"]
    with Cluster(services, settings, files, env={"FOURGOT_DATABASE_URL": url}) as site:
        for page in (site.request(f"/research/{first}", headers=browser), site.request(SECOND["shared"])):
            assert FACT in page.text and "how many locks" in page.text
        for stranger in (phone, {"Cookie": SECOND["ended cookie"]}):
            assert site.request(f"/research/{first}", headers=stranger).status == 404
        assert site.request("/admin", headers={"X-API-Key": SECOND["token"]}).status == 200
        assert site.search("count")["answers"] == ["Counted 3"]

        world.model.script(says("The tenant gives three months of notice [1]."))
        answer = research(site, "how much notice does the tenant give?", parent=upload, headers=phone)[
            -2
        ].json()
        [citation] = answer["claims"][0]["citations"]
        assert (citation["passage"], citation["page"]) == ("The tenant gives three months of notice.", 2)


async def test_an_old_backup_revives_nothing_that_was_revoked_before_the_upgrade(tmp_path):
    tables = SECOND["tables"]
    since = {
        "tokens": [row for row in tables["tokens"] if row["name"] != "phone"],
        "threads": [row | {"share": None} for row in tables["threads"]],
    }
    await write_release(backup := f"sqlite:///{tmp_path}/backup.db", "0002", SECOND)
    await write_release(current := f"sqlite:///{tmp_path}/4got.db", "0002", {"tables": tables | since})
    async with Database(backup) as source, Database(current) as database:
        await restore_database(source, database)
        digests = {row.digest for row in await database.rows(select(credentials.c.digest))}
        assert digest_of(SECOND["token"]) in digests and digest_of(SECOND["other token"]) not in digests
        assert (await Threads(database).get(SECOND["runs"]["first"])).share is None
