"""The library's pages. Each form leads to a page of its own, so that Reload and Back repeat nothing."""

from functools import partial
from urllib.parse import urlencode

from aiohttp import web

from fourgot.documents.inline import runs_of
from fourgot.messages.library import State
from fourgot.messages.notices import notice
from fourgot.store.library import MAX_ITEMS, MAX_MEGABYTES
from fourgot_gateway.downloads import zip_download
from fourgot_gateway.forms import fields, page_number
from fourgot_gateway.i18n import _
from fourgot_gateway.library import api
from fourgot_gateway.library.api import PAGE_SIZE
from fourgot_gateway.library.export import write_library
from fourgot_gateway.library.saving import (
    SEEN_EMPTY,
    import_bookmarks,
    library_of,
    no_such_item,
    read_waiting,
    require_item,
    save,
)
from fourgot_gateway.notices import word
from fourgot_gateway.pages import page, redirect
from fourgot_gateway.refusals import Refusal, wants_json
from fourgot_gateway.research.uploads import read_body

BLOCKS_A_PAGE = 400
ROWS_SHOWN = 1000  # of one table

routes = web.RouteTableDef()


@routes.get("/library")
async def list_items(request: web.Request) -> web.Response:
    return await _listing(request)


@routes.post("/library")
async def add_item(request: web.Request) -> web.Response:
    library_of(request)  # before a large body is read
    sent: dict[str, str] = {}
    try:
        async with read_body(request, sent) as uploads:
            item = await save(request, sent, uploads)
    except Refusal as refusal:
        if wants_json(request):
            raise
        return await _listing(request, refusal, sent.get("url", ""))
    return redirect(request, f"/library?{urlencode({'saved': item.id})}")


@routes.post("/library/import")
async def import_file(request: web.Request) -> web.Response:
    library_of(request)
    try:
        async with read_body(request, {}) as uploads:
            await import_bookmarks(request, uploads)
    except Refusal as refusal:
        return await _listing(request, refusal)
    return redirect(request, "/library")


@routes.post("/library/retry")
async def retry(request: web.Request) -> web.Response:
    await library_of(request).retry_failed()
    await read_waiting(request)
    return redirect(request, "/library")


@routes.get("/library/export", allow_head=False)
async def export(request: web.Request) -> web.StreamResponse:
    return await zip_download("library.zip", partial(write_library, library_of(request)))


@routes.get("/library/{id}")
async def read_item(request: web.Request) -> web.Response:
    library, number = library_of(request), page_number(request)
    item = await require_item(request, request.match_info["id"])
    if not (document := await library.document(item.id)):
        raise no_such_item()
    end = number * BLOCKS_A_PAGE
    return page(
        request,
        "library/item.html",
        item=item,
        document=document,
        blocks=document.blocks[end - BLOCKS_A_PAGE : end],
        number=number,
        has_next=len(document.blocks) > end,
        cut=document.cut and word(notice("source-was-cut", title=item.title, cause=document.cut_by)),
        runs_of=runs_of,
        rows_shown=ROWS_SHOWN,
    )


@routes.post("/library/{id}/rename")
async def rename(request: web.Request) -> web.Response:
    item = await require_item(request, request.match_info["id"])
    if not (title := (await fields(request)).get("title", "").strip()):
        raise Refusal(400, _("Type a title."))
    await library_of(request).rename(item, title)
    return redirect(request, f"/library/{item.id}")


@routes.post("/library/{id}/remove")
async def remove(request: web.Request) -> web.Response:
    item = request.match_info["id"]
    await library_of(request).remove(item)  # a second click finds it removed, and gets the same page
    return redirect(request, f"/library?{urlencode({'removed': item})}")


@routes.post("/library/{id}/restore")
async def restore(request: web.Request) -> web.Response:
    if not await library_of(request).restore(request.match_info["id"]):
        raise no_such_item()
    await read_waiting(request)
    return redirect(request, "/library")


def mount(app: web.Application) -> None:
    app[SEEN_EMPTY] = {}
    app.add_routes([*routes, *api.routes])


async def _listing(request: web.Request, refusal: Refusal | None = None, typed: str = "") -> web.Response:
    library, number = library_of(request), page_number(request)
    counts = await library.counts()
    state: State = "failed" if "failed" in request.query and counts.get("failed") else "saved"
    return page(
        request,
        "library/list.html",
        status=refusal.status if refusal else 200,
        problem=refusal.on_page if refusal else "",
        typed=typed,
        saved=await library.get(request.query["saved"]) if "saved" in request.query else None,
        removed=await library.removed(request.query["removed"]) if "removed" in request.query else None,
        state=state,
        items=await library.listed(state, PAGE_SIZE, (number - 1) * PAGE_SIZE),
        counts=counts,
        number=number,
        has_next=counts.get(state, 0) > number * PAGE_SIZE,
        most_items=MAX_ITEMS,
        most_megabytes=MAX_MEGABYTES,
    )
