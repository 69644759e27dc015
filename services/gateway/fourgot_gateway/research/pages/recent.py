"""The runs that a browser has lately started, so that asking again finds one instead of starting another."""

import asyncio
import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress

from aiohttp import web
from msgspec import json
from msgspec.structs import replace
from redis.exceptions import LockNotOwnedError

from fourgot import keys
from fourgot.bus import reaching_redis
from fourgot.messages.research import ResearchRequest
from fourgot.messages.search import SearchRequest
from fourgot.store import StoreError
from fourgot_gateway.context import GATEWAY, Gateway
from fourgot_gateway.research.boxes import Box, load_box, turns_of
from fourgot_gateway.research.owners import identities
from fourgot_gateway.research.pages.double_search import subject
from fourgot_gateway.research.starting import start
from fourgot_gateway.research.uploads import Upload

REMEMBER_SECONDS = 3600
DOUBLE_CLICK_SECONDS = 2
LOCK_SECONDS = 10
CHOICES = ("depth", "profile", "web")
DATABASE_SECONDS = 0.5  # the results wait for this


async def start_once(request: web.Request, asked: ResearchRequest, uploads: Sequence[Upload] = ()) -> Box:
    """Start the run, unless the same one is under way or was started a moment ago."""
    gateway = request.app[GATEWAY]
    files = [(upload.name, await asyncio.to_thread(_digest, upload)) for upload in uploads]
    key = _key(request, asked.owner, asked.search, asked.parent, files)
    # A lock, because the two requests of a double click can reach two gateways. Slow uploads can outlast it.
    with reaching_redis(), suppress(LockNotOwnedError):
        async with gateway.bus.redis.lock(f"{key}:lock", timeout=LOCK_SECONDS):
            run = await gateway.bus.redis.get(key)
            if run and (box := await load_box(gateway, run.decode())) and _is_repeat(asked, box):
                return box
            asked = await _after_the_latest(gateway, asked)
            await start(request, asked, uploads)
            await gateway.bus.redis.set(key, asked.run, ex=REMEMBER_SECONDS)
    return Box(asked)


async def recent_box(request: web.Request, search: SearchRequest) -> Box | None:
    """The latest run of the thread that this visitor lately started for this search."""
    first = await _recent_first_run(request, search)
    return (await turns_of(request.app[GATEWAY], first))[-1] if first else None


async def _recent_first_run(request: web.Request, search: SearchRequest) -> Box | None:
    if not (owners := identities(request)):
        return None
    gateway = request.app[GATEWAY]
    with reaching_redis():
        runs = await gateway.bus.redis.mget([_key(request, owner, search) for owner in owners])
    if run := next(filter(None, runs), None):
        return await load_box(gateway, run.decode())
    # Redis forgets when 4got restarts.
    with suppress(StoreError, TimeoutError):
        async with asyncio.timeout(DATABASE_SECONDS):
            questions = await gateway.threads.first_questions(owners, time.time() - REMEMBER_SECONDS)
            for run, question in questions.items():
                box = await load_box(gateway, run) if question.casefold() == search.query.casefold() else None
                if box and subject(box.asked.search) == subject(search) and not box.asked.uploads:
                    return box
    return None


async def _after_the_latest(gateway: Gateway, asked: ResearchRequest) -> ResearchRequest:
    """A follow-up from a page that is out of date, as in another tab, must not fork its thread."""
    if asked.parent and (parent := await load_box(gateway, asked.parent)):
        answered = [turn.run for turn in await turns_of(gateway, parent) if turn.answer]
        return replace(asked, parent=answered[-1]) if answered else asked
    return asked


def _digest(upload: Upload) -> str:
    digest = hashlib.sha256(upload.file.read()).hexdigest()
    upload.file.seek(0)
    return digest


def _is_repeat(asked: ResearchRequest, box: Box) -> bool:
    is_fresh = box.running or (box.answer is not None and time.time() - box.started < DOUBLE_CLICK_SECONDS)
    return is_fresh and all(getattr(box.asked, name) == getattr(asked, name) for name in CHOICES)


def _key(
    request: web.Request,
    owner: str,
    search: SearchRequest,
    parent: str | None = None,
    files: Sequence[tuple[str, str]] = (),
) -> str:
    text = json.encode([owner, subject(search), parent, files]).decode()
    return keys.visitor_run(request.app[GATEWAY].signer.sign("visitor-run", text))
