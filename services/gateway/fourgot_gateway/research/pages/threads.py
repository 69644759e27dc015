"""A thread's own page, also as it streams to a browser without JavaScript, and its export."""

import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from aiohttp import web
from markupsafe import Markup, escape

from fourgot.messages.research import Event
from fourgot.store import StoreError
from fourgot.store.threads import MAX_TITLE_LENGTH
from fourgot_gateway.context import GATEWAY, VISITOR
from fourgot_gateway.forms import is_true
from fourgot_gateway.i18n import _
from fourgot_gateway.pages import page, redirect, render
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.boxes import Box, find_box, require_box, thread_of, turns_of
from fourgot_gateway.research.event_relay import STREAM_HEADERS, relay
from fourgot_gateway.research.owners import identities

OTHER_THREADS = 15
FILE_NAME_LENGTH = 60
GAP = Markup("<!--gap-->")
KEEP_ALIVE = "<!---->"

routes = web.RouteTableDef()


@routes.get("/research/{run}")
@routes.get("/research/{run}/rename")
async def show(request: web.Request) -> web.Response:
    box = await require_box(request, request.match_info["run"])
    return page(request, "research/thread.html", **await _thread_page(request, box))


@routes.get("/research/{run}/box")
async def show_box(request: web.Request) -> web.Response:
    """One run's box alone, or that of its thread's latest, for the script to put in its place."""
    box = await require_box(request, request.match_info["run"])
    if "latest" in request.query:
        box = (await turns_of(request.app[GATEWAY], box))[-1]
    return page(request, "research/slot.html", box=box)


@routes.get("/research/{run}/live", allow_head=False)
async def live(request: web.Request) -> web.StreamResponse:
    """The page in pieces: its top, the events as they come, the finished box, and its bottom."""
    box = await require_box(request, request.match_info["run"])
    if not box.running:
        return redirect(request, f"/research/{box.run}")
    html = render(request, "research/thread.html", gap=GAP, **await _thread_page(request, box))
    top, middle, bottom = html.split(GAP)

    def progress(events: list[Event]) -> str:
        steps = [(e.name, json.loads(e.data) if e.name in ("eta", "plan") else e.data) for e in events]
        return render(request, "research/progress.html", steps=steps) or KEEP_ALIVE

    response = web.StreamResponse(headers={"Content-Type": "text/html; charset=utf-8", **STREAM_HEADERS})
    await response.prepare(request)
    await response.write(top.encode())
    await relay(request, response, box.run, 0, progress)
    if (ended := await find_box(request, box.run)) and not ended.running:
        ending = render(request, "research/box.html", box=ended)
    else:  # this gateway is stopping, or the run is gone
        own_page = escape(f"{request[VISITOR].root}/research/{box.run}")
        ending = f'<meta http-equiv="refresh" content="2; url={own_page}">'
    await response.write_eof((middle + ending + bottom).encode())
    return response


@routes.get("/research/{run}/export")
async def export(request: web.Request) -> web.Response:
    box = await require_box(request, request.match_info["run"])
    is_whole = is_true(request.query.get("thread", ""))
    boxes = await thread_of(request.app[GATEWAY], box) if is_whole else [box]
    return as_download(boxes, box.record.title if box.record and is_whole else None)


def as_download(boxes: list[Box], title: str | None = None) -> web.Response:
    if not (answered := [box for box in boxes if box.answer]):
        raise Refusal(409, _("This research has no answer to export."))
    words = re.findall(r"\w+", (title or answered[0].question).lower())
    name = "-".join(words)[:FILE_NAME_LENGTH] or "research"
    headers = {"Content-Disposition": f"attachment; filename=research.md; filename*=UTF-8''{quote(name)}.md"}
    markdown = "\n".join(box.markdown for box in answered)
    return web.Response(text=markdown, content_type="text/markdown", headers=headers)


async def _thread_page(request: web.Request, opened: Box) -> dict[str, Any]:
    gateway, others = request.app[GATEWAY], []
    turns = await turns_of(gateway, opened)
    if opened.running:  # it stays the one to watch, even if another tab has asked since
        turns = [*(turn for turn in turns if turn.answer), opened]
    with suppress(StoreError):
        others = await gateway.threads.search(identities(request), "", limit=OTHER_THREADS)
    return {
        "turns": turns,
        "box": turns[-1],
        "opened": opened.run,
        "others": others,
        "renaming": request.path.endswith("/rename"),
        "MAX_TITLE_LENGTH": MAX_TITLE_LENGTH,
    }
