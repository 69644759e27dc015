"""The general engines: real responses, and the requests that they build."""

import base64
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourgot_search.engines import Query, Response
from fourgot_search.exchange import UpstreamError
from tests.search.captures import ENGINES, capture, check_capture, parse

CAPTURES = {
    "duckduckgo": "duckduckgo/html_results.html",
    "bing": "bing/web_results.html",
    "brave": "brave/web_results.html",
    "yahoo": "yahoo/web_results.html",
    "wikipedia": "wikipedia/search.json",
    "mwmbl": "mwmbl/results.json",
    "brave_api": "brave_api/results.json",
    "searxng": "searxng/results.json",
}
GENERAL = [*CAPTURES, "keenable", "marginalia"]
FILTERED = Query("a & b", page=3, language="de", region="AT", time_range="week", safesearch=2, api_key="KEY")


def page(html):
    return Response(html.encode())


def reply(value):
    return Response(json.dumps(value).encode())


def outcome(engine, response):
    try:
        return "ok" if parse(engine, response) else "empty"
    except UpstreamError as failure:
        return failure.outcome


@pytest.mark.parametrize("engine", CAPTURES)
def test_a_real_response_gives_its_results(engine):
    results = check_capture(engine, CAPTURES[engine])
    assert all(result.snippet for result in results)
    assert not [result for result in results if "<span" in result.snippet or "<b>" in result.snippet]


@pytest.mark.parametrize("status", [200, 202, 403])
@pytest.mark.parametrize(
    ("engine", "file"), [("duckduckgo", "duckduckgo/html_anomaly.html"), ("bing", "bing/turnstile.html")]
)
def test_a_challenge_is_a_block_whatever_its_status(engine, file, status):
    assert outcome(engine, capture(file, status)) == "blocked"


@pytest.mark.parametrize(
    ("engine", "response"),
    [
        ("duckduckgo", page('<div id="links"><div class="web-result result--no-result">None</div></div>')),
        ("bing", page('<ol id="b_results"><li class="b_no">None</li></ol>')),
        ("brave", page('<div id="results"></div>')),
        ("yahoo", page('<div id="web"><ol></ol></div>')),
        ("wikipedia", reply({"query": {"search": []}})),
        ("mwmbl", reply([])),
        ("brave_api", reply({"type": "search"})),
    ],
)
def test_no_results_is_not_a_failure(engine, response):
    assert outcome(engine, response) == "empty"


@pytest.mark.parametrize(
    ("engine", "name"),
    [("duckduckgo", b"web-result"), ("bing", b"b_algo"), ("brave", b"data-type"), ("yahoo", b"algo-sr")],
)
def test_a_redesigned_page_is_not_mistaken_for_an_empty_one(engine, name):
    redesigned = capture(CAPTURES[engine]).body.replace(name, b"renamed")
    assert outcome(engine, Response(redesigned)) == "unparsable"


@pytest.mark.parametrize("engine", GENERAL)
@pytest.mark.parametrize("body", [b"", b"<h1>Hello</h1>", b'{"error": "no"}', b"null", b"\xff\xfe\x00"])
def test_garbage_is_unparsable(engine, body):
    assert outcome(engine, Response(body)) == "unparsable"


BING_AD = "a1" + base64.urlsafe_b64encode(b"https://www.bing.com/aclick?ld=1").decode().rstrip("=")


