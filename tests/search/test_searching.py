"""Whole searches through two real workers."""

import asyncio
import gzip
import time
from functools import partial

import pytest
from aiohttp.web import json_response

from fourgot import keys
from fourgot.bus import Bus
from fourgot.messages.notices import notice
from fourgot.messages.operations import METRICS
from fourgot.messages.search import (
    CALCULATE,
    LIST_ENGINES,
    RESUME_ENGINE,
    SEARCH,
    Params,
    SearchRequest,
)
from fourgot.search.hooks import ABSENT
from tests.harness import Cluster, eventually_async, free_port, reference
from tests.harness.upstreams import QUERY, REPLAYS, json_engine, replay, upstream_path
from tests.search.worker import Gate, found, health, rest, search

PACE_SECONDS = 0.4
PLAIN = ("one", "two", "three", "four", "garbage", "limited", "forbidden", "broken", "bomb", "odd")


@pytest.fixture(scope="module")
def cluster(web):
    config = [
        # The deadlines are far off, so that what happens before them does not depend on speed.
        'search { timeout-seconds 40; soft-timeout-seconds 20; site "spam.example" "block"; }',
        replay(web),
        *(json_engine(name, f"{web.url}/{name}") for name in PLAIN),
        json_engine("absent", f"http://127.0.0.1:{free_port()}/"),
        json_engine("steady", f"{web.url}/steady", f"min-interval-seconds {PACE_SECONDS}", "burst 1"),
        json_engine("rare", f"{web.url}/rare", "min-interval-seconds 3600", "burst 2"),
        json_engine("shy", f"{web.url}/shy", "default false", 'category "it"'),
        json_engine("code", f"{web.url}/code", 'category "it"'),
    ]
    with Cluster(["search-worker"] * 2, "\n".join(config)) as started:
        yield started


@pytest.fixture
async def bus(cluster, web):
    cluster.redis.client.flushall()
    web.requests.clear()
    replay(web)
    for name in ("one", "two", "three", "four", "steady", "rare", "shy", "code"):
        web.serve(f"/{name}", found(f"{name}.example", "common.example"))
    async with Bus(cluster.redis.url) as connected:
        yield connected


async def test_the_four_big_engines_merge_into_one_list(bus):
    page = await search(bus, QUERY, *REPLAYS)
    assert page.outcomes == dict.fromkeys(REPLAYS, "ok")
    assert page.urls[0] == "https://rust-lang.org/"
    assert sorted(page.hits[0].engines) == sorted(REPLAYS)
    assert [url for url in page.urls if url.rstrip("/").endswith("/rust-lang.org")] == page.urls[:1]
    assert not [url for url in page.urls if any(f"{engine}.com" in url for engine in REPLAYS)]
    assert len(page.updates) == 1
    assert page.notices == [ABSENT]


async def test_the_rest_answer_while_engines_hang_send_garbage_and_are_blocked(bus, web):
    web.serve(
        upstream_path("duckduckgo"),
        reference("data/captures/duckduckgo/html_anomaly.html").read_bytes(),
        status=202,
    )
    web.serve(upstream_path("yahoo"), "<html><h1>A new design</h1></html>")
    web.serve("/garbage", b"\xff\x00{[")
    web.serve("/limited", "", status=429)
    web.serve("/forbidden", "", status=403)
    web.serve("/broken", "", status=500)
    web.serve("/bomb", gzip.compress(b" " * 50_000_000), headers={"Content-Encoding": "gzip"})
    web.serve("/two", found())
    expected = {
        "one": "ok", "two": "empty", "duckduckgo": "blocked", "yahoo": "unparsable", "garbage": "unparsable",
        "limited": "rate-limited", "forbidden": "blocked", "broken": "error", "bomb": "error",
        "absent": "error",
    }  # fmt: skip
    assert (await search(bus, "trouble", *expected)).outcomes == expected

    hanging = Gate(web, "/three", found("late.example"))
    page = await search(bus, "trouble", "three", "one", "garbage", "duckduckgo", timeout=1)
    assert page.urls == ["https://one.example/", "https://common.example/"]
    assert (page.outcomes["three"], page.outcomes["duckduckgo"]) == ("timeout", "suspended")
    assert page.reports["duckduckgo"].detail == notice("is-paused", reason=notice("asked-for-a-captcha"))

    # A visitor's short deadline is not held against the engine, and its late answer is kept.
    hanging.is_open = True
    assert (await search(bus, "trouble", "three")).urls == ["https://late.example/"]
    assert len(web.seen("/three")) == 1
    assert (await health(bus, "three")).success_rate == 1


