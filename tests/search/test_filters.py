"""Which engines a search reaches, and what is kept of their results."""

import codecs
import json
from datetime import date

import pytest
from aiohttp.web import json_response

from fourgot.config import Config
from fourgot.messages.search import ALL_ENGINES, Params
from fourgot.search.text_commands import may_become_command, read_command
from fourgot_search.engines import Response
from fourgot_search.ranking.operators import Operators
from tests.harness import Cluster
from tests.harness.upstreams import json_engine
from tests.search.worker import catalogue_of, found, search

DATES = ("2026-03-01", "2026-02-28T23:00:00-05:00", "2026", "2025-12-31", "2026-04-01", "")


@pytest.fixture(scope="module")
def worker(web):
    async def dated(_):
        results = [
            {"url": f"https://d.example/{at}", "title": "a", "day": day} for at, day in enumerate(DATES)
        ]
        return json_response({"results": results})

    web.handle("/dated", dated)
    web.serve("/open", found("both.example", "open.example", content="public words"))
    web.serve("/home", found("both.example", "home.example", content="a longer text, which holds a secret"))
    config = "".join(
        [
            "search { default-engines false; timeout-seconds 30; }\n",
            json_engine("open", f"{web.url}/open"),
            json_engine("filtered", f"{web.url}/open").replace("{query}", "{query}&safe={safesearch}"),
            json_engine("papers", f"{web.url}/open", "family-friendly true"),
            json_engine("home", f"{web.url}/home", 'require "user"'),
            json_engine("paid", f"{web.url}/home", 'require "user"', "private false"),
            json_engine("anyones", f"{web.url}/home", 'require "anyone"'),
            json_engine("dated", f"{web.url}/dated", 'published "day"'),
            'engine "a_plugin_that_was_deleted" { weight 2; }\n',
        ]
    )
    with Cluster(["search-worker"], config) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def redis_server(worker):
    return worker.redis


async def test_strict_safe_search_leaves_out_engines_that_could_show_anything(bus):
    page = await search(bus, "strict", "open", "filtered", "papers", params=Params(safesearch=2))
    assert page.outcomes == {"open": "unsupported", "filtered": "ok", "papers": "ok"}
    assert (await search(bus, "strict", "open", params=Params(safesearch=2))).hits == []


async def test_a_hit_is_private_unless_declared_otherwise_or_known_to_the_web(bus):
    page = await search(bus, "private", "open", "home", tier="user")
    assert {hit.result.url for hit in page.hits if hit.private} == {"https://home.example/"}
    assert not any("secret" in hit.result.snippet for hit in page.hits if not hit.private)
    page = await search(bus, "private", "paid", "anyones", tier="user")
    assert [hit.private for hit in page.hits] == [False, False]


@pytest.mark.parametrize(
    "query", ["sha256 hunter2", "base64 decode aHVudGVyMg==", "md5 of the string hunter2"]
)
async def test_a_text_to_hash_or_encode_reaches_no_engine_unless_the_visitor_says_so(bus, web, query):
    web.requests.clear()
    page = await search(bus, query, "open")
    assert (page.hits, web.requests) == ([], [])
    assert (await search(bus, query, "open", web=True)).hits


def test_a_question_about_hashes_is_no_command_but_may_become_one():
    assert not any(map(read_command, ["md5 collision attack", "sha256 go", "sha256", "base64url", "shared"]))
    assert may_become_command("sha256 go") and not may_become_command("shared libraries")


async def test_a_range_of_dates_is_held_against_results_where_an_engine_cannot_take_it(bus):
    page = await search(bus, "dates", "dated", "open", params=Params(since="2026-01-01", until="2026-03-01"))
    assert [hit.result.published for hit in page.hits] == list(DATES[:3])
    assert page.outcomes["open"] == "unsupported"


async def test_newest_first_compares_times_across_zones_and_keeps_scores_in_order(bus):
    page = await search(bus, "newest", "dated", params=Params(newest=True), streamed=True)
    assert [DATES.index(hit.result.published) for hit in page.hits] == [4, 1, 0, 2, 3, 5]
    assert [hit.score for hit in page.hits] == sorted((hit.score for hit in page.hits), reverse=True)


async def test_engines_that_are_off_are_listed_with_what_they_lack(bus):
    known = {engine.id: engine for engine in await bus.call(ALL_ENGINES, None, timeout=30)}
    assert (known["open"].on, known["kagi"].on, known["kagi"].lacks) == (True, False, ("api-key",))


@pytest.mark.parametrize(
    ("engine", "sent"),
    [
        ("duckduckgo", "2026-01-01..2026-03-01"),
        ("bing", "ez5_20454_20513"),
        ("brave", "2026-01-01to2026-03-01"),
        ("google_news", "after:2026-01-01 before:2026-03-01"),
        ("arxiv", "[202601010000 TO 202603012359]"),
        ("crossref", "from-pub-date:2026-01-01,until-pub-date:2026-03-01"),
        ("stackexchange", "1772409599"),
        ("bing_images", " filterui:imagesize-large filterui:aspect-wide filterui:color2-FGcls_RED"),
        ("openverse", "'aspect_ratio': 'wide'"),
    ],
)
def test_dates_and_picture_filters_are_sent_in_each_engines_words(engine, sent):
    entry = catalogue_of(Config())[engine]
    params = Params(since="2026-01-01", until="2026-03-01", size="large", shape="wide", colour="red")
    query = entry.query(Operators("tides"), params)
    assert query.dates in (None, (date(2026, 1, 1), date(2026, 3, 1)))
    assert sent in str(entry.spec.traits.request(query).params)


@pytest.mark.parametrize(
    ("encoded", "charset"),
    [
        (lambda text: codecs.BOM_UTF8 + text.encode(), "utf-8"),
        (lambda text: codecs.BOM_UTF8 + text.encode(), "latin1"),
        (lambda text: text.encode("utf-16"), None),
        (str.encode, "utf8mb4"),
        (str.encode, None),
        (lambda text: text.encode("latin-1"), "ISO-8859-1"),
    ],
)
def test_json_is_read_whatever_its_mark_or_charset(encoded, charset):
    reply = {"title": "café"}
    assert Response(encoded(json.dumps(reply, ensure_ascii=False)), charset=charset).json == reply
