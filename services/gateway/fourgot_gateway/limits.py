"""How often one client may ask, counted across all gateways."""

import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from fourgot import keys
from fourgot.bus import BusError
from fourgot.rate_limit import refund, reserve
from fourgot.store import StoreError
from fourgot.store.usage import Usage, person_account
from fourgot_gateway.context import GATEWAY, VISITOR
from fourgot_gateway.refusals import Refusal

DAY = 86400


def client_of(request: web.Request) -> str:
    """A name for the caller that gives nothing away. Behind one address, each person has their own."""
    visitor = request[VISITOR]
    return request.app[GATEWAY].signer.sign(
        "client", visitor.person.id if visitor.person else visitor.network
    )


async def limit(request: web.Request, what: str, *, allowed: int, per_seconds: int) -> None:
    """Refuse with 429 past `allowed` of `what` (a plural, such as "searches"). 0 lifts the limit."""
    if not allowed:
        return
    key = keys.rate_limit(what, client_of(request))
    slot = await reserve(request.app[GATEWAY].bus, key, interval=per_seconds / allowed, burst=allowed)
    if not slot.granted:
        raise Refusal(429, f"Too many {what}. Try again in {math.ceil(slot.wait)} s.", retry_after=slot.wait)


@asynccontextmanager
async def allowance(
    request: web.Request, what: str, *, allowed: int, per_seconds: int
) -> AsyncIterator[None]:
    """Like `limit`, but nothing is spent if the block is refused or its work cannot be queued."""
    await limit(request, what, allowed=allowed, per_seconds=per_seconds)
    try:
        yield
    except (BusError, Refusal):
        if allowed:
            key = keys.rate_limit(what, client_of(request))
            with suppress(BusError):
                await refund(request.app[GATEWAY].bus, key, interval=per_seconds / allowed)
        raise


@asynccontextmanager
async def daily_run(request: web.Request) -> AsyncIterator[None]:
    """Count a run against the caller's allowance, or refuse it. Nothing is spent if the block raises."""
    person, usage = request[VISITOR].person, Usage(request.app[GATEWAY].database)
    if person is None:
        yield
        return
    account = person_account(person.id)
    # Counted first and then compared, so that runs which start together cannot all pass.
    try:
        await usage.add([account], runs=1)
    except StoreError:
        if person.runs_per_day:
            raise
    try:
        spent = await usage.of_person_today(person.id)
        if person.runs_per_day and spent.runs > person.runs_per_day:
            raise _used_up(f"research runs ({person.runs_per_day:,})")
        if person.tokens_per_day and spent.tokens >= person.tokens_per_day:
            raise _used_up(f"model tokens ({person.tokens_per_day:,})")
        yield
    except (BusError, Refusal):
        with suppress(StoreError):
            await usage.add([account], runs=-1)
        raise


def _used_up(what: str) -> Refusal:
    reason = f"You have used today's allowance of {what}. It starts again at midnight UTC."
    return Refusal(429, reason, retry_after=DAY - time.time() % DAY)
