import pytest

from fourgot.config import Config
from fourgot.config.engines import EngineSettings
from fourgot.config.search import SearchSettings
from fourgot.messages.search import SuggestRequest
from fourgot_search.suggestions import Suggestions
from fourgot_search.upstreams.client import Client
from fourgot_search.upstreams.pacing import Upstreams
from tests.harness import reference
from tests.search.worker import network_of


@pytest.fixture
async def suggestions(web, bus):
    web.requests.clear()
    web.serve("/ac/", ["ru", ["rust", "ruby"]])

    def make(**search):
        engines = dict.fromkeys(("duckduckgo", "wikipedia"), EngineSettings(base_url=web.url))
        config = Config(search=SearchSettings(**search), engine=engines)
        return Suggestions(config, Upstreams(network_of(config, bus, client), config))

    async with Client(Config()) as client:
        yield make


async def test_duckduckgo_is_the_default(suggestions, web):
    assert await suggestions().suggest(SuggestRequest("ru & é", "de")) == ["rust", "ruby"]
    assert web.requests[0].query == {"q": "ru & é", "type": "list", "kl": "de-de"}


async def test_wikipedia_can_be_chosen(suggestions, web):
    web.serve("/w/api.php", reference("data/captures/wikipedia/opensearch.json").read_bytes())
    found = await suggestions(autocomplete="wikipedia", default_engines=False).suggest(SuggestRequest("rust"))
    assert found == ["Rust (programming language)", "Ruby (programming language)", "Robust programming"]


@pytest.mark.parametrize(
    ("settings", "prefix"),
    [({"autocomplete": "off"}, "ru"), ({"default_engines": False}, "ru"), ({}, "  "), ({}, "r" * 201)],
    ids=["off", "no default engines", "blank", "too long"],
)
async def test_nothing_is_sent(suggestions, web, settings, prefix):
    assert await suggestions(**settings).suggest(SuggestRequest(prefix)) == []
    assert web.requests == []


@pytest.mark.parametrize(
    "reply", ["<html>", "5", "[]", '["ru", "rust"]', '{"a": 1}', '"text"', "[" * 99_999], ids=len
)
async def test_garbage_is_no_suggestions(suggestions, web, reply):
    web.serve("/ac/", reply)
    assert await suggestions().suggest(SuggestRequest("ru")) == []


async def test_a_bad_suggestion_costs_only_itself(suggestions, web):
    web.serve("/ac/", ["r", [None, "a\x1b[2J", "x" * 500, "", "rust", "rust", *map(str, range(30))]])
    assert await suggestions().suggest(SuggestRequest("r")) == ["rust", *map(str, range(9))]


async def test_a_refusal_stops_the_asking(suggestions, web):
    web.serve("/ac/", "", status=429)
    asking = suggestions()
    assert [await asking.suggest(SuggestRequest(prefix)) for prefix in ("r", "ru")] == [[], []]
    assert len(web.requests) == 1
