"""A visitor's threads: list and find, rename, pin, delete and restore."""

import asyncio
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from urllib.parse import urlencode

from aiohttp import web

from fourgot.research.runlog import RunLog
from fourgot.store.threads import MAX_PINNED, MAX_TITLE_LENGTH, UNDO_SECONDS, ListedThread, Thread
from fourgot_gateway.context import GATEWAY, VISITOR, Gateway
from fourgot_gateway.forms import fields, page_number, typed_query, whole_number
from fourgot_gateway.i18n import _
from fourgot_gateway.pages import page, redirect
from fourgot_gateway.refusals import Refusal, wants_json
from fourgot_gateway.research.boxes import (
    NO_SUCH_RUN,
    RUN_ID,
    STOPPED,
    find_box,
    load_box,
    require_saved_thread,
    thread_of,
)
from fourgot_gateway.research.deletions import delete_thread, is_deleted, restore_thread
from fourgot_gateway.research.owners import identities, owns

PAGE_LENGTH = 25
UNDO_MINUTES = UNDO_SECONDS // 60

routes = web.RouteTableDef()


@routes.get("/research")
async def list_threads(request: web.Request) -> web.Response:
    gateway = request.app[GATEWAY]
    query, number = typed_query(request.query).strip(), page_number(request)
    offset = (number - 1) * PAGE_LENGTH
    found = await gateway.threads.search(identities(request), query, limit=PAGE_LENGTH + 1, offset=offset)
    listed = await asyncio.gather(*(_up_to_date(gateway, thread) for thread in found[:PAGE_LENGTH]))
    threads, has_next = list(filter(None, listed)), len(found) > PAGE_LENGTH
    if wants_json(request):
        return web.json_response({"threads": [_as_json(request, each) for each in threads], "more": has_next})
    return page(
        request,
        "research/list.html",
        threads=threads,
        query=query,
        number=number,
        has_next=has_next,
        deleted=request.query.get("deleted", ""),
        deleted_at=min(whole_number(request.query.get("at", "")), len(threads)),
        undo_minutes=UNDO_MINUTES,
    )


@routes.post("/research/{run}/rename")
async def rename(request: web.Request) -> web.Response:
    """With an empty title, it goes by its first question again."""
    thread = await require_saved_thread(request)
    title = " ".join((await fields(request)).get("title", "").replace("\0", "").split())
    if len(title) > MAX_TITLE_LENGTH:
        raise Refusal(400, _("A name can have %(most)s characters.", most=MAX_TITLE_LENGTH))
    await request.app[GATEWAY].threads.rename(thread.id, title or None)
    return await _back(request)


@routes.post("/research/{run}/pin")
async def pin(request: web.Request) -> web.Response:
    thread = await require_saved_thread(request)
    if not thread.pinned and not await request.app[GATEWAY].threads.pin(thread):
        raise Refusal(409, _("You can pin %(most)s threads. Unpin one first.", most=MAX_PINNED))
    return await _back(request)


@routes.post("/research/{run}/unpin")
async def unpin(request: web.Request) -> web.Response:
    thread = await require_saved_thread(request)
    if thread.pinned:
        await request.app[GATEWAY].threads.unpin(thread.id)
    return await _back(request)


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
        thread = (await _deleted_thread(request, refusal=_(NO_SUCH_RUN))).id
    sent = await fields(request)
    return redirect(request, _in_history(sent, at=sent.get("at", "0"), deleted=thread) + "#deleted")


@routes.post("/research/{run}/restore")
async def restore(request: web.Request) -> web.Response:
    gone = _("A thread can be restored for %(minutes)s minutes. This one is gone.", minutes=UNDO_MINUTES)
    await restore_thread(request.app[GATEWAY], (await _deleted_thread(request, refusal=gone)).id)
    return redirect(request, _in_history(await fields(request)))


async def _back(request: web.Request) -> web.Response:
    """To the history if the form stood there, else to the thread."""
    sent = await fields(request)
    return redirect(request, _in_history(sent) if "at" in sent else f"/research/{request.match_info['run']}")


def _in_history(sent: Mapping[str, str], **more: str) -> str:
    place = {name: sent[name] for name in ("q", "page") if name in sent}
    return f"/research?{urlencode(place | more)}".removesuffix("?")


async def _deleted_thread(request: web.Request, *, refusal: str) -> Thread:
    run = request.match_info["run"]
    thread = await request.app[GATEWAY].threads.holding(run) if re.fullmatch(RUN_ID, run) else None
    if thread is None or not owns(request, thread.owner):
        raise Refusal(404, refusal)
    return thread


async def _up_to_date(gateway: Gateway, thread: ListedThread) -> ListedThread | None:
    """The database may not know yet that a thread was deleted, or that a run's agent is gone."""
    if await is_deleted(gateway, thread.id):
        return None
    if thread.last_outcome == "running" and (box := await load_box(gateway, thread.last_run)) and box.failure:
        thread.last_outcome = "stopped" if box.failure == STOPPED else "interrupted"
    return thread


def _as_json(request: web.Request, thread: ListedThread) -> dict[str, object]:
    return {
        "id": thread.first_run,
        "url": request[VISITOR].url(f"/research/{thread.first_run}"),
        "question": thread.question,
        "questions": thread.questions,
        "title": thread.title,
        "pinned": thread.pinned,
        "updated": datetime.fromtimestamp(thread.updated, UTC).isoformat(timespec="seconds"),
        "last_run": thread.last_run,
        "outcome": thread.last_outcome,
        "shared": bool(thread.share) and not thread.private,
    }
