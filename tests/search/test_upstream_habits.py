"""What the upstreams are reported to do, replayed over HTTP to the built-in engines."""

import asyncio
import math
import time
from functools import partial

import pytest
from aiohttp import web as server

from fourgot.config import Config
from fourgot_search.catalogue.fetching import Fetcher
from fourgot_search.catalogue.loading import load_engines
from fourgot_search.engines import Query, UpstreamError
from fourgot_search.upstreams.client import Client
from tests.search.captures import ENGINES
from tests.search.samples import SAMPLES, TOKEN_PAGE
from tests.search.worker import catalogue_of


@pytest.fixture
async def connect(web):
    """Gives an engine's Fetcher, and a function that searches with it at /NAME on `web`."""
    web.requests.clear()
    async with Client(Config()) as client:

        def connect(name):
            fetcher, send = Fetcher(ENGINES[name]), partial(client.send, base_url=f"{web.url}/{name}")
            return fetcher, lambda text="tides", **fields: fetcher.fetch(Query(text, **fields), send)

        yield connect


@pytest.fixture
def sent(web, connect):
    """Makes one search that succeeds, and gives its last request."""

    async def sent(name, text="tides", **fields):
        web.serve(f"/{name}/*", SAMPLES[name][0])
        if name.startswith("duckduckgo_"):
            web.serve(f"/{name}/", TOKEN_PAGE)
        assert (await connect(name)[1](text, **fields)).results
        return web.requests[-1]

    return sent


@pytest.fixture
def later(monkeypatch):
    now = time.time
    return lambda seconds: monkeypatch.setattr(time, "time", lambda: now() + seconds)


async def test_bing_gets_its_home_pages_cookies_for_half_an_hour_or_until_it_sends_junk(web, connect, later):
    async def home(_):
        page = server.Response(text="home")
        page.headers.add(
            "Set-Cookie", f"MUID=visit{len(web.seen('/bing/'))}; Path=/; Partitioned; Priority=High"
        )
        page.headers.add("Set-Cookie", "SRCHD=AF=NOFORM; expires=Fri, 01-Jan-2100 00:00:00 GMT")
        page.headers.add("Set-Cookie", "GONE=1; expires=Thu, 01-Jan-1970 00:00:01 GMT")
        return page

    async def cookies_sent():
        await search()
        return sorted(web.requests[-1].headers["Cookie"].split("; "))

    web.handle("/bing/", home)
    web.serve("/bing/search", SAMPLES["bing"][0], headers={"Set-Cookie": "LAST_QUERY=tides"})
    fetcher, search = connect("bing")
    assert await cookies_sent() == await cookies_sent() == ["MUID=visit1", "SRCHD=AF=NOFORM"]
    assert web.requests[-1].query["form"] == "QBRE"
    assert "count" not in web.requests[-1].query
    fetcher.forget_cookies()
    assert "MUID=visit2" in await cookies_sent()
    later(31 * 60)
    assert "MUID=visit3" in await cookies_sent()


class Yahoo:
    """A search without its final cookie goes through a redirect that sets a first one, then the final one."""

    def __init__(self, web):
        self.final = "v0.2.a"
        web.handle("/yahoo/search", self._search)
        web.handle("/yahoo/_bv/v.gif", self._check)

    async def _search(self, request):
        if request.cookies.get("YBV") == self.final:
            return server.Response(body=SAMPLES["yahoo"][0])
        if "YBV" in request.cookies:
            return server.Response(status=500)
        return self._redirect("/yahoo/_bv/v.gif", "v0.1", 60)

    async def _check(self, _):
        return self._redirect("/yahoo/search", self.final, 24 * 3600)

    def _redirect(self, location, value, seconds):
        response = server.Response(status=307, headers={"Location": location})
        response.set_cookie("YBV", value, max_age=seconds)
        response.set_cookie("tracker", "1")
        return response


async def test_yahoo_gets_its_cookie_back_until_it_expires_or_is_refused(web, connect, later):
    async def requests_for_a_search():
        web.requests.clear()
        assert (await search()).results
        return len(web.requests)

    yahoo, (_, search) = Yahoo(web), connect("yahoo")
    assert await requests_for_a_search() == 3
    assert await requests_for_a_search() == 1
    assert "tracker" not in web.requests[-1].headers["Cookie"]
    yahoo.final = "v0.2.b"
    assert await requests_for_a_search() == 1 + 3
    later(25 * 3600)
    assert await requests_for_a_search() == 3
    assert "YBV" not in web.requests[0].headers["Cookie"]


