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
from fourgot_gateway.i18n import N_, _
from fourgot_gateway.labels import number
from fourgot_gateway.refusals import Refusal

DAY = 86400
NO_MORE_RUNS = N_(
    "You have used today's allowance of research runs (%(most)s). It starts again at midnight UTC."
)
NO_MORE_TOKENS = N_(
    "You have used today's allowance of model tokens (%(most)s). It starts again at midnight UTC."
)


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
        seconds = math.ceil(slot.wait)
        on_page = _("Too many requests of this kind. Try again in %(seconds)s s.", seconds=seconds)
        raise Refusal(
            429, f"Too many {what}. Try again in {seconds} s.", retry_after=slot.wait, on_page=on_page
        )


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
            raise _used_up(NO_MORE_RUNS, person.runs_per_day)
        if person.tokens_per_day and spent.tokens >= person.tokens_per_day:
            raise _used_up(NO_MORE_TOKENS, person.tokens_per_day)
        yield
    except (BusError, Refusal):
        with suppress(StoreError):
            await usage.add([account], runs=-1)
        raise


def _used_up(message: str, most: int) -> Refusal:
    return Refusal(429, _(message, most=number(most)), retry_after=DAY - time.time() % DAY)
