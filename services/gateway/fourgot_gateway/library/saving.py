"""Adding to the caller's library, from a page's form or through the API."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress

from aiohttp import web

from fourgot.bus import BusError, NoReply
from fourgot.messages.library import (
    READ_BOOKMARKS,
    SAVE,
    Item,
    SaveFile,
    SavePage,
    SaveRequest,
    SaveSource,
    bookmarks_job,
)
from fourgot.store.library import Library, LibraryFull
from fourgot.store.uploads import Uploads
from fourgot_gateway.access import signed_in
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.forms import whole_number
from fourgot_gateway.i18n import _
from fourgot_gateway.library.bookmarks import read_bookmarks
from fourgot_gateway.limits import allowance
from fourgot_gateway.notices import word
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.boxes import require_box
from fourgot_gateway.research.questions import new_run_id
from fourgot_gateway.research.uploads import Upload
from fourgot_gateway.typed_urls import typed_url

SAVE_SECONDS = 600  # for the longest document, on a slow machine
SAVES_PER_MINUTE = 60

# By person: when their library was last seen to be empty, so that their searches need not ask it.
SEEN_EMPTY = web.AppKey("seen_empty", dict[str, float])


def library_of(request: web.Request) -> Library:
    return Library(request.app[GATEWAY].database, signed_in(request).id)


async def require_item(request: web.Request, item_id: str) -> Item:
    if item := await library_of(request).get(item_id):
        return item
    raise no_such_item()


def no_such_item() -> Refusal:
    return Refusal(404, _("That is not in your library."))


async def save(request: web.Request, sent: Mapping[str, str], uploads: Sequence[Upload]) -> Item:
    """The `url`, the file, or the `source` of a `run`, once it has been read."""
    gateway, person = request.app[GATEWAY], signed_in(request).id
    if len(uploads) + bool(sent.get("url", "").strip()) + bool(sent.get("run")) != 1:
        raise Refusal(400, _("Give one address or one file to save."))
    async with allowance(request, "saves", allowed=SAVES_PER_MINUTE, per_seconds=60):
        asked = SaveRequest(person, await _what(request, sent, uploads))
        try:
            saved = await gateway.bus.call(SAVE, asked, timeout=SAVE_SECONDS)
        except NoReply:
            raise Refusal(504, _("Reading it took too long, so it was not saved.")) from None
        finally:
            if isinstance(asked.what, SaveFile):
                await Uploads(gateway.database).drop(asked.what.upload)
    request.app[SEEN_EMPTY].pop(person, None)
    if saved.item is None:
        assert saved.failure
        raise Refusal(413 if saved.failure.code == "library-full" else 422, word(saved.failure))
    return saved.item


async def import_bookmarks(request: web.Request, uploads: Sequence[Upload]) -> int:
    """How many the file has. Their pages are read in the background."""
    library = library_of(request)
    bookmarks = await asyncio.to_thread(read_bookmarks, uploads[0].file.read()) if len(uploads) == 1 else []
    if not bookmarks:
        raise Refusal(400, _("No bookmarks were found. In your browser, export them as one HTML file."))
    try:
        await library.add_bookmarks(bookmarks)
    except LibraryFull as full:
        raise Refusal(413, word(full.notice)) from None
    await read_waiting(request)
    return len(bookmarks)


async def read_waiting(request: web.Request) -> None:
    person = signed_in(request).id
    request.app[SEEN_EMPTY].pop(person, None)
    with suppress(BusError):  # upkeep queues it then
        await request.app[GATEWAY].bus.enqueue(READ_BOOKMARKS, person, job_id=bookmarks_job(person))


async def _what(
    request: web.Request, sent: Mapping[str, str], uploads: Sequence[Upload]
) -> SavePage | SaveFile | SaveSource:
    if uploads:
        content, key = await asyncio.to_thread(uploads[0].file.read), new_run_id()
        await Uploads(request.app[GATEWAY].database).add(
            key, 0, (uploads[0].name, content), key, len(content)
        )
        return SaveFile(key)
    if run := sent.get("run"):
        await require_box(request, run)
        return SaveSource(run, whole_number(sent.get("source", "")))
    return SavePage(typed_url(sent["url"]))