async def test_results_go_out_when_half_the_engines_have_some_and_late_ones_are_appended(bus, web):
    second = Gate(web, "/two", found("two.example", "common.example"))
    late = Gate(web, "/three", found("common.example", "three.example"))
    request = SearchRequest("streamed", (), ("one", "two", "three"), streamed=True)
    async with bus.stream(SEARCH, request, timeout=60) as next_update:
        first = asyncio.create_task(next_update())
        await eventually_async(lambda: bus.redis.exists(keys.history("one")))
        assert not (await asyncio.wait([first], timeout=0.2))[0]
        second.is_open = True
        shown = await first
        late.is_open = True
        appended = await rest(next_update)
    assert [hit.result.title for hit in shown.hits] == ["common.example", "one.example", "two.example"]
    assert not shown.last
    assert appended.urls == ["https://three.example/"]


async def test_an_instant_answer_does_not_wait_for_engines(bus, web):
    gate = Gate(web, "/one", found("one.example"))
    others = (*REPLAYS, *PLAIN[1:], "absent", "steady", "rare")
    request = SearchRequest("6 * 7", without_engines=others, streamed=True)
    async with bus.stream(SEARCH, request, timeout=60) as next_update:
        assert "42" in (await next_update()).answers[0].text
        gate.is_open = True
        assert (await rest(next_update)).urls == ["https://one.example/"]
    assert "42" in await bus.call(CALCULATE, "6 * 7", timeout=30)


async def test_two_workers_keep_one_pace(bus, web):
    arrivals = []

    async def steady(_):
        arrivals.append(time.monotonic())
        return json_response(found("steady.example"))

    async def searches_by_each_worker():
        counted = await bus.call_each(METRICS, None, timeout=30)
        line = b'fourgot_engine_requests_total{engine="steady"'
        return [line in metrics for metrics in counted.values()]

    web.handle("/steady", steady)
    started = time.monotonic()
    searches = []
    for number in range(6):
        searches.append(asyncio.create_task(search(bus, f"paced {number}", "steady")))
        await asyncio.sleep(0.03)
    assert [page.outcomes for page in await asyncio.gather(*searches)] == [{"steady": "ok"}] * 6
    assert all(at - started >= turn * PACE_SECONDS - 0.01 for turn, at in enumerate(arrivals))
    await eventually_async(lambda: len(bus.roster.alive("search-worker")) == 2)
    assert await searches_by_each_worker() == [True, True]


async def test_an_engine_whose_turn_is_too_far_off_is_reported_as_paced(bus, web):
    pages = [await search(bus, f"burst {number}", "rare", "one") for number in range(3)]
    assert [page.outcomes["rare"] for page in pages] == ["ok", "ok", "paced"]
    assert pages[2].urls == ["https://one.example/", "https://common.example/"]
    assert (await search(bus, "burst 0", "rare")).outcomes == {"rare": "ok"}  # the cache needs no turn
    assert len(web.seen("/rare")) == 2


@pytest.mark.parametrize(("body", "outcome"), [(found("one.example"), "ok"), ({}, "unparsable")])
async def test_identical_searches_in_flight_share_one_request(bus, web, body, outcome):
    gate = Gate(web, "/one", body)

    async def look_ups():
        return (await bus.redis.info("commandstats"))["cmdstat_mget"]["calls"]

    await search(bus, "before", "two")
    before = await look_ups()
    searches = []
    for _ in range(8):
        searches.append(asyncio.create_task(search(bus, "together", "one")))
        await asyncio.sleep(0.02)

    async def all_are_waiting():
        # The seven that wait look twice.
        return await look_ups() - before >= 1 + 2 * 7

    await eventually_async(all_are_waiting)
    gate.is_open = True
    assert [page.outcomes for page in await asyncio.gather(*searches)] == [{"one": outcome}] * 8
    assert len(web.seen("/one")) == 1


async def test_the_cache_is_keyed_on_what_changes_an_answer(bus, web):
    variants = [Params(), Params(page=2), Params(language="de"), Params(language="de-AT")]
    variants += [Params(time_range="week"), Params(safesearch=2)]
    for params in variants * 2:
        await search(bus, QUERY, "yahoo", "one", params=params)
    assert len(web.seen(upstream_path("yahoo"))) == len(variants)
    assert len(web.seen("/one")) == 1  # it has none of these filters


async def test_every_key_expires_and_none_of_them_nor_the_log_holds_the_query(bus, web, cluster):
    web.serve("/forbidden", "", status=403)
    await search(bus, "privatewords", "one", "rare", "forbidden", "absent")
    names = [name for name in await bus.redis.keys() if name.startswith(b"4got:")]
    assert len(names) > 5
    assert -1 not in [await bus.redis.ttl(name) for name in names]
    assert b"privatewords" not in b"".join(names)
    assert "suspended an engine" in cluster.log
    assert "privatewords" not in cluster.log


