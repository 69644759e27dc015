"""Research for programs: as server-sent events, or as one JSON object when it is finished."""

import json
import re
from functools import partial

from aiohttp import web

from fourgot.messages.research import LAST_EVENTS, Event
from fourgot.research.runlog import RunLog
from fourgot_gateway.context import GATEWAY, VISITOR
from fourgot_gateway.refusals import wants_json
from fourgot_gateway.research.boxes import RUN_ID, find_box
from fourgot_gateway.research.deletions import is_deleted
from fourgot_gateway.research.event_relay import STREAM_HEADERS, UNKNOWN, UNLOGGED, follow, relay
from fourgot_gateway.research.owners import owns
from fourgot_gateway.research.starting import admit, start_run
from fourgot_gateway.research.uploads import read_body
from fourgot_gateway.research.wording import worded_event

HEADERS = {"Content-Type": "text/event-stream; charset=utf-8", **STREAM_HEADERS}
EVENT_ID = re.compile(rf"({RUN_ID}):([0-9]{{1,9}})")
END_ID = "end"  # of an unlogged event, so that a client which reconnects after it is told to stop
KEEP_ALIVE = ": keep-alive\n\n"
RECONNECT_MILLISECONDS = 1000

routes = web.RouteTableDef()


@routes.get("/api/v1/research", allow_head=False)
@routes.post("/api/v1/research")
async def research(request: web.Request) -> web.StreamResponse:
    """Start a run, unless the client is coming back to one."""
    if last_id := request.headers.get("Last-Event-ID"):
        return await _resume(request, last_id)
    admit(request)  # before any upload is read
    sent: dict[str, str] = {}
    async with read_body(request, sent) as uploads:
        asked = await start_run(request, sent, uploads)
    about = {"id": asked.run, "url": request[VISITOR].url(f"/research/{asked.run}")}
    if request.method == "POST" and wants_json(request):
        return await _finished(request, asked.run, about | {"question": asked.question})
    # With this id in hand, even a client that is cut off at once resumes rather than starts again.
    return await _stream(request, asked.run, 0, opening=_frame(f"{asked.run}:0", "run", json.dumps(about)))


@routes.get("/api/v1/research/{run}/events", allow_head=False)
@routes.get("/research/{run}/events", allow_head=False)  # for pages, in the visitor's language
async def events(request: web.Request) -> web.StreamResponse:
    """Follow a run that has been started, from its beginning."""
    return await _resume(request, request.headers.get("Last-Event-ID") or f"{request.match_info['run']}:0")


async def _resume(request: web.Request, last_id: str) -> web.StreamResponse:
    if last_id == END_ID:
        return web.Response(status=204)
    if not (named := EVENT_ID.fullmatch(last_id)) or not await _may_follow(request, named[1]):
        return web.Response(body=_frames("", [worded_event(UNKNOWN)]).encode(), headers=HEADERS)
    run, after = named[1], int(named[2])
    last_seen = await RunLog(request.app[GATEWAY].bus, run).read(after - 1, 1) if after else []
    if last_seen and last_seen[0].name in LAST_EVENTS:
        return web.Response(status=204)
    return await _stream(request, run, after if last_seen else 0)  # a restart begins the log anew


async def _may_follow(request: web.Request, run: str) -> bool:
    """Redis knows the owner of a recent run, which spares the database when many clients reconnect."""
    gateway = request.app[GATEWAY]
    if asked := await RunLog(gateway.bus, run).request():
        return owns(request, asked.owner) and not await is_deleted(gateway, asked.thread or run)
    return await find_box(request, run) is not None


async def _finished(request: web.Request, run: str, about: dict[str, str]) -> web.Response:
    answer = {}
    async with follow(request, run) as batches:
        async for events in batches:
            for event in events:
                if event.name == "answer":
                    answer = json.loads(event.data)
                elif event.name == "done":
                    return web.json_response({**about, "markdown": event.data, **answer})
                elif event.name == "error":
                    return web.json_response({"error": event.data, **about}, status=502)
            if request.transport is None:
                raise ConnectionResetError
    stopping = "This gateway is stopping. The research goes on: follow it by its id."
    return web.json_response({"error": stopping, **about}, status=503)


async def _stream(request: web.Request, run: str, after: int, opening: str = "") -> web.StreamResponse:
    response = web.StreamResponse(headers=HEADERS)
    await response.prepare(request)
    await response.write(f"retry: {RECONNECT_MILLISECONDS}\n{opening or KEEP_ALIVE}".encode())
    await relay(request, response, run, after, partial(_frames, run))
    return response


def _frames(run: str, events: list[Event]) -> str:
    frames = (
        _frame(END_ID if event.sequence == UNLOGGED else f"{run}:{event.sequence}", event.name, event.data)
        for event in events
    )
    return "".join(frames) or KEEP_ALIVE


def _frame(event_id: str, name: str, data: str) -> str:
    lines = "".join(f"data: {line}\n" for line in re.split(r"\r\n|\r|\n", data))
    return f"id: {event_id}\nevent: {name}\n{lines}\n"
