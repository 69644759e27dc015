"""Leaving a failing engine alone for a while, and saying how each one has fared in real searches."""

import logging
from collections.abc import Collection
from statistics import median
from typing import NamedTuple

from msgspec import Struct
from prometheus_client import Counter

from fourgot import keys
from fourgot.bus import Bus
from fourgot.bus.client import reaching_redis
from fourgot.bus.wire import decode
from fourgot.messages.search import EngineHealth, Outcome
from fourgot_search.exchange import UpstreamError

log = logging.getLogger(__name__)

HISTORY_LENGTH = 100
MEMORY_SECONDS = 24 * 3600
SUCCESSES = ("ok", "empty")

SUSPENSIONS = Counter(
    "fourgot_engine_suspensions", "Times that an engine was suspended", ["engine", "outcome"]
)


class Event(Struct, array_like=True):
    outcome: Outcome
    detail: str
    seconds: float


class BackOff(NamedTuple):
    strikes: int  # failures with no success between them, before the first suspension
    first: int  # seconds; each further failure doubles it
    longest: int


BACK_OFFS: dict[Outcome, BackOff] = {
    "blocked": BackOff(1, 300, 6 * 3600),
    "rate-limited": BackOff(1, 60, 3600),
    "unparsable": BackOff(3, 60, 1800),
    "timeout": BackOff(3, 10, 300),
    "error": BackOff(3, 10, 300),
}

# Requests that were already under way when the engine was suspended do not count against it again.
STRIKE = f"""
local suspension, strikes = unpack(KEYS)
local outcome, reason, told = ARGV[1], ARGV[2], tonumber(ARGV[3])
local allowed, first, longest = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local left, seconds = redis.call('TTL', suspension), told
if left < 0 then
    local count = redis.call('HINCRBY', strikes, outcome, 1)
    redis.call('EXPIRE', strikes, {MEMORY_SECONDS})
    if told == 0 and count >= allowed then seconds = math.min(first * 2 ^ (count - allowed), longest) end
end
if seconds <= math.max(left, 0) then return 0 end
redis.call('SET', suspension, reason, 'EX', seconds)
return seconds
"""


class Health:
    def __init__(self, bus: Bus, engines: Collection[str]) -> None:
        self._bus = bus
        self._engines = engines

    async def strike(self, engine: str, failure: UpstreamError) -> None:
        """Count a failure, and suspend the engine if that is one too many."""
        if failure.outcome not in BACK_OFFS or failure.query_at_fault:
            return
        told = 0 if failure.retry_after is None else round(min(max(1, failure.retry_after), MEMORY_SECONDS))
        back_off = BACK_OFFS[failure.outcome]
        if seconds := await self._bus.script(
            STRIKE, _keys(engine), failure.outcome, failure.detail, told, *back_off
        ):
            SUSPENSIONS.labels(engine, failure.outcome).inc()
            log.warning(
                "suspended an engine", extra={"engine": engine, "reason": failure.detail, "seconds": seconds}
            )

    async def is_suspended(self, engine: str) -> bool:
        with reaching_redis():
            return bool(await self._bus.redis.exists(keys.engine_state(engine, "suspended")))

    async def resume(self, engine: str) -> None:
        with reaching_redis():
            await self._bus.redis.delete(*_keys(engine))

    async def report(self, _: None) -> list[EngineHealth]:
        reading = self._bus.redis.pipeline(transaction=False)
        for engine in self._engines:
            reading.lrange(keys.engine_state(engine, "history"), 0, -1)
            reading.pttl(keys.engine_state(engine, "suspended"))
        with reaching_redis():
            replies = await reading.execute()
        return [
            _summary(engine, [decode(event, Event) for event in history], max(0, suspended_ms) / 1000)
            for engine, history, suspended_ms in zip(self._engines, replies[::2], replies[1::2], strict=True)
        ]


def _keys(engine: str) -> list[str]:
    return [keys.engine_state(engine, "suspended"), keys.engine_state(engine, "strikes")]


def _summary(engine: str, newest_first: list[Event], suspended: float) -> EngineHealth:
    if not newest_first:
        return EngineHealth(engine, 0, 0, 0, suspended, None, "")
    failures = [event for event in newest_first if event.outcome not in SUCCESSES]
    return EngineHealth(
        engine=engine,
        requests=len(newest_first),
        success_rate=1 - len(failures) / len(newest_first),
        median_seconds=median(event.seconds for event in newest_first),
        suspended_seconds=suspended,
        last_outcome=newest_first[0].outcome,
        last_error=failures[0].detail if failures else "",
    )
