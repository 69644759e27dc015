"""The built-in engines: what they read from samples, and what they ask for."""

import re
from base64 import b64decode, urlsafe_b64encode
from datetime import UTC, datetime, timedelta

import pytest

from fourgot_gateway.search.bangs import BUILT_IN as EXTERNAL_BANGS
from fourgot_search.catalogue.loading import built_in
from fourgot_search.catalogue.parsing import read_findings
from fourgot_search.engines import NoResults, Query, Response, UpstreamError
from tests.harness.support import ROOT
from tests.search.captures import CAPTURES, ENGINES, outcome, parse, reply
from tests.search.samples import SAMPLES, TOKEN_PAGE

FILTERED = Query("a & b", page=3, language="de", region="AT", time_range="week", safesearch=2, api_key="KEY")
# No marker of their "nothing found" is known, so any page without results passes for it.
UNMARKED = ("bing_images", "bing_videos", "pkg_go_dev", "yandex")


def asked(name, **fields):
    """The request that carries the query to the upstream."""
    engine, query = ENGINES[name], Query(**{"text": "deep learning", **fields})
    return (
        engine.follow(query, Response(TOKEN_PAGE))
        if name.startswith("duckduckgo_")
        else engine.request(query)
    )


@pytest.mark.parametrize("name", ENGINES)
def test_a_sample_gives_its_result(name):
    body, expected = SAMPLES[name]
    assert parse(name, Response(body)) == [expected]


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("duckduckgo", '<div id="links"><div class="web-result result--no-result">None</div></div>'),
        ("bing", '<ol id="b_results"><li class="b_no">None</li></ol>'),
        ("brave", '<div id="results"></div>'),
        ("yahoo", '<div id="web"><ol></ol></div>'),
        ("wikipedia", {"query": {"search": []}}),
        ("mwmbl", []),
        ("brave_api", {"type": "search"}),
        ("bing_news", "<rss><channel/></rss>"),
        ("commons", {"batchcomplete": True}),
        ("duckduckgo_news", {"results": []}),
        ("google_news", "<rss><channel/></rss>"),
        ("semantic_scholar", {"total": 0, "offset": 0}),
        ("kagi", {"data": {}}),
        ("discourse", {"grouped_search_result": None}),
        ("mediawiki", {"batchcomplete": True}),
    ],
)
def test_no_results_is_not_a_failure(name, body):
    assert outcome(name, reply(body)) == "empty"


@pytest.mark.parametrize(
    "body", [b"", b"<html><body>Sorry</body></html>", b'{"error": "no"}', b"null", b"\xff\xfe\x00"]
)
def test_an_error_page_does_not_pass_for_no_results(body):
    assert [name for name in ENGINES if outcome(name, Response(body)) != "unparsable"] == list(UNMARKED)


@pytest.mark.parametrize(
    ("name", "body"),
    [
        (
            "bing",
            '<li id="sp_requery"><a>high <b>tide</b></a></li><ol id="b_results"><li class="b_no">',
        ),
        (
            "duckduckgo",
            '<p id="did_you_mean"><a>high <b>tide</b></a> <a>"hihg" tide</a><p class="no-results">',
        ),
        ("wikipedia", {"query": {"search": [], "searchinfo": {"suggestion": "high tide"}}}),
        ("brave_api", {"type": "search", "query": {"altered": "high tide"}, "web": {"results": []}}),
        ("searxng", {"results": [], "corrections": ["high tide", "Hihg Tide", "high  tide", "", "x" * 500]}),
        ("mediawiki", {"batchcomplete": True, "query": {"searchinfo": {"suggestion": "high tide"}}}),
    ],
)
def test_a_spelling_correction_comes_even_with_no_results(name, body):
    assert read_findings(ENGINES[name], Query("hihg tide"), reply(body)).corrections == ["high tide"]


def test_malformed_suggestions_do_not_cost_the_results():
    body = {"results": [{"url": "https://a.example/", "title": "A"}], "corrections": [7], "suggestions": None}
    findings = read_findings(ENGINES["searxng"], Query("a"), reply(body))
    assert (len(findings.results), findings.corrections, findings.related) == (1, [], [])


BING_AD = "a1" + urlsafe_b64encode(b"https://www.bing.com/aclick?ld=1").decode().rstrip("=")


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
    assert [(r.url, r.title) for r in parse(engine, reply(html))] == [("https://real.example/", "Title")]


@pytest.mark.parametrize("engine", ["keenable", "searxng"])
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
        ("marginalia", {"page": "3", "nsfw": "1", "API-Key": "KEY"}),
        ("yandex", {"text": "a & b", "p": "2", "lang": "de"}),
        ("kagi", {"page": 3, "safe_search": True, "Authorization": "Bearer KEY"}),
        ("tavily", {"query": "a & b", "time_range": "week", "Authorization": "Bearer KEY"}),
        ("exa", {"moderation": True, "X-API-Key": "KEY"}),
        ("serper", {"page": 3, "gl": "at", "hl": "de", "tbs": "qdr:w", "X-API-Key": "KEY"}),
        ("elasticsearch", {"query": {"simple_query_string": {"query": "a & b"}}, "from": 20, "size": 10}),
        ("meilisearch", {"q": "a & b", "offset": 20}),
        ("mediawiki", {"gsrsearch": "a & b", "gsroffset": "20"}),
        ("paperless", {"page": "3", "Authorization": "Token KEY"}),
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


def test_stack_exchange_backoff_is_obeyed():
    with pytest.raises(UpstreamError) as failure:
        parse("stackexchange", reply({"items": [], "backoff": 10}))
    assert (failure.value.outcome, failure.value.retry_after) == ("rate-limited", 10)


@pytest.mark.parametrize("name", [name for name in ENGINES if name != "duckduckgo"])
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
        ("hackernews", {}, {"page": "0"}),
        ("yandex", {"text": "(site:a OR site:b) filetype:pdf"}, {"text": "(site:a | site:b) mime:pdf"}),
        ("internet_archive", {"text": "a) OR (b"}, {"q": "(a  OR  b) AND mediatype:texts"}),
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


def test_no_two_engines_share_a_bang_and_no_shortcut_hides_an_external_bang():
    bangs = [bang for name, engine in ENGINES.items() for bang in {name, engine.shortcut}]
    assert len(bangs) == len(set(bangs))
    assert {engine.shortcut for engine in ENGINES.values()} & EXTERNAL_BANGS.keys() == {"ddg"}


def test_an_engine_without_a_capture_is_not_asked_by_default():
    untried = [definition for name, definition in built_in().items() if name not in CAPTURES]
    assert untried
    assert [one for one in untried if not one.opt_in and one.settings.default] == []


def test_the_manual_lists_every_engine_and_says_which_have_no_capture():
    rows = re.findall(
        r"(?m)^\| `(\w+)` \| `!(\w+)` \|.*\| ([^|]+) \|$", (ROOT / "docs/upstreams.md").read_text()
    )
    listed = {name: (shortcut, captured != "no") for name, shortcut, captured in rows}
    assert listed == {name: (engine.shortcut, name in CAPTURES) for name, engine in ENGINES.items()}
    assert len(listed) >= 55
