"""The SearXNG drop-in, and everything else that needs no browser."""

import json
import re
import subprocess
from urllib.parse import urlparse
from xml.etree import ElementTree

import pytest
import yaml
from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters

from fourgot_gateway.images import MAX_BYTES
from tests.gateway.upstreams import PAGES, Upstreams, png
from tests.harness import Cluster, Web, program
from tests.harness.support import ROOT, TOOLS, missing

OPENAPI = yaml.safe_load((ROOT / "docs/openapi.yaml").read_text())
OPERATORS = """
bang "docs" "https://docs.example/find?for={query}"
site "listicle.example" "lower"
"""
SERVER = 'server { trusted-proxies "127.0.0.1"; searches-per-minute 0; }\n'
TITLE = PAGES[0][1]


@pytest.fixture(scope="module")
def upstreams(web):
    return Upstreams(web)


@pytest.fixture(scope="module")
def site(upstreams):
    with Cluster(["gateway", "search-worker"], SERVER + upstreams.config(OPERATORS)) as cluster:
        yield cluster


def documented(site, path, params=None, **options):
    """The response to a request, which must be one that the OpenAPI file describes."""
    response = site.request(path, params, **options)
    operation = OPENAPI["paths"][path]["post" if "form" in options else "get"]
    described = operation["responses"][str(response.status)]
    described = OPENAPI["components"]["responses"].get(
        described.get("$ref", "").rpartition("/")[2], described
    )
    assert all(header in response.headers for header in described.get("headers", ()))
    if response.body:
        kind = response.headers.get_content_type()
        schema = described["content"][kind]["schema"] | {"components": OPENAPI["components"]}
        Draft202012Validator(schema).validate(response.json() if kind.endswith("json") else response.text)
    return response


def search(site, query, headers=None, **params):
    response = documented(site, "/search", {"q": query, "format": "json", **params}, headers=headers)
    assert response.status == 200, response.text
    return response.json()


def engines_of(found):
    return {engine for result in found["results"] for engine in result["engines"]}


def test_results_have_the_shape_of_searxngs(site):
    found = search(site, "tides")
    first, scores = found["results"][0], [result["score"] for result in found["results"]]
    assert (first["title"], sorted(first["engines"]), first["positions"]) == (
        TITLE,
        ["alpha", "beta"],
        [1, 1],
    )
    assert all(result["parsed_url"] == list(urlparse(result["url"])) for result in found["results"])
    assert scores == sorted(scores, reverse=True)
    assert (found["results"][-1]["url"], found["results"][-1]["priority"]) == (PAGES[5][0], "low")
    assert (found["infoboxes"][0]["infobox"], found["answers"]) == ("Tides", [])


def test_answers_are_plain_strings(site):
    assert search(site, "15% of 80")["answers"] == ["15% of 80 = 12"]


def test_failed_engines_are_listed_in_a_200(site):
    assert search(site, "tides", engines="broken")["unresponsive_engines"] == [["broken", "access denied"]]
    assert search(site, "waves", engines="broken")["unresponsive_engines"][0][1].startswith("Suspended: ")


def test_a_posted_form_wins_over_the_url(site):
    for path in ("/", "/search"):
        response = documented(site, path, {"q": "url"}, form={"q": "form", "format": "json"})
        assert response.json()["query"] == "form"


def test_the_next_page_keeps_an_engine_that_was_named_beside_a_category(site):
    page = site.request("/search", {"q": "!general !pictures tides"}).text
    assert "/search?q=tides&amp;engines=pictures&amp;pageno=2" in page


def test_parameters_reach_the_engine(site, upstreams):
    search(site, "filters", pageno=3, language="de-at", time_range="week", safesearch=2, timeout_limit="50")
    assert upstreams.asked("alpha") == {
        "q": "filters",
        "page": "3",
        "language": "de",
        "time": "week",
        "safe": "2",
    }
    search(site, "auto", {"Accept-Language": "fr-CH, fr;q=0.9"}, language="auto", time_range="None")
    assert upstreams.asked("alpha") == {"q": "auto", "page": "1", "language": "fr", "time": "", "safe": "1"}
    search(site, "latin", {"Accept-Language": "es-419,es;q=0.9"}, language="auto")
    assert upstreams.asked("alpha")["language"] == "es"


