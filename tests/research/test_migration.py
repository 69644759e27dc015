"""Migration 0003, on rows_0002.json: the rows that version 0.2.0 wrote for five runs of the Lab."""

import json
from pathlib import Path

import pytest
from alembic import command, config
from sqlalchemy import MetaData, insert

from fourgot.documents import Code, Definition, Inline, Item, List, Place, Row, Table
from fourgot.store import Database
from fourgot.store.runs import Runs
from fourgot.store.threads import Threads
from fourgot.store.uploads import Uploads
from fourgot_gateway.notices import word
from fourgot_gateway.research.wording import worded
from tests.harness.postgres import postgres_server

WRITTEN = json.loads(Path(__file__).with_name("rows_0002.json").read_text())
IDS = WRITTEN["runs"]


def fill(connection):
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "fourgot.store:migrations")
    command.upgrade(settings, "0002")
    tables = MetaData()
    tables.reflect(connection)
    for name, rows in WRITTEN["tables"].items():
        rows = [row | {"content": row["content"].encode()} if name == "uploads" else row for row in rows]
        connection.execute(insert(tables.tables[name]), rows)


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/4got.db"
    else:
        with postgres_server() as new_database:
            yield new_database()


async def test_what_the_release_stored_opens_whole(url):
    unmigrated = Database(url)
    async with unmigrated.transaction() as connection:
        await connection.run_sync(fill)
    await unmigrated.__aexit__()
    async with Database(url) as database:
        runs = {name: await Runs(database).get(run) for name, run in IDS.items()}
        private = [(await Threads(database).get(IDS[name])).private for name in ("written", "upload")]
        assert private == [False, True] and not await Uploads(database).files(IDS["unreadable"])
        assert len(await Runs(database).recent(outcome="failed")) == 4

    (page,) = runs["written"].sources
    assert runs["follow-up"].sources == [page]
    _, _, _, toll, tolls, facts, _, steps, pylon, code, reply = page.document.blocks
    assert (
        toll.content.text.startswith("The toll for a car is 4 euros")
        and toll.content.struck[0].text == "9 euros"
    )
    assert tolls == Table(("Vehicle", "Toll"), (Row(("Lorry | bus", "12 euros")),))
    assert facts == Table((), (Row(("Height", "61 metres")), Row(("Lanes", "Four"))))
    assert steps == List(
        (
            Item(Inline("Take a ticket at the gate."), "3."),
            Item(Inline("Keep it dry."), depth=1),
            Item(Inline("Drive slowly to the far side."), "4."),
        )
    )
    assert pylon == Definition(Inline("Pylon"), Inline("A tower that holds the cables of the bridge."))
    assert code == Code("toll --pay\n\n# ~~twice~~") and reply.role == "reply"
    assert [block.place for block in runs["upload"].sources[0].document.blocks] == [
        Place(page=1),
        Place(page=2),
    ]

    details = runs["follow-up"].details
    assert details.questions == ["How long is the Varda bridge?", "When did it open?"]
    assert worded(details.answer).note.startswith("The model's provider refused this instance's API key.")
    assert "Wrong key" in word(details.causes[0]) and "404" in word(*details.unreadable.values())
    assert [claim.verdict for claim in runs["written"].details.answer.claims] == ["supported", "not-found"]
    assert not runs["not-found"].details.answer.sure and runs["upload"].details.private_origins == {"upload"}
    assert word(runs["unreadable"].details.failure).startswith("“broken.pdf” could not be read: ")
