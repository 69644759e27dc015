"""A thread's read-only link. Its page names no run, because a run's id can be the key to it."""

from aiohttp import web

from fourgot_gateway.context import GATEWAY
from fourgot_gateway.pages import page, redirect
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.boxes import Box, recorded_boxes, require_box
from fourgot_gateway.research.deletions import is_deleted
from fourgot_gateway.research.pages.threads import as_download
from fourgot_gateway.research.responses import page_url, wants_json

routes = web.RouteTableDef()


@routes.post("/research/{run}/share")
async def share(request: web.Request) -> web.Response:
    box = await require_box(request, request.match_info["run"])
    if box.sharing is None:
        raise Refusal(409, "This research has not been saved, so it cannot be shared. Export it instead.")
    if box.sharing.private:
        raise Refusal(409, "This thread holds your files or a private server's data, so it cannot be shared.")
    secret = await request.app[GATEWAY].threads.share(box.thread)
    if wants_json(request):
        return web.json_response({"url": page_url(request, f"/shared/{secret}")})
    return redirect(request, f"/research/{box.run}#share")


@routes.post("/research/{run}/unshare")
async def unshare(request: web.Request) -> web.Response:
    box = await require_box(request, request.match_info["run"])
    await request.app[GATEWAY].threads.unshare(box.thread)
    return redirect(request, f"/research/{box.run}")


@routes.get(r"/shared/{secret:[\w-]+}")
async def show(request: web.Request) -> web.Response:
    return page(request, "research/shared.html", boxes=await _shared_answers(request))


@routes.get(r"/shared/{secret:[\w-]+}/export")
async def export(request: web.Request) -> web.Response:
    return as_download(await _shared_answers(request))


async def _shared_answers(request: web.Request) -> list[Box]:
    gateway = request.app[GATEWAY]
    thread = await gateway.threads.shared_as(request.match_info["secret"])
    boxes = (
        await recorded_boxes(gateway, thread.id)
        if thread and not await is_deleted(gateway, thread.id)
        else []
    )
    if answered := [box for box in boxes if box.answer]:
        return answered
    raise Refusal(404, "This link leads nowhere now. Its owner has stopped sharing it, or it has expired.")