@pytest.mark.parametrize("limit", [{"q": "slow one", "timeout_limit": "0.2"}, {"q": "<200 slow two"}])
def test_a_caller_can_shorten_the_deadline(site, limit):
    found = site.request("/search", limit | {"format": "json"}).json()
    assert ["slow", "timeout"] in found["unresponsive_engines"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("pageno", value) for value in ("-1", "101", "x", "²", "1" * 5000)),
        *(("timeout_limit", value) for value in ("soon", "nan", "inf", "-1")),
        ("language", "english"),
        ("time_range", "decade"),
        ("safesearch", "3"),
        ("since", "yesterday"),
        ("sort", "oldest"),
        ("colour", "octarine"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_parameter_is_named_in_a_400(site, name, value):
    response = documented(site, "/search", {"q": "a", "format": "json", name: value})
    assert response.status == 400
    assert response.json()["error"].startswith(name)


def test_a_query_is_needed_and_has_a_limit(site):
    assert documented(site, "/search", {"q": " ", "format": "json"}).json() == {"error": "No query"}
    assert search(site, "潮" * 2000, engines="beta")["query"] == "潮" * 2000
    for form in ("json", "html"):
        response = documented(site, "/search", {"q": "潮" * 2001, "format": form})
        assert (response.status, "the limit is 2,000" in response.text) == (400, True)


def test_bytes_that_are_not_text_do_not_break_a_search(site):
    assert site.request("/search?q=a%00%FF%0D%0Ab&format=json").json()["query"] == "a \ufffd b"
    odd = {"Content-Type": "application/x-www-form-urlencoded; charset=unheard-of"}
    assert site.request("/search", form={"q": "a"}, headers=odd).status == 400


@pytest.mark.parametrize(
    ("path", "meant"),
    [
        ("//search?q=a%26b//&format=json", "/4got/search?q=a%26b//&format=json"),
        ("/search/?q=a", "/4got/search?q=a"),
        ("/admin/", "/4got/admin"),
        ("//a.example/", "/4got/a.example"),
        ("/\\a.example/", "/4got/"),
    ],
)
def test_a_stray_slash_leads_to_the_route_that_was_meant(site, path, meant):
    response = site.request(path, headers={"X-Forwarded-Prefix": "/4got"})
    assert (response.status, response.headers["Location"]) == (308, meant)
    assert site.request("/a.example").status == 404


def test_a_wrong_method_is_told_the_right_one(site):
    response = site.request("/config", form={"q": "a"})
    assert (response.status, response.headers["Allow"]) == (405, "GET, HEAD")
    assert response.json() == {"error": "This address takes only GET, HEAD."}


@pytest.mark.parametrize(
    ("query", "params", "engines"),
    [
        ("!al tides", {"categories": "images"}, {"alpha"}),
        ("tides !images", {}, {"pictures"}),
        ("tides", {"engines": "Beta,unheard of", "categories": "news,map"}, {"beta", "headlines"}),
        ("tides", {"engines": "unheard of", "categories": "map"}, {"alpha", "beta"}),
        ("tides", {"category_videos": "on"}, {"sepiasearch"}),
    ],
)
def test_which_engines_are_asked(site, query, params, engines):
    found = search(site, query, **params)
    assert (found["query"], engines_of(found)) == ("tides", engines)


def test_external_bangs_redirect_a_browser_and_only_an_insistent_program(site):
    response = documented(site, "/search", {"q": "a&b/c !docs"})
    assert (response.status, response.headers["Location"]) == (302, "https://docs.example/find?for=a%26b%2Fc")
    assert search(site, "!docs tides")["query"] == "!docs tides"
    assert documented(site, "/search", {"q": "!!docs tides", "format": "json"}).status == 302


def test_open_webui(site):
    params = {"pageno": 1, "safesearch": 1, "language": "all", "time_range": "", "categories": ""}
    headers = {"Accept": "text/html", "User-Agent": "Open WebUI RAG Bot"}
    found = search(site, "tides", headers, **params, theme="simple", image_proxy=0)
    assert max(found["results"], key=lambda result: result["score"])["title"] == TITLE


@pytest.mark.parametrize(
    ("engines", "category", "needed"),
    [
        ("bing news", "news", ["thumbnail"]),
        ("bing images,google images", "images", ["img_src"]),
        ("youtube", "videos", ["thumbnail", "iframe_src"]),
        ("arxiv,google scholar,pubmed", "science", ["content"]),
        ("reddit", "general", ["title"]),
    ],
)
def test_vane(site, engines, category, needed):
    results = search(site, "tides", engines=engines)["results"]
    assert {result["category"] for result in results} == {category}
    assert all(result[field] for result in results for field in needed)


@pytest.mark.parametrize("category", ["general", "images", "videos", "news"])
def test_librechat(site, category):
    headers = {"Content-Type": "application/json", "X-API-Key": "a key that this instance does not need"}
    params = {"engines": "google,bing,duckduckgo", "language": "all", "safesearch": 1, "pageno": 1}
    results = search(site, "tides", headers, categories=category, **params)["results"]
    assert {result["category"] for result in results} == {category}
    assert all(urlparse(result["url"]).hostname for result in results)


LANGCHAIN = """
import asyncio, json, sys
from langchain_community.utilities import SearxSearchWrapper
searx = SearxSearchWrapper(searx_host=sys.argv[1])
papers = searx.results("tides", 2, engines=["arxiv"])
print(json.dumps([searx.run("tides"), searx.run("2+2"), papers, asyncio.run(searx.aresults("tides", 1))]))
"""


def test_langchain(site):
    python = TOOLS / "langchain/bin/python"
    if not python.exists():
        missing("LangChain (make tools)")
    ran = subprocess.run([python, "-c", LANGCHAIN, site.url], capture_output=True, text=True, timeout=180)
    assert ran.returncode == 0, ran.stderr
    text, answer, papers, (first,) = json.loads(ran.stdout)
    assert "Read about tides here." in text
    assert answer.endswith("= 4")
    assert [paper["category"] for paper in papers] == ["science", "science"]
    assert (first["title"], first["link"]) == (TITLE, PAGES[0][0])


async def test_mcp_searxng(site):
    server = StdioServerParameters(command=program("mcp-searxng"), env={"SEARXNG_URL": site.url})
    async with Client(server) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(f"searxng_{tool}", arguments)
            assert not result.is_error, result
            return result.content[0].text

        assert TITLE in await call("web_search", query="tides", engines="alpha")
        assert "15% of 80 = 12" in await call("web_search", query="15% of 80")
        assert "Tide tables" in await call("search_suggestions", query="tid")
        assert "semantic_scholar" in await call("instance_info", includeEngines=True)


def test_config_describes_the_engines(site):
    described = documented(site, "/config").json()
    engines = {engine["name"]: engine for engine in described["engines"]}
    assert described["categories"] == [
        "general",
        "images",
        "videos",
        "news",
        "science",
        "books",
        "papers-at-home-and-abroad",
    ]
    assert (engines["alpha"]["shortcut"], engines["alpha"]["paging"]) == ("al", True)
    assert (engines["broken"]["enabled"], engines["broken"]["disabled"]) == (False, True)


def test_completions_of_words_bangs_and_languages(site, web):
    def complete(typed, **headers):
        return documented(site, "/autocompleter", {"q": typed}, headers=headers).json()

    assert complete("tid")[1][:2] == ["Tides", "Tide tables"]
    assert complete("!images tid", **{"X-Requested-With": "XMLHttpRequest"})[0] == "!images Tides"
    asked = len(web.seen("/w/api.php"))
    assert complete("moon !do")[1:3] == [["moon !docs"], ["docs.example"]]
    assert complete(":d")[1:3] == [[":da", ":de"], ["Dansk", "Deutsch"]]
    assert complete("ti", Cookie="4got_preferences=autocomplete:False")[1] == []
    assert len(web.seen("/w/api.php")) == asked


def test_the_research_stream_and_health_are_as_documented(site):
    assert documented(site, "/api/v1/research").status == 400
    assert "no research-agent is running" in documented(site, "/api/v1/research", {"q": "tides"}).text
    lost = documented(site, "/api/v1/research", headers={"Last-Event-ID": "unheard-of"})
    assert "event: error" in lost.text
    assert [documented(site, path).status for path in ("/healthz", "/readyz")] == [200, 503]


PROXIED = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "home.example", "X-Forwarded-Prefix": "/find"}


