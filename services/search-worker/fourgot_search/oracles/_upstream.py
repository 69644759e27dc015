"""An oracle's way to the web, which caches and paces for it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from fourgot import keys
from fourgot.bus import reaching_redis
from fourgot.messages.notices import notice
from fourgot.messages.plugins import Caller
from fourgot_search.engines import Request, Response, UpstreamError
from fourgot_search.upstreams.cache import digest
from fourgot_search.upstreams.pacing import TOO_SLOW, PacedClient

Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class Upstream:
    _client: PacedClient
    allowed: bool = True  # whether the settings let this oracle use the network
    caller: Caller = field(default_factory=Caller)  # for plugins

    async def read(
        self, request: Request, parse: Callable[[Response], Parsed], *, keep_seconds: int | None = None
    ) -> Parsed:
        """The parsed response to one request, from the cache if it is there. Else UpstreamError."""
        cache, key = (
            self._client.network.cache,
            keys.cached(self._client.user, digest(repr((self._client.base_url, request)))),
        )
        if keep_seconds != 0 and (kept := await cache.get(key)) is not None:
            return parse(Response(kept))
        await self._client.check_suspension()
        await self._client.take_turn()
        try:
            response = await self._fetch(request)
            try:
                parsed = parse(response)
            except Exception:
                raise UpstreamError("unparsable", notice("sent-something-unreadable")) from None
        except UpstreamError as failure:
            await self._client.strike(failure)
            raise
        with reaching_redis():
            await self._client.network.bus.redis.delete(keys.strikes(self._client.user))
        if keep_seconds != 0:
            await cache.put(key, response.body, keep_seconds)
        return parsed

    async def _fetch(self, request: Request) -> Response:
        try:
            async with asyncio.timeout(self._client.timeout):
                response = await self._client.send(request)
        except TimeoutError:
            raise UpstreamError("timeout", TOO_SLOW) from None
        if response.status == 404:
            raise UpstreamError("empty", notice("found-nothing"))
        response.raise_for_status()
        return response
