"""Reading what people add to their libraries: one page, file or source now, or their bookmarks in turn."""

import asyncio
from collections import defaultdict

from msgspec.structs import replace

from fourgot.config.preferences import locked_sites
from fourgot.documents import Document
from fourgot.messages.library import Item, Saved, SaveFile, SavePage, SaveRequest, SaveSource
from fourgot.messages.notices import notice
from fourgot.messages.reading import NotRead, PageChunk, ReadRequest
from fourgot.store import Database
from fourgot.store.library import Library, LibraryFull
from fourgot.store.people import People
from fourgot.store.uploads import Uploads
from fourgot.web.urls import host
from fourgot_research.documents.pages import Page, Unreadable
from fourgot_research.run.deadline import UPLOAD_SECONDS
from fourgot_research.snapshot import Agent
from fourgot_research.sources.chunks import chunk_of

SITES_AT_ONCE = 2  # so that research is left its share of the extractors
PAUSE_SECONDS = 1  # between two pages of one site
BATCH = 200


async def save(agent: Agent, request: SaveRequest) -> Saved:
    library, what = Library(agent.database, request.person), request.what
    if isinstance(what, SavePage) and (item := await library.saved_from(what.url)):
        return Saved(item)
    try:
        url, document = await _read(agent, request)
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


async def read_bookmarks(agent: Agent, person: str) -> None:
    """Each is recorded as soon as it has been tried, so after a restart this goes on with the rest."""
    library, turns = Library(agent.database, person), asyncio.Semaphore(SITES_AT_ONCE)

    async def read(item: Item) -> None:
        try:
            document = await _fetch(agent, person, item.url)
            title = document.title if item.title == item.url and document.title else item.title
            await library.save(item.url, title, document, bookmark=item.id)
        except Unreadable as error:
            await library.fail(item.id, notice("not-saved-to-library", reason=error.notice))
        except LibraryFull as full:
            await library.fail(item.id, full.notice)

    async def read_site(items: list[Item]) -> None:
        for item in items:
            async with turns:
                if await library.get(item.id):  # unless it was removed while it waited
                    await read(item)
            await asyncio.sleep(PAUSE_SECONDS)

    while waiting := await library.listed("waiting", BATCH):
        by_site = defaultdict(list)
        for item in waiting:
            by_site[host(item.url)].append(item)
        async with asyncio.TaskGroup() as group:
            for items in by_site.values():
                group.create_task(read_site(items))


async def _read(agent: Agent, request: SaveRequest) -> tuple[str, Document]:
    """Its address, if it has one, and its text."""
    match request.what:
        case SavePage(url):
            return url, await _fetch(agent, request.person, url)
        case SaveFile(upload):
            for name, content in await Uploads(agent.database).files(upload):
                return "", (await agent.reader.read_file(name, content)).document
        case SaveSource(run_id, number):
            run = await agent.runs.get(run_id)
            for source in run.sources if run else ():
                if source.number == number and source.kind in ("page", "upload"):
                    return source.url, replace(source.document, title=source.title)
    raise Unreadable(notice("source-has-expired"))


async def _fetch(agent: Agent, person_id: str, url: str) -> Document:
    person = await People(agent.database).get(person_id)
    permitted = locked_sites(person.locks if person else {}, agent.config.lens)
    if permitted.admits(url) and permitted.admits((page := await agent.reader.read(url, UPLOAD_SECONDS)).url):
        return page.document
    raise Unreadable(notice("site-is-locked"))
