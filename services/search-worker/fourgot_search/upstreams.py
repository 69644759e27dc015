"""The servers that engines, oracles and suggestions ask: their pace, their suspension and their proxy.

Several can share one upstream, as all of Wikimedia's sites do. All workers share its state through Redis.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from prometheus_client import Counter
from yarl import URL

from fourgot import keys
from fourgot.bus import Bus, reaching_redis
from fourgot.config import Config
from fourgot.config.engines import EngineSettings
from fourgot.messages.search import EngineOutcome
from fourgot.web.outbound import proxy_url
from fourgot.web.urls import split
from fourgot_search.cache import DAY_SECONDS, Cache, digest
from fourgot_search.engines.loading import definitions
from fourgot_search.exchange import Request, Response, UpstreamError
from fourgot_search.http_client import Client

log = logging.getLogger(__name__)

Parsed = TypeVar("Parsed")

TOO_SLOW = "did not answer in time"
PACED = "was left out so as not to ask it too often"
GRACE_REQUESTS = 3  # how far beyond the burst a client may get ahead of the pace before it must leave room

SUSPENSIONS = Counter(
    "fourgot_engine_suspensions", "Times that an engine was suspended", ["engine", "outcome"]
)


class BackOff(NamedTuple):
    strikes: int  # failures with no success between them, before the first suspension
    first: int  # seconds; each further failure doubles it
    longest: int


BACK_OFFS: dict[EngineOutcome, BackOff] = {
    "blocked": BackOff(1, 300, 6 * 3600),
    "rate-limited": BackOff(1, 60, 3600),
    "unparsable": BackOff(3, 60, 1800),
    "timeout": BackOff(3, 10, 300),
    "error": BackOff(3, 10, 300),
}
# These suspend all who share the upstream. Other failures may lie with one parser or one path.
REFUSALS = ("blocked", "rate-limited")

# The generic cell rate algorithm: `pace` holds when the next turn falls due. `demand` is the same for all
# that one client has asked for. A client that keeps asking faster than the pace gets only spare turns:
# those that leave half of the burst for others.
TAKE_TURN = f"""#!lua flags=allow-oom
local pace, demand = KEYS[1], KEYS[2]
local interval, burst, max_wait = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local spare_only = ARGV[4] == '1'
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
if demand then
    local ahead = math.max(0, tonumber(redis.call('GET', demand) or 0) - now)
    local allowed = (burst + {GRACE_REQUESTS} - 1) * interval
    spare_only = ahead > allowed
    ahead = math.min(ahead + interval, allowed + 2 * interval)
    redis.call('SET', demand, now + ahead, 'PX', ahead)
end
if spare_only then burst, max_wait = math.floor(burst / 2), 0 end
local due = tonumber(redis.call('GET', pace) or 0)
local wait = math.max(0, due - (burst - 1) * interval - now)
if wait > max_wait then return -1 end
due = math.max(due, now) + interval
redis.call('SET', pace, due, 'PX', due + interval - now)
return wait
"""

# Requests that were already under way when the suspension began do not count again.
STRIKE = f"""#!lua flags=allow-oom
local suspension, strikes = unpack(KEYS)
local outcome, reason, told = ARGV[1], ARGV[2], tonumber(ARGV[3])
local allowed, first, longest = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local left, seconds = redis.call('TTL', suspension), told
if left < 0 then
    local count = redis.call('HINCRBY', strikes, outcome, 1)
    redis.call('EXPIRE', strikes, {DAY_SECONDS})
    if told == 0 and count >= allowed then seconds = math.min(first * 2 ^ (count - allowed), longest) end
