"""Keeping room for everyone: a share of the gateway for each client, and deadlines for slow ones."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import StreamReader, web
from prometheus_client import Gauge

from fourgot_gateway.i18n import _
from fourgot_gateway.refusals import Refusal

MAX_IN_FLIGHT = 8192
RESERVED = 0.25  # of the room, for clients with no more than their share
SHARE = 32  # requests at once
RETRY_SECONDS = 2
HEADER_SECONDS = 15  # also how long an idle connection is kept
BODY_SECONDS, BODY_BYTES = 10, 16 * 1024  # a body must end, or grow by this much, in each such time

IN_FLIGHT = Gauge("fourgot_http_requests_in_flight", "HTTP requests being answered, streams included")


class Room:
    """One address may fill most of an empty gateway, since many people can be behind it, but never all."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._total = 0
        self._by_client: Counter[str] = Counter()
        IN_FLIGHT.set_function(lambda: self._total)

    @contextmanager
    def enter(self, client: str) -> Iterator[None]:
        if self._total >= self._size:
            reason = _("This instance is overloaded. Try again in a moment.")
            raise Refusal(503, reason, retry_after=RETRY_SECONDS)
        if self._total >= self._size * (1 - RESERVED) and self._by_client[client] >= SHARE:
            reason = _("Too many of your requests are open at once. Close some, and try again.")
            raise Refusal(429, reason, retry_after=RETRY_SECONDS)
        self._total += 1
        self._by_client[client] += 1
        try:
            yield
        finally:
            self._total -= 1
            self._by_client[client] -= 1
            if not self._by_client[client]:
                del self._by_client[client]


def watch_body(request: web.Request) -> None:
    """Have reading the body fail once it stalls. An upload may take long, as long as it keeps arriving."""

    def check(body: StreamReader, expected: int) -> None:
        if body.is_eof() or body.exception():
            return
        if body.total_bytes < expected:
            body.set_exception(Refusal(408, _("The request's body arrived too slowly. Send it again.")))
        else:
            asyncio.get_running_loop().call_later(BODY_SECONDS, check, body, body.total_bytes + BODY_BYTES)

    check(request.content, 0)