@pytest.mark.parametrize(
    ("engine", "template", "ads"),
    [
        (
            "duckduckgo",
            '<div class="web-result"><a class="result__a" href="{}">Title</a></div>',
            [
                "https://duckduckgo.com/y.js?ad=1",
                "//duckduckgo.com/l/?uddg=https%3A%2F%2Fduckduckgo.com%2Fy.js",
            ],
        ),
        (
            "bing",
            '<ol id="b_results"><li class="b_algo"><h2><a href="{}">Title</a></h2></li></ol>',
            ["https://www.bing.com/aclick?ld=1", f"https://www.bing.com/ck/a?u={BING_AD}"],
        ),
        (
            "brave",
            '<div class="snippet" data-type="web"><a href="{}"><div class="title">Title</div></a></div>',
            ["/a/redirect?click_url=1"],
        ),
        (
            "yahoo",
            '<div class="algo-sr"><div class="compTitle"><h3><a href="{}">Title</a></h3></div></div>',
            ["https://r.search.yahoo.com/RU=https%3a%2f%2fwww.bing.com%2faclick%3fld=1/RK=2"],
        ),
    ],
)
def test_ads_are_dropped_and_direct_links_kept(engine, template, ads):
    html = "".join(template.format(link) for link in [*ads, "https://real.example/"])
    assert [(r.url, r.title) for r in parse(engine, page(html))] == [("https://real.example/", "Title")]


@pytest.mark.parametrize("engine", ["keenable", "marginalia", "searxng"])
def test_a_malformed_item_costs_only_that_item(engine):
    good = {"url": "https://good.example/a b", "title": " Two\n words\u202e", "description": None}
    bad = [
        None,
        7,
        {},
        {"url": "javascript:alert(1)", "title": "x"},
        {"url": "https://a.example", "title": 5},
    ]
    results = parse(engine, reply({"results": [*bad, good]}))
    assert [(r.url, r.title) for r in results] == [("https://good.example/a%20b", "Two words")]


@pytest.mark.parametrize(
    ("engine", "expected"),
    [
        ("duckduckgo", {"q": "a & b", "kl": "at-de", "kp": "1", "df": "w"}),
        ("bing", {"setlang": "de", "cc": "at", "adlt": "strict", "first": 21, "filters": 'ex1:"ez2"'}),
        ("brave", {"offset": 2, "tf": "pw", "safesearch": "strict", "country": "at"}),
        ("yahoo", {"p": "a & b", "b": 15, "btf": "w", "sB": "v=1&vm=r&fl=1&vl=lang_de"}),
        ("wikipedia", {"url": "https://de.wikipedia.org/w/api.php", "sroffset": 10}),
        ("brave_api", {"offset": 2, "freshness": "pw", "country": "AT", "X-Subscription-Token": "KEY"}),
        ("keenable", {"published_after": "7d", "safety_mode": "strict", "X-Keenable-Title": "4got"}),
        ("marginalia", {"page": 3, "nsfw": 1, "API-Key": "KEY"}),
        ("searxng", {"pageno": 3, "language": "de-AT", "time_range": "week", "safesearch": 2}),
    ],
)
def test_filters_reach_the_upstream(engine, expected):
    request = ENGINES[engine].request(FILTERED)
    sent = {
        "url": request.url,
        **request.params,
        **request.cookies,
        **request.headers,
        **(request.json or {}),
    }
    assert {name: sent[name] for name in expected} == expected


def test_bing_is_not_given_a_country_that_brings_junk():
    assert ENGINES["bing"].request(Query("a", language="en", region="US")).params["cc"] is None


def test_duckduckgo_is_not_given_a_bang_to_follow():
    assert ENGINES["duckduckgo"].request(Query("css !important")).params["q"] == 'css "!important"'


def test_no_two_engines_share_a_bang():
    bangs = [bang for name, engine in ENGINES.items() for bang in {name, engine.shortcut}]
    assert len(bangs) == len(set(bangs))


@settings(max_examples=120)
@given(st.sampled_from(list(CAPTURES)), st.floats(0, 1), st.integers(0, 5000), st.binary(max_size=20))
def test_a_damaged_response_gives_sound_results_or_a_named_failure(engine, where, length, noise):
    body = capture(CAPTURES[engine]).body
    at = int(where * len(body))
    with suppress(UpstreamError):
        for result in parse(engine, Response(body[:at] + noise + body[at + length :])):
            assert result.url.lower().startswith(("http://", "https://"))
            assert result.title
