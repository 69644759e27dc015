"""Reading what people add to their libraries: one page, file or source now, or their bookmarks in turn."""

import asyncio
from collections import defaultdict

from msgspec.structs import replace

from fourgot.documents import Document
from fourgot.messages.library import Item, Saved, SaveFile, SavePage, SaveRequest, SaveSource
from fourgot.messages.notices import notice
from fourgot.messages.reading import NotRead, PageChunk, ReadRequest
from fourgot.store import Database
from fourgot.store.library import Library, LibraryFull
from fourgot.store.runs import Runs
from fourgot.store.uploads import Uploads
from fourgot.web.urls import host
from fourgot_research.documents.pages import Page, Unreadable
from fourgot_research.run.deadline import UPLOAD_SECONDS
from fourgot_research.sources.chunks import chunk_of
from fourgot_research.sources.reader import Reader

SITES_AT_ONCE = 2  # so that research is left its share of the extractors
PAUSE_SECONDS = 1  # between two pages of one site
BATCH = 200


async def save(database: Database, reader: Reader, request: SaveRequest) -> Saved:
    library, what = Library(database, request.person), request.what
    if isinstance(what, SavePage) and (item := await library.saved_from(what.url)):
        return Saved(item)
    try:
        if not (read := await _read(database, reader, what)):
            return Saved(failure=notice("source-has-expired"))
        url, document = read
        return Saved(await library.save(url, document.title or url, document))
    except Unreadable as error:
        return Saved(failure=notice("not-saved-to-library", reason=error.notice))
    except LibraryFull as full:
        return Saved(failure=full.notice)


async def read_item(database: Database, request: ReadRequest) -> PageChunk | NotRead:
    library, item_id = Library(database, request.person), request.url.partition("#")[0].rpartition("/")[2]
    if (item := await library.get(item_id)) and (document := await library.document(item_id)):
        return await chunk_of(Page(item.url or request.url, replace(document, title=item.title)), request)
    return NotRead(notice("source-has-expired"))


async def read_bookmarks(database: Database, reader: Reader, person: str) -> None:
    """Each is recorded as soon as it has been tried, so after a restart this goes on with the rest."""
    library, turns = Library(database, person), asyncio.Semaphore(SITES_AT_ONCE)

    async def read_site(items: list[Item]) -> None:
        for item in items:
            async with turns:
                await _read_bookmark(library, reader, item)
            await asyncio.sleep(PAUSE_SECONDS)

    while waiting := await library.listed("waiting", BATCH):
        by_site = defaultdict(list)
        for item in waiting:
            by_site[host(item.url)].append(item)
        async with asyncio.TaskGroup() as group:
            for items in by_site.values():
                group.create_task(read_site(items))


async def _read_bookmark(library: Library, reader: Reader, item: Item) -> None:
    if not await library.get(item.id):  # it was removed while it waited
        return
    try:
        page = await reader.read(item.url, UPLOAD_SECONDS)
        await library.save(item.url, item.title, page.document, bookmark=item.id)
    except Unreadable as error:
        await library.fail(item.id, notice("not-saved-to-library", reason=error.notice))
    except LibraryFull as full:
        await library.fail(item.id, full.notice)


async def _read(
    database: Database, reader: Reader, what: SavePage | SaveFile | SaveSource
) -> tuple[str, Document] | None:
    """Its address, if it has one, and its text."""
    match what:
        case SavePage():
            return what.url, (await reader.read(what.url, UPLOAD_SECONDS)).document
        case SaveFile():
            for name, content in await Uploads(database).files(what.upload):
                return "", (await reader.read_file(name, content, seconds=UPLOAD_SECONDS)).document
        case SaveSource():
            run = await Runs(database).get(what.run)
            for source in run.sources if run else ():
                if source.number == what.number and source.kind in ("page", "upload"):
                    return source.url, replace(source.document, title=source.title)
    return None
