"""How often one client may ask, counted across all gateways."""

import math

from aiohttp import web

from fourgot import keys
from fourgot.rate_limit import reserve
from fourgot_gateway.context import GATEWAY, VISITOR
from fourgot_gateway.refusals import Refusal


async def limit(request: web.Request, what: str, *, allowed: int, per_seconds: int) -> None:
    """Refuse with 429 past `allowed` of `what` (a plural, such as "searches"). 0 lifts the limit."""
    if not allowed:
        return
    gateway, visitor = request.app[GATEWAY], request[VISITOR]
    # People behind one address each have their own allowance once they sign in.
    client = gateway.signer.sign("client", visitor.token.digest if visitor.token else visitor.network)
    slot = await reserve(
        gateway.bus, keys.rate_limit(what, client), interval=per_seconds / allowed, burst=allowed
    )
    if not slot.granted:
        raise Refusal(429, f"Too many {what}. Try again in {math.ceil(slot.wait)} s.", retry_after=slot.wait)
