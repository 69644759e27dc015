"""How each engine has fared in real searches."""

from collections.abc import Collection
from statistics import median

from fourgot import keys
from fourgot.bus import Bus, reaching_redis
from fourgot.bus.wire import decode
from fourgot.messages.search import EngineHealth
from fourgot_search.cache import HistoryEvent
from fourgot_search.upstreams import Upstream

SUCCESSES = ("ok", "empty")


async def engine_health(bus: Bus, upstreams: Collection[Upstream]) -> list[EngineHealth]:
    reading = bus.redis.pipeline(transaction=False)
    for upstream in upstreams:
        reading.lrange(keys.history(upstream.user), 0, -1)
        for key in upstream.suspension_keys:
            reading.pttl(key)
    with reaching_redis():
        replies = iter(await reading.execute())
    return [
        _summary(upstream.user, [decode(event, HistoryEvent) for event in history], max(0, *left_ms) / 1000)
        for upstream, history, *left_ms in zip(upstreams, replies, replies, replies, strict=False)
    ]


def _summary(engine: str, newest_first: list[HistoryEvent], suspended: float) -> EngineHealth:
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
