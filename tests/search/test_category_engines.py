"""The engines of images, videos, news, science and it: what they read, and what they ask for."""

import json
from base64 import b64decode
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourgot.messages.search import Result
from fourgot_search.engines import NoResults, Query, Response
from fourgot_search.exchange import UpstreamError
from tests.harness.support import ROOT
from tests.search.captures import ENGINES, INDEX, capture, parse

CAPTURES = {
    "bing_images": "bing_images/results.html",
    "duckduckgo_images": "duckduckgo_images/results.json",
    "commons": "commons/results.json",
    "openverse": "openverse/results.json",
    "bing_videos": "bing_videos/results.html",
    "duckduckgo_videos": "duckduckgo_videos/results.json",
    "youtube": "youtube/innertube_results.json",
    "sepiasearch": "sepiasearch/results.json",
    "bing_news": "bing_news/results_rss.xml",
    "duckduckgo_news": "duckduckgo_news/results.json",
    "google_news": "google_news/results.xml",
    "arxiv": "arxiv/results.xml",
    "crossref": "crossref/results.json",
    "openalex": "openalex/results.json",
    "pubmed": "pubmed/efetch.xml",
    "semantic_scholar": "semantic_scholar/results.json",
    "github": "github/results.json",
    "stackexchange": "stackexchange/results.json",
    "mdn": "mdn/results.json",
}
SPECIAL = [name for name, engine in ENGINES.items() if engine.category != "general"]
# A part of each field of the first result.
FIRST = {
    "bing_images": {"image": "media.licdn.com", "thumbnail": "ts3.mm.bing.net", "width": 700, "height": 444},
    "duckduckgo_images": {"image": "rust-social-wide.jpg", "thumbnail": "tse4.mm.bing.net", "width": 2048},
    "commons": {"thumbnail": "thumb.wikimedia.org", "snippet": "Public domain", "authors": "Civil War"},
    "openverse": {
        "image": "staticflickr.com",
        "snippet": "CC BY-SA 2.0",
        "authors": "brdonovan",
        "height": 683,
    },
    "bing_videos": {
        "duration": 14500,
        "published": "2024-04-29",
        "authors": "Harkirat",
        "thumbnail": "OVP.-Svu",
    },
    "duckduckgo_videos": {"duration": 50350, "published": "2023-06-08", "embed": "/embed/BpPEoZW5IiY"},
    "youtube": {"duration": 2840, "authors": "Blind Test & Chill", "snippet": "ce Blind Test Tout Genre"},
    "sepiasearch": {"duration": 42, "published": "2021-08-09", "authors": "KDE", "embed": "/videos/embed/"},
    "bing_news": {
        "published": "2026-11-16T03:13:00+00:00",
        "source": "on MSN",
        "thumbnail": "https://www.bing",
    },
    "duckduckgo_news": {
        "published": "2026-07-10T",
        "source": "TechRepublic",
        "snippet": "puts Rust in the top",
    },
    "google_news": {"published": "2026-11-16T14:00:00+00:00", "source": "The Atlantic"},
    "arxiv": {
        "published": "2022-02-24",
        "authors": "Arnaud Gotlieb",
        "pdf": "/pdf/2202.12139",
        "doi": "10.1109",
    },
    "crossref": {
        "published": "2022-07",
        "source": "Ecology",
        "doi": "10.1093/",
        "snippet": "Communication is",
    },
    "openalex": {"published": "2021-04-01", "source": "Neurocomputing", "authors": "Zhaoyang Niu"},
    "pubmed": {"published": "2026", "doi": "10.1162/IMAG.a.1176", "pdf": "PMC13010356", "source": "Imaging"},
    "semantic_scholar": {"published": "2021", "source": "Neurocomputing", "authors": "G. Zhong"},
    "github": {"snippet": "Mac™. · Python · ★ 3,036", "published": "2014-01-27"},
    "stackexchange": {"snippet": "51 answers, one accepted · python, iterator", "published": "2008-10-23"},
    "mdn": {"snippet": "The Fetch API provides"},
}
TOKEN_PAGE = Response(b'<script>load("/d.js?q=x&vqd=4-1234&p=1");vqd="4-1234"</script>')
NOTHING_FOUND = {
    "bing_news": "<rss><channel/></rss>",
    "commons": '{"batchcomplete": true}',
    "duckduckgo_news": '{"results": []}',
    "google_news": "<rss><channel/></rss>",
    "semantic_scholar": '{"total": 0, "offset": 0}',
}


def reply(body):
    return Response(json.dumps(body).encode())


