"""A visitor's own threads: list, open, export and delete."""

import asyncio
import re
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any
from urllib.parse import quote, urlencode

from aiohttp import web

from fourgot.research.runlog import RunLog
from fourgot.store.threads import UNDO_SECONDS, ListedThread
from fourgot_gateway.context import GATEWAY, Gateway
from fourgot_gateway.forms import fields, typed_query
from fourgot_gateway.pages import page, redirect
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.boxes import (
    NO_SUCH_RUN,
    RUN_ID,
    STOPPED,
    Box,
    find_box,
    load_box,
    require_box,
    thread_of,
)
from fourgot_gateway.research.deletions import delete_thread, is_deleted, restore_thread
from fourgot_gateway.research.owners import identities, owns
from fourgot_gateway.research.responses import page_url, wants_json

PAGE_LENGTH = 25
MAX_SEARCH_WORDS = 20
FILE_NAME_LENGTH = 60

routes = web.RouteTableDef()


@routes.get("/research")
async def list_threads(request: web.Request) -> web.Response:
    gateway = request.app[GATEWAY]
    query, number = typed_query(request.query).strip(), _number(request.query.get("page", ""), least=1)
    words = re.findall(r'[^\s"\0]+', query)[:MAX_SEARCH_WORDS]
    offset = (number - 1) * PAGE_LENGTH
    found = await gateway.threads.search(identities(request), words, limit=PAGE_LENGTH + 1, offset=offset)
    listed = await asyncio.gather(*(_up_to_date(gateway, thread) for thread in found[:PAGE_LENGTH]))
    threads, has_more = list(filter(None, listed)), len(found) > PAGE_LENGTH
    if wants_json(request):
        return web.json_response({"threads": [_as_json(request, each) for each in threads], "more": has_more})
    return page(
        request,
        "research/list.html",
        threads=threads,
        query=query,
        number=number,
        has_more=has_more,
        deleted=request.query.get("deleted", ""),
        deleted_at=min(_number(request.query.get("at", ""), least=0), len(threads)),
        undo_minutes=UNDO_SECONDS // 60,
    )


@routes.get("/research/{run}")
async def show(request: web.Request) -> web.Response:
    box = await require_box(request, request.match_info["run"])
    return page(request, "research/thread.html", **await thread_page(request, box))


@routes.get("/research/{run}/box")
async def show_box(request: web.Request) -> web.Response:
    """One run's box alone, for the script to put in its place."""
    return page(request, "research/slot.html", box=await require_box(request, request.match_info["run"]))


@routes.get("/research/{run}/export")
async def export(request: web.Request) -> web.Response:
    box = await require_box(request, request.match_info["run"])
    is_whole = request.query.get("thread", "").lower() in ("true", "1", "yes")
    return as_download(await thread_of(request.app[GATEWAY], box) if is_whole else [box])


@routes.post("/research/{run}/delete")
async def delete(request: web.Request) -> web.Response:
    gateway = request.app[GATEWAY]
    if box := await find_box(request, request.match_info["run"]):
        thread, boxes = box.thread, await thread_of(gateway, box)
        await delete_thread(gateway, thread, box.asked.owner)
        for each in boxes:
            log = RunLog(gateway.bus, each.run)
            if each.running:
                await log.ask_to_stop()
            await log.forget()
    else:  # the second click of a double click must still lead to Undo
        thread = await _own_thread(request, refusal=NO_SUCH_RUN)
    place = {name: value for name, value in (await fields(request)).items() if name in ("q", "page", "at")}
    return redirect(request, f"/research?{urlencode({**place, 'deleted': thread})}#deleted")


@routes.post("/research/{run}/restore")
async def restore(request: web.Request) -> web.Response:
    gone = f"A thread can be restored for {UNDO_SECONDS // 60} minutes. This one is gone."
    await restore_thread(request.app[GATEWAY], await _own_thread(request, refusal=gone))
    place = {name: value for name, value in (await fields(request)).items() if name in ("q", "page")}
    return redirect(request, f"/research?{urlencode(place)}".removesuffix("?"))


async def thread_page(request: web.Request, opened: Box) -> dict[str, Any]:
    """The thread's answers, and then the box of its last run, or of the opened one if that has no answer."""
    boxes = await thread_of(request.app[GATEWAY], opened)
    last = boxes[-1] if opened.answer else opened
    last.sharing = opened.sharing
    earlier = [box for box in boxes if box.answer and box.run != last.run]
    folded = [box.run for box in takewhile(lambda box: box.run != opened.run, boxes)]
    return {"box": last, "earlier": earlier, "folded": folded}


def as_download(boxes: list[Box]) -> web.Response:
    if not (answered := [box for box in boxes if box.answer]):
        raise Refusal(409, "This research has no answer to export.")
    name = "-".join(re.findall(r"\w+", answered[0].question.lower()))[:FILE_NAME_LENGTH] or "research"
    headers = {"Content-Disposition": f"attachment; filename=research.md; filename*=UTF-8''{quote(name)}.md"}
    markdown = "\n".join(box.markdown for box in answered)
    return web.Response(text=markdown, content_type="text/markdown", headers=headers)


async def _own_thread(request: web.Request, *, refusal: str) -> str:
    """The id of the caller's thread that the path names, even if it is deleted."""
    run = request.match_info["run"]
    thread = await request.app[GATEWAY].threads.holding(run) if re.fullmatch(RUN_ID, run) else None
    if thread is None or not owns(request, thread.owner):
        raise Refusal(404, refusal)
    return thread.id


async def _up_to_date(gateway: Gateway, thread: ListedThread) -> ListedThread | None:
    """The database may not know yet that a thread was deleted, or that a run's agent is gone."""
    if await is_deleted(gateway, thread.id):
        return None
    if thread.last_outcome == "running" and (box := await load_box(gateway, thread.last_run)) and box.error:
        thread.last_outcome = "stopped" if box.failure == STOPPED else "interrupted"
    return thread


def _as_json(request: web.Request, thread: ListedThread) -> dict[str, object]:
    return {
        "id": thread.first_run,
        "url": page_url(request, f"/research/{thread.first_run}"),
        "question": thread.question,
        "questions": thread.questions,
        "updated": datetime.fromtimestamp(thread.updated, UTC).isoformat(timespec="seconds"),
        "last_run": thread.last_run,
        "outcome": thread.last_outcome,
        "shared": bool(thread.share) and not thread.private,
    }


def _number(text: str, *, least: int) -> int:
    return max(int(text), least) if re.fullmatch("[0-9]{1,6}", text) else least