async def test_retry_after_is_obeyed_and_the_engine_recovers_by_itself(bus, web):
    web.serve("/limited", "", status=429, headers={"Retry-After": "1"})
    asked = time.monotonic()
    assert (await search(bus, "first", "limited")).outcomes == {"limited": "rate-limited"}
    web.serve("/limited", found("back.example"))

    async def is_back():
        return (await search(bus, "second", "limited")).urls

    await eventually_async(is_back)
    assert time.monotonic() - asked >= 1
    state = await health(bus, "limited")
    assert (state.requests, state.success_rate, state.last_outcome) == (2, 0.5, "ok")
    assert state.last_error == notice("asked-us-to-slow-down", status=429)


async def test_an_operator_can_resume_a_suspended_engine(bus, web):
    web.serve("/forbidden", "", status=403)
    await search(bus, "first", "forbidden")
    web.serve("/forbidden", found("back.example"))
    assert (await search(bus, "second", "forbidden")).outcomes == {"forbidden": "suspended"}
    assert (await health(bus, "forbidden")).suspended_seconds > 200
    await bus.call(RESUME_ENGINE, "forbidden", timeout=30)
    assert (await health(bus, "forbidden")).resumed
    assert (await search(bus, "second", "forbidden")).urls == ["https://back.example/"]
    assert not (await health(bus, "forbidden")).resumed


async def test_queries_that_an_engine_refuses_do_not_suspend_it(bus, web):
    web.serve("/odd", "", status=414)
    for number in range(5):
        assert (await search(bus, f"long {number}", "odd")).outcomes == {"odd": "error"}


async def test_bings_answer_to_another_query_is_discarded(bus, web):
    web.serve("/one", found("bread.example", content="A sourdough starter recipe"))
    page = await search(bus, "sourdough starter recipe", "bing", "one", streamed=True)
    assert page.outcomes == {"bing": "unrelated", "one": "ok"}
    assert page.urls == ["https://bread.example/"]


async def test_bings_answer_to_a_translated_query_is_kept(bus):
    page = await search(bus, "Rost Systemsprache", "bing", "duckduckgo", streamed=True)
    assert page.outcomes == {"bing": "ok", "duckduckgo": "ok"}


async def test_operators_are_enforced_whatever_the_engines_did(bus):
    page = await search(bus, f"{QUERY} site:rust-lang.org -book", *REPLAYS)
    assert "https://rust-lang.org/" in page.urls
    assert all("rust-lang.org/" in url and "/book" not in url for url in page.urls)
    (book,) = (await search(bus, f"{QUERY} filetype:pdf", "brave")).urls
    assert book.endswith("/rust_book.pdf")
    nothing = await search(bus, f"{QUERY} filetype:epub", "brave")
    assert nothing.urls == []
    assert nothing.updates[-1].filtered > 0


async def test_site_rules_of_the_operator_and_the_visitor_apply(bus, web):
    web.serve("/one", found("www.spam.example", "a.example", "b.example", "c.example"))
    rules = {"spam.example": "pin", "a.example": "block", "c.example": "pin"}
    page = await search(bus, "rules", "one", site_rules=rules)
    assert page.urls == ["https://c.example/", "https://b.example/"]
    assert page.updates[0].blocked == 1


async def test_a_filter_that_an_engine_lacks_is_said(bus):
    week = Params(time_range="week")
    mixed = await search(bus, QUERY, "brave", "one", params=week)
    assert mixed.outcomes == {"brave": "ok", "one": "unsupported"}
    assert mixed.reports["one"].detail == notice("has-no-such-date-filter")
    alone = await search(bus, QUERY, "one", params=week)
    assert alone.urls
    unfiltered = partial(notice, "results-are-unfiltered")
    assert alone.notices[0] == unfiltered(engines="one", lack=notice("has-no-such-date-filter"))
    german = await search(bus, QUERY, "one", "two", params=Params(language="de"))
    assert german.notices[0] == unfiltered(engines="one, two", lack=notice("has-no-language-filter"))


async def test_a_category_asks_its_default_engines_and_any_that_are_named(bus):
    assert set((await search(bus, "choice", categories=("it",))).outcomes) == {"code"}
    assert set((await search(bus, "choice", "shy", categories=("it",))).outcomes) == {"code", "shy"}
    assert (await search(bus, "choice", categories=("news",))).notices[0].code == "no-engine-is-on"
    listed = {info.id: info for info in await bus.call(LIST_ENGINES, None, timeout=30)}
    assert (listed["duckduckgo"].shortcut, listed["shy"].default) == ("ddg", False)
    assert "wikipedia" not in listed


async def test_duckduckgos_second_page_is_asked_for_with_the_first_pages_token(bus, web):
    await search(bus, QUERY, "duckduckgo", params=Params(page=2))
    first, second = web.seen(upstream_path("duckduckgo"))
    assert (first.method, second.method) == ("GET", "POST")
    assert {"s=10", "dc=11", "q=rust+programming"} < set(second.body.decode().split("&"))
    assert b"vqd=4-" in second.body
