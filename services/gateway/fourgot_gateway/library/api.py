"""`/api/v1/library`."""

from typing import Any

from aiohttp import web

from fourgot.messages.library import Item, State
from fourgot_gateway.access import signed_in
from fourgot_gateway.forms import page_number
from fourgot_gateway.library.saving import import_bookmarks, library_of, no_such_item, save
from fourgot_gateway.notices import word
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.uploads import read_body

PAGE_SIZE = 50
STATES: dict[str, State] = {"saved": "saved", "waiting": "waiting", "failed": "failed"}

routes = web.RouteTableDef()


@routes.get("/api/v1/library")
async def list_items(request: web.Request) -> web.Response:
    library, page = library_of(request), page_number(request)
    if not (state := STATES.get(request.query.get("state") or "saved")):
        raise Refusal(400, "state must be saved, waiting or failed.")
    items, counts = await library.listed(state, PAGE_SIZE, (page - 1) * PAGE_SIZE), await library.counts()
    following = page + 1 if counts.get(state, 0) > page * PAGE_SIZE else None
    totals = {name: counts.get(name, 0) for name in STATES.values()}
    return web.json_response({"items": [_described(item) for item in items], "next": following, **totals})


@routes.post("/api/v1/library")
async def add_item(request: web.Request) -> web.Response:
    signed_in(request)  # before a large body is read
    async with read_body(request, sent := dict[str, str]()) as uploads:
        return web.json_response(_described(await save(request, sent, uploads)))


@routes.post("/api/v1/library/import")
async def import_file(request: web.Request) -> web.Response:
    signed_in(request)
    async with read_body(request, {}) as uploads:
        return web.json_response({"bookmarks": await import_bookmarks(request, uploads)}, status=202)


@routes.delete("/api/v1/library/{id}")
async def remove_item(request: web.Request) -> web.Response:
    if not await library_of(request).remove(request.match_info["id"]):
        raise no_such_item()
    return web.Response(status=204)


def _described(item: Item) -> dict[str, Any]:
    described = {"id": item.id, "title": item.title, "url": item.url or None, "added": item.added}
    return described | {"error": word(item.failure)} if item.failure else described