def test_opensearch_gives_the_address_that_the_browser_sees(site):
    description = ElementTree.fromstring(documented(site, "/opensearch.xml", headers=PROXIED).body)
    assert [url.get("template") for url in description.iterfind("{*}Url")] == [
        "https://home.example/find/search?q={searchTerms}",
        "https://home.example/find/autocompleter?q={searchTerms}",
        "https://home.example/find/opensearch.xml",
    ]


@pytest.mark.parametrize(
    "path", ["/", "/search?q=tides&pageno=2", "/search?q=!i+tides", "/search?q=nothing", "/preferences", "/x"]
)
def test_every_link_stays_under_a_sub_path(site, path):
    links = re.findall(
        r'(?:href|src|action|data-complete)="(/[^"]*)"', site.request(path, headers=PROXIED).text
    )
    assert links
    assert [link for link in links if not link.startswith("/find/")] == []


def test_a_site_rule_stays_under_a_sub_path_and_on_this_site(site):
    for back, location in (("/search?q=a", "/find/search?q=a"), ("//other.example", "/find/")):
        response = site.request(
            "/preferences/sites", form={"pin": "a.example", "back": back}, headers=PROXIED
        )
        assert response.headers["Location"] == location
    assert all("Path=/find" in cookie for cookie in response.headers.get_all("Set-Cookie"))


