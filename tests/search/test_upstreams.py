"""Pacing, back-off and what engines, oracles and suggestions share, in a real Redis."""

import asyncio
from dataclasses import replace

import pytest

from fourgot.config import Config
from fourgot.config.engines import EngineSettings
from fourgot.config.oracles import OracleSettings
from fourgot.config.search import SearchSettings
from fourgot.config.values import Secret
from fourgot.messages.search import SearchRequest, SuggestRequest
from fourgot_search.engines import UpstreamError
from fourgot_search.suggestions import Suggestions
from fourgot_search.upstreams.cache import CacheWrite, EngineResults
from fourgot_search.upstreams.client import Client
from fourgot_search.upstreams.health import engine_health, resume
from fourgot_search.upstreams.pacing import TOO_SLOW, Pace, PacedClient, Upstreams
from tests.harness import free_port
from tests.search.worker import catalogue_of, network_of, oracles_of


@pytest.fixture
def upstream(bus):
    return PacedClient(network_of(Config(), bus), "shared", "e", Pace(), timeout=30)


async def suspended_for(upstream):
    return (await engine_health(upstream.network.bus, [upstream]))[0].suspended_seconds


async def suspensions(upstream, failure, times):
    """How long each failure suspends it, if the suspension before it has run out."""
    lengths = []
    for _ in range(times):
        await upstream.strike(failure)
        lengths.append(await suspended_for(upstream))
        await upstream.network.bus.redis.delete(*upstream.suspension_keys)
    return lengths


async def gets_turn(upstream, client=""):
    try:
        await replace(upstream, client=client).take_turn()
    except UpstreamError:
        return False
    return True


async def test_back_off_depends_on_the_kind_of_failure(upstream):
    for failure, expected in [
        (UpstreamError("blocked", TOO_SLOW), [300, 600, 1200]),
        (UpstreamError("rate-limited", TOO_SLOW), [60, 120, 240]),
        (UpstreamError("rate-limited", TOO_SLOW, retry_after=900), [900, 900]),
        (UpstreamError("rate-limited", TOO_SLOW, retry_after=float("inf")), [86400]),
        (UpstreamError("unparsable", TOO_SLOW), [0, 0, 60, 120]),
        (UpstreamError("timeout", TOO_SLOW), [0, 0, 10, 20, 40, 80, 160, 300, 300]),
    ]:
        assert await suspensions(upstream, failure, len(expected)) == pytest.approx(expected, abs=4)
        await resume(upstream)


async def test_a_success_starts_the_count_again(upstream):
    await suspensions(upstream, UpstreamError("timeout", TOO_SLOW), 2)
    await upstream.network.cache.share([CacheWrite("key", "e", EngineResults("empty"), 0.1)])
    assert await suspensions(upstream, UpstreamError("timeout", TOO_SLOW), 2) == [0, 0]


async def test_requests_that_meet_one_block_together_count_once(upstream):
    for _ in range(5):
        await upstream.strike(UpstreamError("blocked", TOO_SLOW))
    assert 200 < await suspended_for(upstream) <= 300


async def test_a_refusal_suspends_all_who_share_an_upstream_and_a_broken_parser_only_its_engine(upstream):
    sibling = replace(upstream, user="sibling")
    for _ in range(3):
        await upstream.strike(UpstreamError("unparsable", TOO_SLOW))
    assert (await suspended_for(upstream) > 0, await suspended_for(sibling)) == (True, 0)
    await upstream.strike(UpstreamError("rate-limited", TOO_SLOW))
    assert await suspended_for(sibling) > 0


@pytest.mark.parametrize("burst", [1, 3])
async def test_a_client_that_never_stops_asking_leaves_turns_for_others(upstream, burst):
    paced = replace(upstream, pace=Pace(0.2, burst))
    assert [await gets_turn(paced, "greedy") for _ in range(burst)] == [True] * burst
    for _ in range(10):
        await gets_turn(paced, "greedy")
    # A turn comes free and goes to whoever else asks, though the greedy client always asks first.
    while not (await gets_turn(paced, "greedy") or (served := await gets_turn(paced))):
        await asyncio.sleep(0.01)
    assert served
    while not await gets_turn(paced, "greedy"):  # it does still get the spare ones
        await asyncio.sleep(0.01)


async def test_wikimedias_engines_oracle_and_suggestions_share_one_pace_and_proxy(bus, web):
    absent = f"http://127.0.0.1:{free_port()}"  # so only a request through the proxy arrives
    config = Config(
        search=SearchSettings(default_engines=False, autocomplete="wikipedia", timeout_seconds=30),
        engine={
            "wikipedia": EngineSettings(base_url=absent, proxy=Secret(web.url), min_interval_seconds=600),
            "commons": EngineSettings(base_url=absent),
        },
        oracle={"wikipedia": OracleSettings(base_url=absent)},
    )
    web.serve("/w/api.php", ["tide", ["Tides"], [], []])
    async with Client(config) as client:
        suggestions = Suggestions(config, Upstreams(network_of(config, bus, client), config))
        typed = [await suggestions.suggest(SuggestRequest("tide")) for _ in range(4)]
        assert typed == [["Tides"], ["Tides"], [], []]  # they leave most of the burst to searches
        assert [
            answer async for answer in oracles_of(config, bus, client).consult(SearchRequest("tide"))
        ] == []
        assert len(web.seen("/w/api.php")) == 3
    engines = catalogue_of(config, bus)
    turns = [await gets_turn(engines[name].upstream) for name in ("commons", "wikipedia", "commons")]
    assert turns == [True, True, False]


def test_a_mirror_keeps_its_pace_to_itself():
    mirror = EngineSettings(base_url="http://127.0.0.1:1", min_interval_seconds=0)
    engines = catalogue_of(Config(engine={"wikipedia": mirror}))
    assert (engines["wikipedia"].upstream.pace.interval, engines["commons"].upstream.pace.interval) == (0, 12)
    assert engines["wikipedia"].upstream.name != engines["commons"].upstream.name