def asked(name, **fields):
    """The request that carries the query to the upstream."""
    engine, query = ENGINES[name], Query(**{"text": "deep learning", **fields})
    return engine.follow(query, TOKEN_PAGE) if name.startswith("duckduckgo") else engine.request(query)


@pytest.mark.parametrize(("name", "file"), CAPTURES.items())
def test_a_real_response(name, file):
    results, expected = parse(name, capture(file)), INDEX[file]["expected"]
    assert len(results) == expected["organic"] + (name == "bing_videos")  # that page shows one video twice
    for result, first in zip(results, expected["first"], strict=False):
        assert result.url == first["url"]
        # These two lose "File:" and ".jpg", and the publisher that `source` repeats.
        shown = {"commons": f"File:{result.title}.jpg", "google_news": f"{result.title} - {result.source}"}
        assert shown.get(name, result.title) == " ".join(first["title"].split())
    for field, part in FIRST[name].items():
        value = getattr(results[0], field)
        assert value == part if isinstance(part, int) else part in str(value), field


def test_openalex_abstracts_are_put_back_in_order():
    work = {
        "id": "https://openalex.org/W1",
        "title": "T",
        "abstract_inverted_index": {"be": [1, 3], "to": [0, 2]},
    }
    assert parse("openalex", reply({"results": [work]}))[0].snippet == "to be to be"


def test_hacker_news_links_to_the_discussion_when_a_story_has_no_link():
    stories = [
        {
            "title": "A post",
            "url": "https://a.example/",
            "points": 5,
            "num_comments": 2,
            "created_at_i": 86400,
        },
        {"title": "Ask HN", "url": None, "objectID": "7", "story_text": "Who&#x27;s there?<p>Me."},
    ]
    post, question = parse("hackernews", reply({"hits": stories}))
    assert post == Result(
        "https://a.example/", "A post", "5 points and 2 comments on Hacker News.", "1970-01-02T00:00:00+00:00"
    )
    assert question.url == "https://news.ycombinator.com/item?id=7"
    assert question.snippet.endswith("Who's there? Me.")


@pytest.mark.parametrize(("name", "body"), NOTHING_FOUND.items())
def test_nothing_found_is_not_a_failure(name, body):
    assert parse(name, Response(body.encode())) == []


def test_an_empty_arxiv_feed():
    assert parse("arxiv", capture("arxiv/empty.xml")) == []


def test_pubmed_fetches_the_ids_that_it_found():
    follow = ENGINES["pubmed"].follow
    assert follow(Query("x"), capture("pubmed/esearch.json")).params["id"] == "41884867,41884779,41884685"
    with pytest.raises(NoResults):
        follow(Query("x"), reply({"esearchresult": {"idlist": []}}))


@pytest.mark.parametrize("name", [name for name in SPECIAL if name not in ("bing_images", "bing_videos")])
@pytest.mark.parametrize("body", ["<html><body>Sorry</body></html>", '{"error": "no"}'])
def test_an_error_page_does_not_pass_for_no_results(name, body):
    with pytest.raises(UpstreamError) as failure:
        parse(name, Response(body.encode()))
    assert failure.value.outcome == "unparsable"


@pytest.mark.parametrize(
    ("site", "file"),
    [
        ("bing_", "bing/turnstile.html"),
        ("duckduckgo_", "duckduckgo/html_anomaly.html"),
        ("google_", "google/sorry.html"),
    ],
)
def test_a_challenge_is_a_block(site, file):
    for name in (name for name in SPECIAL if name.startswith(site)):
        with pytest.raises(UpstreamError) as failure:
            parse(name, capture(file))
        assert failure.value.outcome == "blocked"


def test_stack_exchange_backoff_is_obeyed():
    with pytest.raises(UpstreamError) as failure:
        parse("stackexchange", reply({"items": [], "backoff": 10}))
    assert (failure.value.outcome, failure.value.retry_after) == ("rate-limited", 10)


@pytest.mark.parametrize(
    ("name", "organic", "ad"),
    [
        ("bing_images", "https://travis.media/blog/why-rust/", "https://www.bing.com/aclick?ld=1"),
        ("bing_videos", "https://www.youtube.com/watch?v=gAX3Zj-JGE0", "https://www.bing.com/aclk?ld=1"),
        ("bing_news", "/news/apiclick.aspx", "/aclick"),
        ("youtube", '"videoRenderer"', '"adSlotRenderer"'),
    ],
)
def test_ads_are_dropped(name, organic, ad):
    real = capture(CAPTURES[name])
    edited = real.text.replace(organic, ad, 1 if name in ("bing_news", "youtube") else -1)
    before, after = parse(name, real), parse(name, Response(edited.encode()))
    assert 0 < len(after) < len(before)
    assert all(result in before for result in after)