end
if seconds <= math.max(left, 0) then return 0 end
redis.call('SET', suspension, reason, 'EX', seconds)
return seconds
"""


class Pace(NamedTuple):
    interval: float = 0  # seconds between requests, once `burst` of them have gone at once; 0 is unpaced
    burst: int = 1

    @classmethod
    def of(cls, interval: float, anonymous_interval: float, burst: int, config: Config) -> "Pace":
        return cls(max(interval, 0 if config.search.contact else anonymous_interval), burst)


class Network(NamedTuple):
    """What it takes to reach any upstream."""

    bus: Bus
    cache: Cache
    client: Client


@dataclass(frozen=True)
class Upstream:
    """An upstream, as one engine, oracle or source of suggestions uses it."""

    network: Network = field(repr=False)
    name: str  # the same for all who share it
    user: str  # the engine's id, or such as "oracle:weather"
    pace: Pace
    timeout: float
    base_url: str | None = None
    proxy: URL | None = field(default=None, repr=False)
    allowed: bool = True  # whether the settings let this oracle use the network
    client: str = ""  # on whose behalf it is asked
    spare_only: bool = False  # take only the turns that searches will not miss

    @property
    def suspension_keys(self) -> tuple[str, str]:
        return keys.suspension(self.name), keys.suspension(self.user)

    async def send(self, request: Request) -> Response:
        """The response, whatever its status. The caller has taken a turn, and sets the time limit."""
        return await self.network.client.send(request, base_url=self.base_url, proxy=self.proxy)

    async def take_turn(self, max_wait: float = 0) -> None:
        """Return when a request may be sent. Raises UpstreamError if that is not within `max_wait`."""
        if not self.pace.interval:
            return
        names = [keys.rate_limit("upstream", self.name)]
        if self.client and not self.spare_only:
            names.append(keys.rate_limit("demand", f"{self.name}:{self.client}"))
        interval_ms = max(1, round(self.pace.interval * 1000))
        wait_ms = await self.network.bus.script(
            TAKE_TURN, names, interval_ms, self.pace.burst, int(max(0, max_wait) * 1000), int(self.spare_only)
        )
        if wait_ms < 0:
            raise UpstreamError("paced", PACED)
        if wait_ms:
            await asyncio.sleep(wait_ms / 1000)
            await self._check_suspension()  # the turn before this one may have met a block

    async def strike(self, failure: UpstreamError) -> None:
        """Count a failure, and suspend if that is one too many."""
        if failure.outcome not in BACK_OFFS or failure.query_at_fault:
            return
        told = 0 if failure.retry_after is None else round(min(max(1, failure.retry_after), DAY_SECONDS))
        suspended = self.name if failure.outcome in REFUSALS else self.user
        names = [keys.suspension(suspended), keys.strikes(self.user)]
        if seconds := await self.network.bus.script(
            STRIKE, names, failure.outcome, failure.detail, told, *BACK_OFFS[failure.outcome]
        ):
            SUSPENSIONS.labels(self.user, failure.outcome).inc()
            details = {"engine": self.user, "reason": failure.detail, "seconds": seconds}
            log.warning("suspended an engine", extra=details)

    async def read(
        self, request: Request, parse: Callable[[Response], Parsed], *, keep_seconds: int | None = None
    ) -> Parsed:
        """The parsed response to one request, from the cache if it is there. Else UpstreamError."""
        cache, key = self.network.cache, keys.cached(self.user, digest(repr((self.base_url, request))))
        if keep_seconds != 0 and (kept := await cache.get(key)) is not None:
            return parse(Response(kept))
        await self._check_suspension()
        await self.take_turn()
        try:
            response = await self._fetch(request)
            try:
                parsed = parse(response)
            except Exception:
                raise UpstreamError("unparsable", "sent something that 4got cannot read") from None
        except UpstreamError as failure:
            await self.strike(failure)
            raise
        with reaching_redis():
            await self.network.bus.redis.delete(keys.strikes(self.user))
        if keep_seconds != 0:
            await cache.put(key, response.body, keep_seconds)
        return parsed

    async def _fetch(self, request: Request) -> Response:
        try:
            async with asyncio.timeout(self.timeout):
                response = await self.send(request)
        except TimeoutError:
            raise UpstreamError("timeout", TOO_SLOW) from None
        if response.status == 404:
            raise UpstreamError("empty", "has no such page")
        response.raise_for_status()
        return response

    async def _check_suspension(self) -> None:
        with reaching_redis():
            reasons = await self.network.bus.redis.mget(self.suspension_keys)
        if reason := next(filter(None, reasons), None):
            raise UpstreamError("suspended", f"is paused because it {reason.decode()}")


class Upstreams:
    """Makes each Upstream. What the operator set for one engine holds for all who share its upstream."""

    def __init__(self, network: Network, config: Config) -> None:
        self._network = network
        self._paces: dict[str, Pace] = {}
        self._blocks: dict[str, list[EngineSettings]] = defaultdict(list)
        # Engines that are off count too: their oracle or their suggestions may be on.
        for engine, (code, settings) in definitions(config).items():
            name = settings.upstream or (code.upstream if code else "") or engine
            if engine in config.engine:
                self._blocks[name].append(config.engine[engine])
            if code:
                pace = Pace.of(code.min_interval, code.anonymous_interval, code.burst, config)
                self._paces[name] = max(pace, self._paces.get(name, pace))

    def connect(self, name: str, user: str, own: EngineSettings, usual: Pace, timeout: float) -> Upstream:
        """`own` is what is set for `user`, and `usual` is the pace unless an engine's code names one."""
        sharing, usual = [own, *self._blocks[name]], self._paces.get(name, usual)
        proxy = next((block.proxy for block in sharing if block.proxy), None)
        # A mirror is another server, with limits of its own.
        same_server = [block for block in sharing if _server(block) == _server(own)]
        intervals = (block.min_interval_seconds for block in same_server)
        pace = Pace(
            next((interval for interval in intervals if interval is not None), usual.interval),
            next((block.burst for block in same_server if block.burst), usual.burst),
        )
        return Upstream(
            self._network, name + _server(own), user, pace, timeout, own.base_url, proxy_url(proxy)
        )


def _server(block: EngineSettings) -> str:
    return f"@{split(block.base_url)[0].lower()}" if block.base_url else ""
