"""A thread's read-only link. Its page names no run, because a run's id can be the key to it."""

from aiohttp import web

from fourgot_gateway.context import GATEWAY, VISITOR
from fourgot_gateway.i18n import _
from fourgot_gateway.pages import page, redirect
from fourgot_gateway.refusals import Refusal, wants_json
from fourgot_gateway.research.boxes import Box, box_of, require_saved_thread
from fourgot_gateway.research.deletions import is_deleted
from fourgot_gateway.research.pages.threads import as_download

routes = web.RouteTableDef()


@routes.post("/research/{run}/share")
async def share(request: web.Request) -> web.Response:
    thread = await require_saved_thread(request)
    if thread.private:
        raise Refusal(409, _("It holds private data, so it cannot be shared."))
    secret = await request.app[GATEWAY].threads.share(thread.id)
    if wants_json(request):
        return web.json_response({"url": request[VISITOR].url(f"/shared/{secret}")})
    return redirect(request, f"/research/{request.match_info['run']}#share")


@routes.post("/research/{run}/unshare")
async def unshare(request: web.Request) -> web.Response:
    thread = await require_saved_thread(request)
    await request.app[GATEWAY].threads.unshare(thread.id)
    return redirect(request, f"/research/{request.match_info['run']}")


@routes.get(r"/shared/{secret:[\w-]+}")
async def show(request: web.Request) -> web.Response:
    return page(request, "research/shared.html", boxes=await _shared_answers(request))


@routes.get(r"/shared/{secret:[\w-]+}/export")
async def export(request: web.Request) -> web.Response:
    return as_download(await _shared_answers(request))


async def _shared_answers(request: web.Request) -> list[Box]:
    gateway = request.app[GATEWAY]
    thread = await gateway.threads.shared_as(request.match_info["secret"])
    runs = (
        await gateway.threads.runs(thread.id) if thread and not await is_deleted(gateway, thread.id) else []
    )
    # By each run's own record, since a thread becomes private only when a private answer is saved.
    if boxes := [await box_of(gateway, run) for run in runs if run.details.answer and not run.private]:
        return boxes
    raise Refusal(404, _("This link leads nowhere now. Its owner has stopped sharing it, or it has expired."))
