"""A run for a browser without JavaScript: one page, sent piece by piece as the events come."""

import json

from aiohttp import web
from markupsafe import Markup

from fourgot.messages.research import Event
from fourgot_gateway.pages import redirect, render
from fourgot_gateway.research.boxes import find_box, require_box
from fourgot_gateway.research.event_relay import STREAM_HEADERS, relay
from fourgot_gateway.research.pages.threads import thread_page

GAP = Markup("<!--gap-->")
KEEP_ALIVE = "<!---->"

routes = web.RouteTableDef()


@routes.get("/research/{run}/live", allow_head=False)
async def live(request: web.Request) -> web.StreamResponse:
    box = await require_box(request, request.match_info["run"])
    if not box.running:
        return redirect(request, f"/research/{box.run}")
    html = render(request, "research/thread.html", gap=GAP, **await thread_page(request, box))
    top, middle, bottom = html.split(GAP)

    def progress(events: list[Event]) -> str:
        steps = [(e.name, json.loads(e.data) if e.name in ("eta", "plan") else e.data) for e in events]
        return render(request, "research/progress.html", steps=steps) or KEEP_ALIVE

    response = web.StreamResponse(headers={"Content-Type": "text/html; charset=utf-8", **STREAM_HEADERS})
    await response.prepare(request)
    await response.write(top.encode())
    await relay(request, response, box.run, 0, progress)
    ending = render(request, "research/ending.html", run=box.run, box=await find_box(request, box.run))
    await response.write_eof((middle + ending + bottom).encode())
    return response