def containers(node, path=()):
    """The path of every value inside an item."""
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    return [path, *(found for key, child in children for found in containers(child, (*path, key)))]


JUNK = st.sampled_from([None, True, -1, 1e300, "", "javascript:x", "\x00<b", [], [None], {}, {"url": {}}])


@pytest.mark.parametrize("name", [name for name, file in CAPTURES.items() if file.endswith(".json")])
@settings(max_examples=15)
@given(data=st.data())
def test_a_malformed_item_costs_only_that_item(name, data):
    real = capture(CAPTURES[name])
    before = parse(name, real)
    first = next(iter(ENGINES[name].items(real)))
    *steps, last = data.draw(st.sampled_from([path for path in containers(first)[1:] if len(path) < 4]))
    for step in steps:
        first = first[step]
    first[last] = data.draw(JUNK)
    try:
        after = parse(name, reply(real.json))
    except UpstreamError:
        after = []
    assert [result for result in before[1:] if result not in after] == []
    assert all(result.url.startswith("http") and isinstance(result.width, int) for result in after)


@pytest.mark.parametrize("name", [name for name, file in CAPTURES.items() if not file.endswith(".json")])
@settings(max_examples=10)
@given(data=st.data())
def test_a_damaged_page_gives_results_or_a_named_failure(name, data):
    body = capture(CAPTURES[name]).body
    start = data.draw(st.integers(0, len(body)))
    damaged = (
        body[:start] + data.draw(st.binary(max_size=8)) + body[start + data.draw(st.integers(0, 5000)) :]
    )
    try:
        assert all(
            result.title and result.url.startswith("http") for result in parse(name, Response(damaged))
        )
    except UpstreamError as failure:
        assert failure.outcome == "unparsable"


@pytest.mark.parametrize("name", SPECIAL)
def test_each_filter_that_it_declares_changes_the_request_and_no_other_does(name):
    engine, plain = ENGINES[name], asked(name)
    assert "learning" in str(plain)
    assert (asked(name, page=2) != plain) == engine.paging
    assert (asked(name, language="fr") != plain) == engine.language
    assert (asked(name, safesearch=0) != asked(name, safesearch=2)) == engine.safesearch
    requests = {str(asked(name, time_range=span)) for span in (None, *engine.time_ranges)}
    assert len(requests) == 1 + len(engine.time_ranges)


@pytest.mark.parametrize(
    ("name", "fields", "params"),
    [
        ("bing_images", {"page": 2, "time_range": "day"}, {"first": 36, "qft": " filterui:age-lt1440"}),
        ("bing_news", {"time_range": "week", "safesearch": 2}, {"qft": 'interval="8"', "adlt": "strict"}),
        (
            "duckduckgo_images",
            {"page": 2, "time_range": "year"},
            {"s": 100, "f": "time:Year", "vqd": "4-1234"},
        ),
        ("duckduckgo_videos", {"language": "de", "region": "AT"}, {"l": "at-de", "p": "-1"}),
        (
            "google_news",
            {"language": "ja", "time_range": "week"},
            {"ceid": "JP:ja", "q": "deep learning when:7d"},
        ),
        (
            "arxiv",
            {"text": 'the GPT-4 of "Deep nets" (OR)'},
            {"search_query": 'all:gpt-4 AND all:"deep nets"'},
        ),
        ("crossref", {"contact": "me@example.org", "page": 3}, {"mailto": "me@example.org", "offset": 20}),
        ("pubmed", {"contact": "https://example.org", "api_key": "k"}, {"email": None, "api_key": "k"}),
        ("hackernews", {}, {"page": 0, "tags": "story"}),
    ],
)
def test_the_upstreams_own_names_for_things(name, fields, params):
    assert params.items() <= asked(name, **fields).params.items()


def test_time_ranges_count_back_from_today():
    since = asked("crossref", time_range="week").params["filter"].removeprefix("from-pub-date:")
    assert (
        timedelta(7) <= datetime.now(UTC) - datetime.fromisoformat(since).replace(tzinfo=UTC) < timedelta(9)
    )
    assert b64decode(asked("youtube", time_range="week").json["params"]) == b"\x12\x04\x08\x03\x10\x01"


def test_a_page_that_the_upstream_would_refuse_is_not_asked_for():
    with pytest.raises(NoResults):
        asked("mdn", page=11)


def test_every_engine_has_its_own_shortcut_and_its_row_in_the_docs():
    assert len({engine.shortcut for engine in ENGINES.values()}) == len(ENGINES)
    docs = (ROOT / "docs/upstreams.md").read_text()
    assert [
        name for name, engine in ENGINES.items() if f"| `{name}` | `!{engine.shortcut}` |" not in docs
    ] == []