async def test_yahoos_first_cookie_lasts_a_minute_and_a_failing_yahoo_is_asked_only_twice(
    web, connect, later
):
    web.serve("/yahoo/search", SAMPLES["yahoo"][0], headers={"Set-Cookie": "YBV=v0.1; Max-Age=60"})
    _, search = connect("yahoo")
    await search()
    await search()
    later(61)
    await search()
    assert ["YBV" in request.headers["Cookie"] for request in web.requests] == [False, True, False]
    web.serve("/yahoo/search", "", status=500)
    with pytest.raises(UpstreamError, match="status: 500"):
        await search()
    assert len(web.requests) == 3 + 2


@pytest.mark.parametrize("name", ["duckduckgo_images", "duckduckgo_videos", "duckduckgo_news"])
async def test_duckduckgos_scripts_are_asked_as_its_own_page_asks_them(sent, name):
    headers = {name.lower(): value for name, value in (await sent(name)).headers.items()}
    wanted = {
        "accept": "*/*",
        "sec-fetch-dest": "empty",
        "sec-fetch-mode": "cors",
        "sec-fetch-site": "same-origin",
    }
    assert wanted.items() <= headers.items()


@pytest.mark.parametrize(
    ("locale", "region"),
    [
        ("ar-SA", "xa-ar"), ("ar-", "xa-ar"), ("sl-SI", "sl-sl"), ("zh-HK", "hk-tzh"), ("id-ID", "id-en"),
        ("th-", "th-en"), ("vi-VN", "vn-en"), ("he-IL", "il-en"), ("hi-", "in-en"), ("en-GB", "uk-en"),
        ("fr-CA", "ca-fr"), ("en-DE", "de-de"), ("nb-", "no-no"), ("sw-KE", "wt-wt"), ("eo-", "wt-wt"),
        ("-", "wt-wt"),
    ],
)  # fmt: skip
async def test_duckduckgo_is_given_a_region_that_it_has(sent, locale, region):
    language, country = locale.split("-")
    assert (await sent("duckduckgo", language=language, region=country)).query["kl"] == region


async def test_openalex_gets_no_wildcards(sent):
    assert (await sent("openalex", "why tides? a*b")).query["search"].split() == ["why", "tides", "a", "b"]


async def test_mdn_gets_at_most_200_bytes(sent):
    assert (await sent("mdn", "a" + "潮" * 100)).query["q"] == "a" + "潮" * 66


async def test_brave_api_gets_only_a_country_and_a_language_that_it_has(sent):
    assert (await sent("brave_api", language="de", region="AT")).query["country"] == "AT"
    assert not {"country", "search_lang"} & (await sent("brave_api", language="ga", region="IE")).query.keys()


BAD_KEY = {"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}
THROTTLED = {"error_id": 502, "error_name": "throttle_violation", "error_message": "too many requests"}
THROTTLED_LONG = THROTTLED | {"error_message": "too many, more requests available in 7200 seconds"}
SPENT = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "IN 900"}


@pytest.mark.parametrize(
    ("name", "status", "headers", "body", "outcome", "wait"),
    [
        ("duckduckgo", 202, {}, "<p>Wait</p>", "blocked", None),
        ("duckduckgo_videos", 202, {}, TOKEN_PAGE, "blocked", None),
        ("brave_api", 422, {}, BAD_KEY, "blocked", None),
        ("arxiv", 406, {}, "", "rate-limited", None),
        ("stackexchange", 400, {}, THROTTLED, "rate-limited", None),
        ("stackexchange", 400, {}, THROTTLED_LONG, "rate-limited", 7200),
        ("github", 403, SPENT, {}, "rate-limited", 900),
        ("github", 429, SPENT, {}, "rate-limited", 900),
        ("github", 403, SPENT | {"x-ratelimit-remaining": "7"}, {}, "blocked", None),
        ("wikipedia", 429, {"Retry-After": "30"}, "", "rate-limited", 30),
        ("yandex", 200, {"x-yandex-captcha": "captcha"}, "", "blocked", None),
    ],
)
async def test_a_refusal_is_named_for_what_it_is(web, connect, name, status, headers, body, outcome, wait):
    headers = {key: value.replace("IN 900", str(int(time.time()) + 900)) for key, value in headers.items()}
    for path in ("", "*"):
        web.serve(f"/{name}/{path}", body, status=status, headers=headers)
    with pytest.raises(UpstreamError) as failure:
        await connect(name)[1]()
    assert (failure.value.outcome, failure.value.query_at_fault) == (outcome, False)
    assert failure.value.retry_after == pytest.approx(wait, abs=20)


