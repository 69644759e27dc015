"""The cache's byte cap and the back-off rules, in a real Redis."""

import pytest

from fourgot import keys
from fourgot.bus import Bus
from fourgot.config.search import SearchSettings
from fourgot.messages.search import Result
from fourgot_search.cache import Answer, Cache, Key, Settlement
from fourgot_search.exchange import UpstreamError
from fourgot_search.health import HISTORY_LENGTH, Health
from tests.harness import eventually_async

GOOD = Answer("ok", results=[Result("https://a.example/", "A", "x" * 10_000)])
ONE_MEGABYTE = SearchSettings(cache_megabytes=1, timeout_seconds=600)


async def states(cache, *questions):
    return [found.state for found in await cache.look_up(questions)]


async def test_a_full_cache_evicts_its_own_oldest_entries_and_nothing_else(bus):
    cache = Cache(bus, ONE_MEGABYTE, engines=10)
    await bus.redis.set("someone-elses", "kept")
    await cache.settle([Settlement(Key("quiet", "0"), GOOD, 0.1)])
    for number in range(HISTORY_LENGTH + 20):
        await cache.settle([Settlement(Key("busy", str(number)), GOOD, 0.1)])

    stored = await bus.redis.mget(await bus.redis.keys(keys.engine_answer("busy", "*")))
    assert 0.8 * 1024**2 / 10 < sum(map(len, stored)) <= 1024**2 / 10
    assert await states(cache, Key("busy", "0"), Key("busy", "119"), Key("quiet", "0")) == [
        "ours",
        "cached",
        "cached",
    ]
    assert await bus.redis.get("someone-elses") == b"kept"
    assert (await Health(bus, ["busy"]).report(None))[0].requests == HISTORY_LENGTH


@pytest.mark.parametrize(
    ("settings", "answer"),
    [
        (SearchSettings(cache_seconds=0), GOOD),
        (SearchSettings(cache_megabytes=0), GOOD),
        (ONE_MEGABYTE, Answer("timeout")),
    ],
)
async def test_nothing_is_kept_of_a_failure_or_with_the_cache_off(bus, settings, answer):
    cache = Cache(bus, settings, engines=1)
    await cache.settle([Settlement(Key("e", "0"), answer, 0.1)])
    assert await states(cache, Key("e", "0")) == ["ours"]


async def test_a_question_is_taken_over_when_its_worker_is_gone(bus, redis_server):
    cache, key = Cache(bus, ONE_MEGABYTE, engines=1), Key("e", "0")
    async with Bus(redis_server.url) as other:
        assert await states(Cache(other, ONE_MEGABYTE, engines=1), key) == ["ours"]
        assert await states(cache, key) == ["in flight"]

    async def is_ours():
        return await states(cache, key) == ["ours"]

    await eventually_async(is_ours)


async def suspensions(bus, failure, times):
    """How long each failure suspends the engine, if the suspension before it has run out."""
    health, lengths = Health(bus, ["e"]), []
    for _ in range(times):
        await health.strike("e", failure)
        lengths.append((await health.report(None))[0].suspended_seconds)
        await bus.redis.delete(keys.engine_state("e", "suspended"))
    return lengths


@pytest.mark.parametrize(
    ("failure", "expected"),
    [
        (UpstreamError("blocked", ""), [300, 600, 1200]),
        (UpstreamError("rate-limited", ""), [60, 120, 240]),
        (UpstreamError("rate-limited", "", retry_after=900), [900, 900]),
        (UpstreamError("rate-limited", "", retry_after=float("inf")), [86400]),
        (UpstreamError("unparsable", ""), [0, 0, 60, 120]),
        (UpstreamError("timeout", ""), [0, 0, 10, 20, 40, 80, 160, 300, 300]),
    ],
)
async def test_back_off_depends_on_the_kind_of_failure(bus, failure, expected):
    assert await suspensions(bus, failure, len(expected)) == pytest.approx(expected, abs=4)


async def test_a_success_starts_the_count_again(bus):
    await suspensions(bus, UpstreamError("timeout", ""), 2)
    await Cache(bus, ONE_MEGABYTE, engines=1).settle([Settlement(Key("e", "0"), GOOD, 0.1)])
    assert await suspensions(bus, UpstreamError("timeout", ""), 2) == [0, 0]


async def test_requests_that_meet_one_block_together_count_once(bus):
    health = Health(bus, ["e"])
    for _ in range(5):
        await health.strike("e", UpstreamError("blocked", ""))
    assert 200 < (await health.report(None))[0].suspended_seconds <= 300
