"""A visitor's own runs: start, reopen, list, stop, export and delete."""

import re
from datetime import UTC, datetime
from urllib.parse import quote, urlencode

from aiohttp import web

from fourgot import keys
from fourgot.bus import Bus, reaching_redis
from fourgot.runlog import RunLog
from fourgot_gateway.context import GATEWAY, VISITOR
from fourgot_gateway.forms import fields
from fourgot_gateway.pages import page, redirect
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.above_results import earlier_box, start_remembered
from fourgot_gateway.research.boxes import earlier_in_thread, require_box
from fourgot_gateway.research.owners import enrol, identities
from fourgot_gateway.research.questions import read_parent, read_question
from fourgot_gateway.research.starting import admit, start

RUNS_LISTED = 200
FILE_NAME_LENGTH = 60
STOPPED = "The research was stopped."

routes = web.RouteTableDef()


@routes.post("/research")
async def ask(request: web.Request) -> web.Response:
    sent, response = await fields(request), web.Response(status=303)
    try:
        admit(request)
        search = await read_question(request, sent, for_program=False)
        if parent := await read_parent(request, sent):
            enrol(request, response)  # the cookie must last as long as the newest run
            run = await start(request, parent.owner, search, parent.run)
        elif (earlier := await earlier_box(request, search)) and earlier.running:
            run = earlier.run  # a second press should not cost a second run
        else:
            run = (await start_remembered(request, response, search)).run
    except Refusal as refusal:
        return _refused(request, refusal, sent.get("q", ""))
    response.headers["Location"] = f"{request[VISITOR].root}/research/{run}"
    return response


@routes.get("/research")
async def list_runs(request: web.Request) -> web.Response:
    store = request.app[GATEWAY].runs
    runs = [
        run for owner in identities(request) for run in await store.recent(owner=owner, limit=RUNS_LISTED)
    ]
    runs.sort(key=lambda run: -run.started)
    return page(request, "research/list.html", runs=runs[:RUNS_LISTED], when=_day)


@routes.get("/research/{run}")
async def show(request: web.Request) -> web.Response:
    box = await require_box(request, request.match_info["run"])
    earlier = await earlier_in_thread(request, box)
    return page(request, "research/run.html", question=box.question, box=box, earlier=earlier)


@routes.get("/research/{run}/export")
async def export(request: web.Request) -> web.Response:
    box = await require_box(request, request.match_info["run"])
    if box.answer is None:
        raise Refusal(409, "This research has no answer to export.")
    name = "-".join(re.findall(r"\w+", box.question.lower()))[:FILE_NAME_LENGTH] or "research"
    headers = {"Content-Disposition": f"attachment; filename=research.md; filename*=UTF-8''{quote(name)}.md"}
    return web.Response(text=box.markdown, content_type="text/markdown", headers=headers)


@routes.post("/research/{run}/stop")
async def stop(request: web.Request) -> web.Response:
    box = await require_box(request, request.match_info["run"])
    await _stop(request.app[GATEWAY].bus, box.run)
    return redirect(request, f"/research/{box.run}")


@routes.post("/research/{run}/delete")
async def delete(request: web.Request) -> web.Response:
    gateway, box = request.app[GATEWAY], await require_box(request, request.match_info["run"])
    await _stop(gateway.bus, box.run)
    await RunLog(gateway.bus, box.run).forget()
    await gateway.runs.delete(box.run)
    return redirect(request, "/research")


async def _stop(bus: Bus, run: str) -> None:
    with reaching_redis():
        await bus.redis.publish(keys.STOP_RUN, run)
    # A job that is still queued hears no message, but it does not begin once its run has ended.
    await RunLog(bus, run).append("error", STOPPED)


def _refused(request: web.Request, refusal: Refusal, question: str) -> web.Response:
    """The refusal in the oracle box, where the script of a results page can take it from."""
    back = f"/search?{urlencode({'q': question})}"
    shown = page(request, "research/run.html", question=question, refusal=refusal, back=back)
    response = refusal.response(request)
    response.body, response.content_type = shown.body, shown.content_type
    return response


def _day(timestamp: float) -> str:
    moment = datetime.fromtimestamp(timestamp, UTC)
    return f"{moment.day} {moment:%b %Y}"
