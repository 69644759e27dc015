"""The sources that a person's library has for a question."""

from fourgot.documents import Document
from fourgot.messages.library import Item
from fourgot.store import Database, full_text
from fourgot.store.library import Library
from fourgot_research.sources.sources import Sources

ITEMS = 6


async def read_library(database: Database, person: str, question: str, sources: Sources) -> None:
    sources.private_origins.add("library")
    for item, document in await documents_for(database, person, question):
        await sources.add("library", item.title, document, f"/library/{item.id}")


async def documents_for(database: Database, person: str, question: str) -> list[tuple[Item, Document]]:
    library = Library(database, person)
    found = await full_text.search(database, person, question, every_word=False)
    items = [item for item, _ in await library.with_texts(found[:ITEMS])]
    return [(item, document) for item in items if (document := await library.document(item.id))]
