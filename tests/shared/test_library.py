"""A library's store and its full-text search, on both databases."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from sqlalchemy import select, update

from fourgot.documents.parsing import from_text
from fourgot.store import Database, full_text
from fourgot.store import library as library_module
from fourgot.store.library import Bookmark, Library, LibraryFull
from fourgot.store.tables.library import library_documents, library_items, library_parts
from fourgot.store.transfer import copy_database
from fourgot.store.upkeep import erase_expired
from fourgot_gateway.library.bookmarks import read_bookmarks, write_bookmarks
from tests.harness.postgres import postgres_server

PAGES = {
    "Coffee": ("en", "The café was roasting beans. See example.org for more."),
    "Templates": ("en", "C++ has templates, which C# calls generics."),
    "Pointers": ("en", "C has pointers and no templates."),
    "Servers": ("en", "Node.js runs servers."),
    "Tokyo": ("ja", "昨日は東京大学でおいしいすしを食べました。猫もいました。"),
    "Häuser": ("de", "Die alten Häuser stehen an der Straße."),
}
MATCHES = {
    "cafe": ["Coffee"],
    "CAFÉ roasted bean": ["Coffee"],
    "example": ["Coffee"],
    "what is the coffee": ["Coffee"],
    "C++": ["Templates"],
    "c#": ["Templates"],
    "C": ["Pointers"],
    "template": ["Templates", "Pointers"],
    "node.js": ["Servers"],
    '"node': ["Servers"],
    "大学": ["Tokyo"],
    "すし": ["Tokyo"],
    "猫": ["Tokyo"],
    "Haus Strasse": ["Häuser"],
    '"': [],
    "' | ) & NEAR( * \0": [],
    "coffee servers": [],
    "京都": [],
}


@pytest.fixture(scope="module")
def new_postgres_database():
    with postgres_server() as new_database:
        yield new_database


@pytest.fixture(params=["sqlite", "postgresql"])
async def database(request, tmp_path, new_postgres_database):
    url = f"sqlite:///{tmp_path}/4got.db" if request.param == "sqlite" else new_postgres_database()
    async with Database(url) as opened:
        yield opened


async def fill(database, person="ann"):
    library = Library(database, person)
    for title, (language, text) in PAGES.items():
        await library.save(f"https://a.example/{title}", title, replace(from_text(text), language=language))
    return library


async def titles(database, query, person="ann", every_word=True):
    found = await full_text.search(database, person, query, every_word=every_word)
    return [item.title for item, _ in await Library(database, person).with_texts(found)]


async def test_both_databases_give_the_same_matches_and_only_to_their_owner(database):
    await fill(database)
    await Library(database, "bob").save("", "Tea", from_text("Bob's café has tea."))
    assert {query: await titles(database, query) for query in MATCHES} == MATCHES
    assert await titles(database, "cafe", "bob") == ["Tea"] and await titles(database, "cafe", "eve") == []
    assert await titles(database, "who roasts beans on mars", every_word=False) == ["Coffee"]


async def test_saving_twice_keeps_one_with_its_first_text_and_its_name(database):
    library = Library(database, "ann")
    first = await library.save("https://www.a.example/x?utm_source=y", "First", from_text("Herons nest."))
    await library.rename(first, "Wading\nbirds")
    again = await library.save("http://a.example/x/#top", "Second", from_text("This domain is for sale."))
    assert (again.id, again.title) == (first.id, "Wading birds")
    assert await titles(database, "wading herons") == ["Wading birds"] and not await titles(database, "first")
    files = [await library.save("", name, from_text("The rent is due.")) for name in ("a.txt", "copy.txt")]
    assert files[0] == files[1] and await library.counts() == {"saved": 2}


async def test_what_is_removed_can_come_back_until_it_is_erased_and_nothing_else_expires(database):
    library = await fill(database)
    item = await library.saved_from("https://a.example/Coffee")
    assert not await Library(database, "bob").remove(item.id)
    assert await library.remove(item.id) and not await titles(database, "cafe")
    await erase_expired(database, keep_days=1)
    assert await library.restore(item.id) and await titles(database, "cafe") == ["Coffee"]
    await database.execute(update(library_items).values(added=0))
    await database.execute(update(library_items).filter_by(id=item.id).values(removed=1))
    await erase_expired(database, keep_days=1)
    for table in (library_items, library_documents, library_parts):
        assert len(await database.rows(select(table))) == len(PAGES) - 1


async def test_past_the_quota_saving_is_refused_and_nothing_is_lost(database, monkeypatch):
    library = await fill(database)
    monkeypatch.setattr(library_module, "MAX_ITEMS", len(PAGES) + 1)
    with pytest.raises(LibraryFull):
        await library.add_bookmarks([Bookmark(f"https://b.example/{n}", "", 0) for n in range(2)])
    monkeypatch.setattr(library_module, "MAX_MEGABYTES", 0.001)
    with pytest.raises(LibraryFull):
        await library.save("", "Long", from_text("herons " * 200))
    assert await library.counts() == {"saved": len(PAGES)} and not await titles(database, "herons")
    assert await Library(database, "bob").save("", "Short", from_text("herons"))


async def test_a_copy_of_the_database_can_be_searched_and_added_to(database, tmp_path):
    async with Database(f"sqlite:///{tmp_path}/backup.db") as backup:
        await fill(backup)
        await Library(database, "ann").save("", "Replaced", from_text("A café."))
        await copy_database(backup, database)
    await Library(database, "ann").save("", "New", from_text("Another café."))
    assert await titles(database, "cafe") == ["New", "Coffee"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_bookmarks_as_browsers_write_them(encoding):
    written = """<!DOCTYPE NETSCAPE-Bookmark-file-1>\r\n<DL><p><DT><H3>Bar</H3><DL><p>
        <DT><A HREF="https://a.example/?a=1&amp;b=2" ADD_DATE="1700000000">Café &amp; co</A><DD>A note
        <dt><a href=" HTTP://b.example " add_date="1700000000000000" ICON="data:,"></a>
        <DT><A HREF="javascript:alert(1)">Script</A><DT><A HREF="place:sort=8">Recent</A></DL><p></DL>"""
    assert read_bookmarks(written.encode(encoding)) == [
        ("https://a.example/?a=1&b=2", "Café & co", 1_700_000_000),
        ("HTTP://b.example", "", 1_700_000_000),
    ]


PRINTABLE = st.text(st.characters(categories=["L", "N", "P", "S"]), max_size=20)


@given(st.lists(st.tuples(PRINTABLE, PRINTABLE)))
def test_an_export_imports_as_it_was(pairs):
    bookmarks = [Bookmark(f"https://a.example/{path}", title, 1000) for path, title in pairs]
    assert read_bookmarks(write_bookmarks(bookmarks).encode()) == bookmarks