@pytest.mark.parametrize("path", ["/preferences", "/preferences/sites"])
def test_another_site_cannot_change_preferences(site, path):
    response = site.request(path, form={"block": "a.example"}, headers={"Sec-Fetch-Site": "cross-site"})
    assert (response.status, response.headers["Set-Cookie"]) == (403, None)


def test_one_visitors_settings_do_not_reach_another_through_the_cache(site):
    own = {
        "Cookie": "4got_preferences=off:beta|on:broken; 4got_sites=block:tides.example|pin:physics.example"
    }
    mine, theirs = search(site, "shared", own), search(site, "shared")
    assert (mine["results"][0]["url"], engines_of(mine)) == (PAGES[4][0], {"alpha"})
    assert TITLE not in [result["title"] for result in mine["results"]]
    assert [name for name, _ in mine["unresponsive_engines"]] == ["broken"]
    assert (theirs["results"][0]["title"], engines_of(theirs)) == (TITLE, {"alpha", "beta"})
    assert engines_of(search(site, "!beta shared", own)) == {"beta"}


def test_full_cookies_are_said_and_lose_nothing(site):
    sites = [f"site{number:03}.example" for number in range(250)]
    response = site.request("/preferences", form={"theme": "dark", "block": "\r\n".join(sites)})
    assert (response.status, response.headers["Set-Cookie"]) == (400, None)
    assert "are full" in response.text
    assert sites[-1] in response.text
    nearly_full = {"Cookie": "4got_sites=block:" + ":".join(sites[:199])}
    response = site.request("/preferences/sites", form={"pin": "one-more.example"}, headers=nearly_full)
    assert (response.status, "are full" in response.text) == (400, True)
    assert site.request("/preferences/sites", form={"reset": sites[0]}, headers=nearly_full).status == 303


def image_link(site, path):
    return re.search(r'src="(/image/[^"]+)"', site.request("/search", {"q": f"!images {path}"}).text)[1]


def test_the_image_proxy_passes_on_a_picture_and_nothing_of_the_visitor(site, web):
    web.serve("/mislabelled", png(), "text/html", headers={"Set-Cookie": "tracker=1"})
    response = site.request(image_link(site, "/mislabelled"), headers={"Cookie": "a=1", "Referer": site.url})
    assert (response.body, response.headers["Content-Type"]) == (png(), "image/png")
    assert response.headers["Set-Cookie"] is None
    assert not {"Cookie", "Referer"} & web.seen("/mislabelled")[0].headers.keys()


def test_the_image_proxy_refuses_all_else(site, web):
    web.serve("/vector", '<svg xmlns="http://www.w3.org/2000/svg"/>', "image/png")
    web.serve("/huge", png() + bytes(MAX_BYTES), "image/png")
    with Web() as private:  # not among the addresses that the configuration allows
        web.serve("/moved", "", status=302, headers={"Location": private.serve("/", png(), "image/png")})
        links = [image_link(site, path) for path in ("/vector", "/huge", "/moved")]
        assert [site.request(link).status for link in links] == [415, 502, 502]
        assert private.requests == []
    signature, other_url = links[0].rpartition("/")[0], links[1].rpartition("/")[2]
    assert site.request(f"{signature}/{other_url}").status == 403


@pytest.mark.parametrize("nothing", ["", "0", "null", "None"])
def test_an_optional_parameter_that_holds_nothing_counts_as_left_out(site, nothing):
    names = (
        "pageno",
        "timeout_limit",
        "language",
        "time_range",
        "since",
        "until",
        "sort",
        "lens",
        "categories",
    )
    assert site.search("tides", **dict.fromkeys(names, nothing))["results"] == site.search("tides")["results"]


def test_time_to_first_results_is_measured_and_no_query_is_kept(site):
    site.request("/search?q=confidential")
    metrics = site.request("/metrics").text
    assert re.search(r'fourgot_first_results_seconds_count\{delivery="streamed".*\} [1-9]', metrics)
    assert "confidential" not in metrics + site.log


@pytest.mark.parametrize("path", ["/", "/search?q=tides", "/preferences"])
def test_a_page_loads_under_50_kb_of_styles_and_scripts(site, path):
    files = set(re.findall(r'"(/static/[^"]+\.(?:css|js)[^"]*)"', site.request(path).text))
    assert 0 < sum(len(site.request(file).body) for file in files) < 50_000
