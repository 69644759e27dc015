"""Short deadlines and plugins, through a real worker and a real plugin runner."""

import pytest

from fourgot.bus import Bus
from fourgot.messages.search import SEARCH, SearchRequest
from tests.harness import Cluster, eventually_async
from tests.harness.upstreams import json_engine
from tests.search.worker import Gate, found, health, rest, search

PLUGIN = """
function on_search(query) return (query:gsub("colour", "color -site:grey.example")) end
function on_result(result)
    if result.url:find("ads.example", 1, true) then return nil end
    result.url = result.url:gsub("mirror%.example", "quick.example")
    return result
end
"""


@pytest.fixture(scope="module")
def cluster(web):
    config = [
        "search { timeout-seconds 2.5; soft-timeout-seconds 0.1; }\nplugins { wait-seconds 20; }\n",
        *(json_engine(name, f"{web.url}/{name}") for name in ("quick", "slow", "slower", "mirror")),
        json_engine("paced", f"{web.url}/quick", "min-interval-seconds 2", "burst 1"),
    ]
    web.serve("/quick", found("quick.example", "ads.example", "grey.example"))
    web.serve("/mirror", found("mirror.example"))
    with Cluster(
        ["search-worker", "plugin-runner"], "".join(config), {"plugins/test.lua": PLUGIN}
    ) as started:
        yield started


@pytest.fixture
async def bus(cluster):
    async with Bus(cluster.redis.url) as connected:
        yield connected


async def test_plugins_rewrite_the_query_and_filter_each_batch_before_the_merge(bus, web):
    for _ in range(2):  # the cache holds what the engine said, so they run on that too
        page = await search(bus, "colour", "quick", "mirror")
        assert [(hit.result.url, sorted(hit.engines)) for hit in page.hits] == [
            ("https://quick.example/", ["mirror", "quick"])
        ]
        assert page.notices == []
    assert [request.query["q"] for request in web.seen("/mirror")] == ["color -site:grey.example"]


async def test_the_soft_deadline_sends_what_there_is_and_the_deadline_ends_the_search(bus, web):
    slow = Gate(web, "/slow", found("slow.example"))
    Gate(web, "/slower", found("never.example"))
    request = SearchRequest("deadlines", (), ("quick", "slow", "slower"), streamed=True)
    async with bus.stream(SEARCH, request, timeout=60) as next_update:
        first = await next_update()
        slow.is_open = True
        later = await rest(next_update)
    assert [report.engine for report in first.reports] == ["quick"]
    assert later.urls == ["https://slow.example/"]
    assert later.outcomes == {"slow": "ok", "slower": "timeout"}

    async def is_recorded():
        return (await health(bus, "slower")).last_outcome == "timeout"

    await eventually_async(is_recorded)


async def test_a_page_waits_for_a_turn_until_the_soft_deadline_and_json_until_the_deadline(bus):
    assert (await search(bus, "first", "paced", streamed=True)).outcomes == {"paced": "ok"}
    assert (await search(bus, "second", "paced", streamed=True)).outcomes == {"paced": "paced"}
    assert (await search(bus, "third", "paced")).outcomes == {"paced": "ok"}
