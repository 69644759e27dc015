"""How each engine has fared in real searches."""

import time
from collections.abc import Collection
from statistics import median

from fourgot import keys
from fourgot.bus import Bus, reaching_redis
from fourgot.bus.wire import decode
from fourgot.messages.search import EngineHealth
from fourgot_search.upstreams.cache import DAY_SECONDS, HistoryEvent
from fourgot_search.upstreams.pacing import PacedClient

SUCCESSES = ("ok", "empty")


async def engine_health(bus: Bus, upstreams: Collection[PacedClient]) -> list[EngineHealth]:
    reading = bus.redis.pipeline(transaction=False)
    for upstream in upstreams:
        reading.lrange(keys.history(upstream.user), 0, -1)
        reading.get(keys.resumed(upstream.user))
        for key in upstream.suspension_keys:
            reading.pttl(key)
    with reaching_redis():
        replies = iter(await reading.execute())
    return [
        _summary(
            upstream.user,
            [decode(event, HistoryEvent) for event in history],
            max(0, *left_ms) / 1000,
            resumed_at,
        )
        for upstream, history, resumed_at, *left_ms in zip(upstreams, *[replies] * 4, strict=False)
    ]


async def resume(upstream: PacedClient) -> None:
    changes = upstream.network.bus.redis.pipeline()
    changes.delete(*upstream.suspension_keys, keys.strikes(upstream.user))
    changes.set(keys.resumed(upstream.user), time.time(), ex=DAY_SECONDS)
    with reaching_redis():
        await changes.execute()


def _summary(
    engine: str, newest_first: list[HistoryEvent], suspended: float, resumed_at: bytes | None
) -> EngineHealth:
    if not newest_first:
        return EngineHealth(engine, 0, 0, 0, suspended, None, None)
    failures = [event for event in newest_first if event.outcome not in SUCCESSES]
    return EngineHealth(
        engine=engine,
        requests=len(newest_first),
        success_rate=1 - len(failures) / len(newest_first),
        median_seconds=median(event.seconds for event in newest_first),
        suspended_seconds=suspended,
        last_outcome=newest_first[0].outcome,
        last_error=failures[0].detail if failures else None,
        last_error_at=failures[0].at if failures else 0,
        resumed=float(resumed_at or 0) > newest_first[0].at,
    )
