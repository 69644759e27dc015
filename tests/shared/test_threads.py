"""Finding and pinning threads, on SQLite and PostgreSQL."""

from sqlalchemy import delete

from fourgot.messages.answers import Answer
from fourgot.store import threads as store
from fourgot.store.runs import Details, Runs
from fourgot.store.tables.threads import threads as table
from fourgot.store.threads import Threads
from tests.shared.test_store import a_run, database, new_postgres_database, url  # noqa: F401

# ruff: noqa: F811


async def add(database, name, text="", **fields):
    run = a_run(name, **fields)
    await Runs(database).start(run)
    run.outcome, run.details = ("quoted", Details(answer=Answer(text))) if text else ("stopped", Details())
    await Runs(database).save(run)


async def found(database, query, owners=("owner",), limit=9, **page):
    return [thread.id for thread in await Threads(database).search(owners, query, limit=limit, **page)]


async def test_words_are_found_by_their_beginnings_in_any_run_of_an_own_thread(database):
    await add(database, "a", "Le café ouvre à 7 h. C++ and node.js", age=30)
    await add(database, "b", "東京タワーの高さ", age=20, thread="a")
    await add(database, "c", "The Cafeteria of Größe", age=10)
    await add(database, "d", "cafe", owner="-other_")
    expected = {
        "CAFE": ["c", "a"],
        "café タワー": ["a"],
        "高": ["a"],
        "京都": [],
        "c++ node.js": ["a"],
        "grösse": ["c"],
        "ouvre größe": [],
        "\"'*:&": [],
        "ouvre' OR \"x": [],
        "owner": [],
    }
    assert {query: await found(database, query) for query in expected} == expected
    assert await found(database, "cafe", ["owner", "-other_"], limit=2, offset=1) == ["c", "a"]

    await Threads(database).rename("c", "Lunch")
    await Threads(database).delete("a", "owner")
    assert await found(database, "lunch cafe") == await found(database, "cafe") == ["c"]
    await database.execute(delete(table))
    await add(database, "c", "Another thread with the same id", age=10)
    assert await found(database, "lunch") == []


async def test_pinned_threads_come_first_up_to_a_limit_and_attempts_are_not_counted(database, monkeypatch):
    threads = Threads(database)
    monkeypatch.setattr(store, "MAX_PINNED", 1)
    await add(database, "old", age=90)
    await add(database, "again", "An answer.", age=80, thread="old")
    await add(database, "new", age=10)
    assert [await threads.pin(await threads.get(name)) for name in ("old", "new")] == [True, False]
    listed = await threads.search(["owner"], "", limit=9)
    assert [(thread.id, thread.questions) for thread in listed] == [("old", 1), ("new", 1)]
    await threads.unpin("old")
    assert await found(database, "") == ["new", "old"]
