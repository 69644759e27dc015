"""Oracles, suggestions and a search of each category, through a running worker."""

import pytest

from fourgot.bus import Bus
from fourgot.messages.search import CALCULATE, SEARCH, SUGGEST, SearchRequest, SuggestRequest
from tests.harness import Cluster, reference
from tests.search.captures import CAPTURES, ENGINES, capture
from tests.search.samples import TOKEN_PAGE
from tests.search.worker import Gate, found, rest, search

SPECIAL = [
    name for name in CAPTURES if ENGINES[name].category in ("images", "videos", "news", "science", "it")
]


@pytest.fixture(scope="module")
def cluster(web):
    for name in SPECIAL:
        web.serve(f"/{name}/*", capture(CAPTURES[name]).body)
        if name.startswith("duckduckgo"):
            web.serve(f"/{name}/", TOKEN_PAGE)
    web.serve("/pubmed/entrez/eutils/esearch.fcgi", capture("pubmed/esearch.json").body)
    web.serve("/ecb/*", reference("data/captures/ecb/eurofxref-daily.xml").read_bytes())
    web.serve("/ddg/ac/", ["ru", ["rust"]])
    engines = "\n".join(f'engine "{name}" {{ base-url "{web.url}/{name}"; }}' for name in SPECIAL)
    config = f"""
        search {{ default-engines false; timeout-seconds 30; autocomplete "duckduckgo"; }}
        oracle "currency" {{ base-url "{web.url}/ecb"; }}
        engine "duckduckgo" {{ enabled false; base-url "{web.url}/ddg"; }}
        engine "web" {{
            type "json"; url "{web.url}/web?q={{query}}"; results "results"; link "url"; title "title";
        }}
        {engines}
    """
    with Cluster(["search-worker"], config) as running:
        yield running


@pytest.fixture
async def bus(cluster):
    async with Bus(cluster.redis.url) as connected:
        yield connected


@pytest.mark.parametrize(
    ("category", "field"),
    [
        ("images", "image"),
        ("videos", "thumbnail"),
        ("news", "published"),
        ("science", "published"),
        ("it", "snippet"),
    ],
)
async def test_a_search_of_a_category(bus, category, field):
    page = await search(bus, "rust programming", categories=(category,))
    assert page.outcomes == {name: "ok" for name in SPECIAL if ENGINES[name].category == category}
    assert {engine for hit in page.hits for engine in hit.engines} == page.outcomes.keys()
    assert all(hit.category == category and getattr(hit.result, field) for hit in page.hits)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("15% of 80", "15% of 80 = 12"),
        ("5 ft in cm", "5 ft = 152.4 cm"),
        ("100 usd to eur", "100 USD = 91.14 EUR"),
    ],
)
async def test_an_answer_comes_before_any_engine_has_answered(bus, web, query, text):
    gate = Gate(web, "/web", found("a.example"))
    async with bus.stream(SEARCH, SearchRequest(query, streamed=True), timeout=60) as next_update:
        assert [answer.text for answer in (await next_update()).answers] == [text]
        gate.is_open = True
        assert (await rest(next_update)).urls == ["https://a.example/"]


async def test_the_calculator_tool_and_suggestions(bus):
    assert await bus.call(CALCULATE, "2^10", timeout=30) == "1024"
    assert await bus.call(CALCULATE, "9**9**9", timeout=30) == "error: the numbers get too large"
    assert await bus.call(SUGGEST, SuggestRequest("ru"), timeout=30) == ["rust"]
