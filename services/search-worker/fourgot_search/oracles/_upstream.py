"""An oracle's way to the web: cached, paced, and quiet for a while after a refusal."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from fourgot import keys
from fourgot.bus import Bus
from fourgot.rate_limit import reserve
from fourgot_search.exchange import Request, Response, UpstreamError
from fourgot_search.http_client import Client

Parsed = TypeVar("Parsed")

BURST = 6
PAUSE_SECONDS = 60  # after a refusal that does not say when to come back
LONGEST_PAUSE_SECONDS = 3600
LARGEST_KEPT = 64 * 1024  # with the pacing, this bounds the cache


@dataclass(frozen=True)
class Upstream:
    oracle: str
    bus: Bus
    client: Client
    allowed: bool  # whether the configuration lets this oracle use the network
    base_url: str | None
    min_interval: float
    cache_seconds: int

    async def read(
        self, request: Request, parse: Callable[[Response], Parsed], *, keep_seconds: int | None = None
    ) -> Parsed:
        """The parsed response, or UpstreamError. Only a response that parses is kept."""
        digest = hashlib.sha256(repr((self.base_url, request)).encode()).hexdigest()[:32]
        key = keys.oracle_cache(self.oracle, digest)
        kept, paused = await self.bus.redis.mget(key, keys.oracle_pause(self.oracle))
        if kept is not None:
            return parse(Response(kept))
        if paused:
            raise UpstreamError("suspended", "is left alone after a refusal")
        response = await self._fetch(request)
        try:
            parsed = parse(response)
        except Exception:
            raise UpstreamError("unparsable", "sent something that 4got cannot read") from None
        if (seconds := keep_seconds or self.cache_seconds) and len(response.body) <= LARGEST_KEPT:
            await self.bus.redis.set(key, response.body, ex=seconds)
        return parsed

    async def _fetch(self, request: Request) -> Response:
        if self.min_interval:
            turns = keys.rate_limit("oracle", self.oracle)
            if not (await reserve(self.bus, turns, interval=self.min_interval, burst=BURST)).granted:
                raise UpstreamError("paced", "was asked too recently")
        try:
            return await self.client.fetch(request, base_url=self.base_url)
        except UpstreamError as error:
            if error.outcome in ("rate-limited", "blocked"):
                seconds = min(error.retry_after or PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)
                await self.bus.redis.set(keys.oracle_pause(self.oracle), 1, ex=int(seconds) + 1)
            raise
