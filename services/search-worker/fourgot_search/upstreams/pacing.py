"""The servers that engines, oracles and suggestions ask: their pace, their suspension and their proxy.

Several can share one upstream, as all of Wikimedia's sites do. All workers share its state through Redis.
"""

import asyncio
import logging
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from prometheus_client import Counter
from yarl import URL

from fourgot import keys
from fourgot.bus import Bus, reaching_redis
from fourgot.bus.wire import encode
from fourgot.config import Config
from fourgot.config.engines import EngineSettings
from fourgot.messages.notices import notice
from fourgot.messages.search import EngineOutcome
from fourgot.rate_limit import reserve
from fourgot.web.outbound import proxy_url
from fourgot.web.urls import split
from fourgot_search.catalogue.loading import definitions
from fourgot_search.engines import Request, Response, UpstreamError
from fourgot_search.upstreams.cache import DAY_SECONDS, Cache, paused
from fourgot_search.upstreams.client import Client

log = logging.getLogger(__name__)

TOO_SLOW = notice("did-not-answer-in-time")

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
class PacedClient:
    """The way to an upstream, for one engine, oracle or source of suggestions."""

    network: Network = field(repr=False)
    name: str  # the same for all who share it
    user: str  # the engine's id, or such as "oracle:weather"
    pace: Pace
    timeout: float
    base_url: str | None = None
    proxy: URL | None = field(default=None, repr=False)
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
        slot = await reserve(
            self.network.bus,
            keys.rate_limit("upstream", self.name),
            interval=self.pace.interval,
            burst=self.pace.burst,
            max_wait=max(0, max_wait),
            spare_only=self.spare_only,
            demand=keys.rate_limit("demand", f"{self.name}:{self.client}") if self.client else None,
        )
        if not slot.granted:
            raise UpstreamError("paced", notice("was-left-out-to-keep-its-pace"))
        if slot.wait:
            await asyncio.sleep(slot.wait)
            await self.check_suspension()  # the turn before this one may have met a block

    async def strike(self, failure: UpstreamError) -> None:
        """Count a failure, and suspend if that is one too many."""
        if failure.outcome not in BACK_OFFS or failure.query_at_fault:
            return
        told = 0 if failure.retry_after is None else round(min(max(1, failure.retry_after), DAY_SECONDS))
        suspended = self.name if failure.outcome in REFUSALS else self.user
        names = [keys.suspension(suspended), keys.strikes(self.user)]
        if seconds := await self.network.bus.script(
            STRIKE, names, failure.outcome, encode(failure.detail), told, *BACK_OFFS[failure.outcome]
        ):
            SUSPENSIONS.labels(self.user, failure.outcome).inc()
            details = {"engine": self.user, "reason": str(failure.detail), "seconds": seconds}
            log.warning("suspended an engine", extra=details)

    async def check_suspension(self) -> None:
        with reaching_redis():
            reasons = await self.network.bus.redis.mget(self.suspension_keys)
        if reason := next(filter(None, reasons), None):
            raise UpstreamError("suspended", paused(reason))


class Upstreams:
    """Makes each PacedClient. What the operator set for one engine holds for all who share its upstream."""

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

    def connect(self, name: str, user: str, own: EngineSettings, usual: Pace, timeout: float) -> PacedClient:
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
        return PacedClient(
            self._network, name + _server(own), user, pace, timeout, own.base_url, proxy_url(proxy)
        )


def _server(block: EngineSettings) -> str:
    return f"@{split(block.base_url)[0].lower()}" if block.base_url else ""
