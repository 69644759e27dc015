"""A database of the first release opens whole.

first_release.json holds the rows that commit 8042c87 wrote while it served the World of these tests, with
the token and the sign-in cookie that it handed out.
"""

import asyncio
import json
from pathlib import Path

from alembic import command, config
from sqlalchemy import MetaData, insert

from fourgot.store import Database
from fourgot.store.runs import Runs
from fourgot.store.threads import Threads
from fourgot.store.usage import Usage
from tests.harness import Cluster
from tests.harness.model import says
from tests.harness.postgres import postgres_server
from tests.harness.sse import research
from tests.system.world import FACT, World

WRITTEN = json.loads(Path(__file__).with_name("first_release.json").read_text())


def fill(connection):
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "fourgot.store:migrations")
    command.upgrade(settings, "0001")
    tables = MetaData()
    tables.reflect(connection)
    for name, rows in WRITTEN["tables"].items():
        if name == "signing_keys":
            rows = [row | {"key": bytes.fromhex(row["key"])} for row in rows]
        connection.execute(insert(tables.tables[name]), rows)


async def write_first_release(url):
    database = Database(url)  # not entered, as that would migrate it
    async with database.transaction() as connection:
        await connection.run_sync(fill)
    await database.__aexit__()


async def check_rows(url, written):
    first, follow_up, third, orphan = written["runs"].values()
    async with Database(url) as database:
        runs, threads = Runs(database), Threads(database)
        for row in written["tables"]["ai_research"]:
            run, details = await runs.get(row["id"]), json.loads(row["details"])
            assert (run.question, run.outcome, run.tokens) == (row["question"], row["outcome"], row["tokens"])
            assert run.details.answer.text == details["answer"]["text"]
            assert [[s.number, s.url, s.title, s.text] for s in run.sources] == [
                list(page.values()) for page in details["pages"]
            ]
        kinds = [source.kind for source in (await runs.get(first)).sources]
        assert kinds == ["page", "instant-answer", "tool-result"]
        assert [run.id for run in await threads.runs(first)] == [first, follow_up, third]
        assert [(await threads.get(thread)).private for thread in (first, orphan)] == [False, True]
        assert [run.id for run in await runs.recent(stepped_down=True)] == [third]
        await Usage(database).add(["token:laptop"], tokens=1)


def check_pages(web, url, written):
    first, _, third, _ = written["runs"].values()
    world, browser = World(web), {"Cookie": written["cookie"]}
    settings = world.config + "ai-research { keep-days 36500; }"
    with Cluster(["gateway", "research-agent"], settings, env={"FOURGOT_DATABASE_URL": url}) as site:
        thread = site.request(f"/research/{first}", headers=browser).text
        assert FACT in thread and "how many locks?" in thread
        assert "Kestrel canal" in site.request("/research", {"q": "TWELVE"}, headers=browser).text
        friction = site.request("/admin/friction", headers={"X-API-Key": written["token"]})
        assert "no engine knows canals" in friction.text

        world.model.script(says("It is 41 kilometres long [1]."))
        events = research(site, "how long is it?", parent=third, headers=browser)
        assert events[-2].json()["claims"][0]["citations"][0]["passage"] == FACT
        assert "how long is it?" in site.request(f"/research/{first}", headers=browser).text


def test_on_sqlite(web, tmp_path):
    url = f"sqlite:///{tmp_path}/4got.db"
    asyncio.run(write_first_release(url))
    asyncio.run(check_rows(url, WRITTEN))
    check_pages(web, url, WRITTEN)


async def test_on_postgresql():
    with postgres_server() as new_database:
        await write_first_release(url := new_database())
        await check_rows(url, WRITTEN)