@pytest.mark.parametrize(("name", "status"), [("brave_api", 422), ("stackexchange", 400)])
async def test_another_complaint_still_blames_the_query(web, connect, name, status):
    web.serve(f"/{name}/", "")
    web.serve(f"/{name}/*", {"error": "bad parameter"}, status=status)
    with pytest.raises(UpstreamError) as failure:
        await connect(name)[1]()
    assert failure.value.query_at_fault


async def test_crossref_is_not_asked_while_it_is_answering(web, connect):
    web.serve("/crossref/*", SAMPLES["crossref"][0])
    _, search = connect("crossref")
    first, second = await asyncio.gather(search("a"), search("b"), return_exceptions=True)
    assert (len(first.results), second.outcome) == (1, "paced")
    assert (await search("c")).results


@pytest.mark.parametrize(
    ("name", "seconds", "allowed"),
    [
        ("crossref", 1, 1),
        ("pubmed", 1, 3 // 2),
        ("github", 60, 10),
        ("wikipedia", 60, 10),
        ("commons", 60, 10),
    ],
)
def test_the_pace_keeps_to_the_upstreams_limit(name, seconds, allowed):
    interval, burst = catalogue_of(Config())[name].upstream.pace
    assert burst + math.ceil(seconds / interval) - 1 <= allowed


def test_slow_engines_get_longer_and_yahoos_results_are_checked():
    engines = load_engines(Config())
    assert (engines["openalex"][1].timeout_seconds, engines["crossref"][1].timeout_seconds) == (5, 10)
    assert catalogue_of(Config())["yahoo"].discard_unrelated


async def test_duckduckgo_is_asked_through_its_script_while_its_html_page_challenges(web, connect, later):
    web.serve("/duckduckgo/html/", '<form id="challenge-form"></form>', status=202)
    link = "https://elsewhere.invalid/d.js?q=tides&amp;vqd=4-1&amp;p=1"
    web.serve("/duckduckgo/", f'<link id="deep_preload_link" href="{link}">')
    results = [{"u": "https://a.example/", "t": "<b>Tides</b>", "a": "Twice a day"}, {"n": "/d.js?s=23"}]
    web.serve("/duckduckgo/d.js", {"results": results})
    _, search = connect("duckduckgo")
    for _ in range(2):
        assert [result.title for result in (await search(safesearch=2)).results] == ["Tides"]
    assert len(web.seen("/duckduckgo/html/")) == 1
    assert web.seen("/duckduckgo/")[0].query["kp"] == "1"
    assert web.seen("/duckduckgo/d.js")[0].query == {"q": "tides", "vqd": "4-1", "p": "1", "o": "json"}
    later(3601)
    web.serve("/duckduckgo/d.js", "", status=500)
    with pytest.raises(UpstreamError, match="captcha"):
        await search()


@pytest.mark.parametrize(
    ("name", "status", "body", "code"),
    [
        ("serper", 400, {"message": "Not enough credits"}, "has-no-credit-left"),
        ("tavily", 432, {}, "has-no-credit-left"),
        ("tavily", 433, {}, "has-no-credit-left"),
        ("discourse", 200, {"grouped_search_result": {"error": "Too much load"}}, "is-overloaded"),
    ],
)
async def test_a_spent_or_overloaded_upstream_is_suspended_with_the_cause(
    web, connect, name, status, body, code
):
    web.serve(f"/{name}/*", body, status=status)
    with pytest.raises(UpstreamError) as raised:
        await connect(name)[1]()
    assert (raised.value.outcome, raised.value.detail.code) == ("rate-limited", code)


async def test_what_an_upstream_would_refuse_is_not_sent(web, connect, sent):
    for name, fields in [
        ("open_library", {"text": "It"}),
        ("open_library", {"text": "the"}),
        ("discourse", {"page": 11}),
    ]:
        assert (await connect(name)[1](**fields)).results == []
    assert web.requests == []
    assert "country" not in (await sent("itunes", language="es", region="CU")).query
    assert (await sent("itunes", language="es", region="MX")).query["country"] == "MX"
    assert len((await sent("brave_api", "a " * 60)).query["q"].split()) == 50
    assert len((await sent("brave_api", "a" * 500)).query["q"]) == 400


async def test_a_page_past_the_last_is_no_failure(web, connect):
    web.serve("/paperless/*", {"detail": "Invalid page."}, status=404)
    assert (await connect("paperless")[1](page=2)).results == []
    with pytest.raises(UpstreamError, match="404"):
        await connect("paperless")[1]()
