"""The cache's budget and its claims, in a real Redis."""

import pytest

from fourgot import keys
from fourgot.bus import Bus
from fourgot.config.search import SearchSettings
from fourgot.messages.search import Result
from fourgot_search.upstreams.cache import HISTORY_LENGTH, Cache, CacheWrite, EngineResults
from tests.harness import eventually_async

GOOD = EngineResults("ok", results=[Result("https://a.example/", "A", "x" * 10_000)])
MEGABYTE = 1024**2


def cache_of(bus, **settings):
    return Cache(bus, lambda: SearchSettings(**settings))


async def fill(cache, engine, entries, found=GOOD):
    for number in range(entries):
        await cache.share([CacheWrite(keys.cached(engine, f"{number:03}"), engine, found, 0.1)])


async def state(cache, engine, number):
    entry = (keys.cached(engine, f"{number:03}"), keys.suspension(engine), keys.suspension(engine))
    return (await cache.look_up([entry], 600))[0].state


async def test_one_engine_can_use_the_whole_budget_and_the_oldest_entries_go_first(bus):
    cache = cache_of(bus, cache_megabytes=1)
    await bus.redis.set("someone-elses", "kept")
    await fill(cache, "early", 1)
    await cache.put(keys.cached("oracle:x", "0"), b"x" * 10_000)
    await fill(cache, "busy", 120)

    stored = await bus.redis.mget(await bus.redis.keys(keys.cached("*", "*")))
    assert 0.9 * MEGABYTE < sum(map(len, stored)) <= MEGABYTE
    assert await cache.get(keys.cached("oracle:x", "0")) is None
    assert [await state(cache, *entry) for entry in (("early", 0), ("busy", 0), ("busy", 119))] == [
        "ours",
        "ours",
        "cached",
    ]
    assert await bus.redis.get("someone-elses") == b"kept"
    assert await bus.redis.llen(keys.history("busy")) == HISTORY_LENGTH


async def test_the_cache_gives_way_when_redis_runs_out_of_memory(bus):
    cache = cache_of(bus)
    await fill(cache, "e", 400)
    used = (await bus.redis.info("memory"))["used_memory"]
    await bus.redis.config_set("maxmemory", used - MEGABYTE)
    with pytest.raises(Exception, match="maxmemory"):
        await bus.redis.set("a-run", "x")
    assert await state(cache, "new", 0) == "ours"  # a search can go on meanwhile

    await cache.trim()
    await fill(cache, "more", 400)
    await bus.redis.set("a-run", "x" * 100_000)
    assert await state(cache, "more", 399) == "cached"


@pytest.mark.parametrize(
    ("settings", "found"),
    [({"cache_seconds": 0}, GOOD), ({"cache_megabytes": 0}, GOOD), ({}, EngineResults("timeout"))],
)
async def test_nothing_is_kept_of_a_failure_or_with_the_cache_off(bus, settings, found):
    cache = cache_of(bus, **settings)
    assert await state(cache, "e", 0) == "ours"
    await fill(cache, "e", 1, found)
    assert await state(cache, "e", 0) == "ours"


async def test_a_question_is_taken_over_when_its_worker_is_gone(bus, redis_server):
    cache = cache_of(bus)
    async with Bus(redis_server.url) as other:
        assert await state(cache_of(other), "e", 0) == "ours"
        assert await state(cache, "e", 0) == "in flight"

    async def is_ours():
        return await state(cache, "e", 0) == "ours"

    await eventually_async(is_ours)
