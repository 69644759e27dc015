"""Research as server-sent events."""

import json
import re
from functools import partial

from aiohttp import web

from fourgot.messages.research import LAST_EVENTS, Event
from fourgot.runlog import RunLog
from fourgot_gateway.context import GATEWAY, VISITOR
from fourgot_gateway.research.event_relay import STREAM_HEADERS, UNKNOWN, UNLOGGED, relay, require_room
from fourgot_gateway.research.owners import HOLDER_OF_ID, identities, owns
from fourgot_gateway.research.questions import read_parent, read_question
from fourgot_gateway.research.starting import RUN_ID, admit, start

HEADERS = {"Content-Type": "text/event-stream; charset=utf-8", **STREAM_HEADERS}
EVENT_ID = re.compile(rf"({RUN_ID}):([0-9]{{1,9}})")
END_ID = "end"  # of an unlogged error, so that a client which reconnects after it is told to stop
KEEP_ALIVE = ": keep-alive\n\n"
RECONNECT_MILLISECONDS = 1000

routes = web.RouteTableDef()


@routes.get("/api/v1/research", allow_head=False)
async def research(request: web.Request) -> web.StreamResponse:
    """Start a run, unless the client is coming back to one."""
    if last_id := request.headers.get("Last-Event-ID"):
        return await _resume(request, last_id)
    admit(request)
    require_room()
    search = await read_question(request, request.query, for_program=True)
    if parent := await read_parent(request, request.query):
        run = await start(request, parent.owner, search, parent.run)
    else:
        run = await start(request, next(iter(identities(request)), HOLDER_OF_ID), search)
    visitor = request[VISITOR]
    about = json.dumps({"id": run, "url": f"{visitor.origin}{visitor.root}/research/{run}"})
    # With this id in hand, even a client that is cut off at once resumes rather than starts again.
    return await _stream(request, run, 0, opening=_frame(f"{run}:0", "run", about))


@routes.get("/api/v1/research/{run}/events", allow_head=False)
async def events(request: web.Request) -> web.StreamResponse:
    """Follow a run that has been started, from its beginning."""
    return await _resume(request, request.headers.get("Last-Event-ID") or f"{request.match_info['run']}:0")


async def _resume(request: web.Request, last_id: str) -> web.StreamResponse:
    if last_id == END_ID:
        return web.Response(status=204)
    if named := EVENT_ID.fullmatch(last_id):
        run, after = named[1], int(named[2])
        log = RunLog(request.app[GATEWAY].bus, run)
        if owns(request, await log.owner()):
            last_seen = await log.read(after - 1, 1) if after else []
            if last_seen and last_seen[0].name in LAST_EVENTS:
                return web.Response(status=204)
            if last_seen or not after:
                require_room()
                return await _stream(request, run, after)
    return web.Response(body=_frames("", [UNKNOWN]).encode(), headers=HEADERS)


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
