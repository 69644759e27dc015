"""Lenses, private engines, bang lists, formats and the other controls, through a whole instance."""

import csv
import html
import io
import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from xml.etree import ElementTree

import pytest
from aiohttp.web import json_response

from fourgot import keys
from fourgot.bus.client import MAX_QUEUE_LENGTH
from tests.harness import Cluster, eventually
from tests.harness.upstreams import json_engine

SITES = ("docs.example/guide/a", "docs.example/blog/b", "mdn.example/c", "spam.example/d", "shop.spam.test/e")
FORMULAS = ("=1+1", "+1", "-2", "@SUM(A1)", 'a "b", c <i>&amp;')
ON_SEARCH = """
function on_search(query)
    if query == "md5 hunter2" then return "!w leaked" end
    return ({["ask home"] = "!papers-at-home taxes :de", ["go away"] = "!w tides"})[query]
end
"""


def listing(*links):
    return {"results": [{"url": f"https://{link}", "title": link, "content": ""} for link in links]}


@pytest.fixture(scope="module")
def config(web):
    async def paged(request):
        page = int(request.query["page"])
        return json_response(
            listing("same.example/", f"www.paged.example/{page - 1}/", f"paged.example/{page}")
        )

    web.handle("/paged", paged)
    web.serve("/web", listing(*SITES) | {"spelling": ["tide"], "also": ["Tide tables", "tide clock"]})
    web.serve("/plain", listing("plain.example/"))
    web.serve("/home", listing("home.example/taxes"))
    web.serve("/patient", listing("patient.example/"), delay=0.6)
    cells = [
        {"url": f"https://a.example/{n}", "title": text, "content": text} for n, text in enumerate(FORMULAS)
    ]
    web.serve("/cells", {"results": cells})
    web.serve("/bangs.json", [{"t": "remote", "u": "https://remote.example/?q={{{s}}}"}])
    unasked = "default false"
    return "".join(
        [
            "server { searches-per-minute 0; }\nplugins { wait-seconds 30; }\n",
            'preferences { language "fr"; }\n',
            "search { default-engines false; timeout-seconds 30; }\n",
            f'search {{ icon-service "{web.url}/icons/{{site}}.ico"; }}\n',
            f'fetch {{ allow "{web.address}"; }}\n',
            f'search {{ bangs "bangs.json" "{web.url}/bangs.json"; }}\n',
            'lens "docs" { sites "docs.example/guide" "https://MDN.example/"; }\n',
            'lens "clean" { without-sites "spam.*" "mdn.example"; engines "web"; language "de"; }\n',
            json_engine("web", f"{web.url}/web", 'corrections "spelling"', 'related "also"').replace(
                "{query}", "{query}&language={language}"
            ),
            json_engine("plain", f"{web.url}/plain", "operators false"),
            json_engine("paged", f"{web.url}/paged", unasked).replace("{query}", "{query}&page={page}"),
            json_engine("cells", f"{web.url}/cells", unasked),
            json_engine("hasty", f"{web.url}/patient", unasked, "timeout-seconds 0.1"),
            json_engine("secret", f"{web.url}/home", 'require "deluxe"'),
            json_engine("safe", f"{web.url}/home", 'require "deluxe"', 'category "vault"'),
            json_engine("files", f"{web.url}/home", 'category "papers-at-home"'),
        ]
    )


@pytest.fixture(scope="module")
def site(config):
    bangs = [{"t": f"b{n}", "u": f"https://b{n}.example/{{{{{{s}}}}}}"} for n in range(10_000)]
    files = {"bangs.json": json.dumps(bangs), "plugins/routing.lua": ON_SEARCH}
    with Cluster(["plugin-runner", "search-worker", "gateway"], config, files) as cluster:
        yield cluster


def search(site, query, headers=None, **params):
    response = site.request("/search", {"q": query, "format": "json", **params}, headers=headers)
    assert response.status == 200, response.text
    return response.json()


def titles(site, query, headers=None, **params):
    return sorted(result["title"] for result in search(site, query, headers, **params)["results"])


def asked(web, engine):
    return web.seen(f"/{engine}")[-1].query


def test_a_lens_keeps_to_its_sites_and_tells_the_engines_that_understand(site, web):
    assert titles(site, "tides", lens="Docs") == [SITES[0], SITES[2]]
    assert asked(web, "web")["q"] == "tides (site:docs.example/guide OR site:mdn.example)"
    assert asked(web, "plain")["q"] == "tides"


def test_a_lens_drops_sites_and_brings_engines_and_filters(site, web):
    assert titles(site, "tides", lens="clean") == sorted(SITES[:2])
    assert asked(web, "web") == {"q": "tides -site:mdn.example", "language": "de"}
    search(site, "tides", lens="clean", language="it")
    assert asked(web, "web")["language"] == "it"


def test_an_unknown_lens_is_refused(site):
    response = site.request("/search", {"q": "a", "format": "json", "lens": "doc"})
    assert (response.status, response.json()["error"]) == (
        400,
        "There is no lens “doc”. Choose from docs, clean.",
    )


def test_or_and_brackets(site, web):
    assert titles(site, "(site:mdn.example OR site:spam.example) tides") == sorted(SITES[2:4])
    assert asked(web, "plain")["q"] == "tides"


def test_a_private_engine_is_not_asked_listed_or_served_from_the_cache_without_its_tier(site, web):
    deluxe, user = ({"X-API-Key": site.token(tier, tier)} for tier in ("deluxe", "user"))
    assert "home.example/taxes" in titles(site, "private", deluxe)
    for headers in (None, user, {"Cookie": "4got_preferences=on:secret; 4got_lenses=lens:x|engines:secret"}):
        for params in ({}, {"engines": "secret,plain"}):
            assert "home.example/taxes" not in titles(site, "private", headers, **params)
    for path in ("/config", "/preferences", "/autocompleter?q=!secr"):
        assert ["secret" in site.request(path, headers=one).text for one in (user, deluxe)] == [False, True]


@pytest.mark.parametrize(
    "params",
    [
        {"engines": "secret"},
        {"categories": "vault"},
        {"q": "my taxes !Secret"},
        {"q": "!vault my taxes"},
        {"lens": "x"},
    ],
)
def test_a_search_that_only_a_private_engine_can_take_is_refused_and_goes_nowhere(site, web, params):
    lens = {"Cookie": "4got_lenses=lens:x|engines:secret"}
    response = site.request("/search", {"q": "my taxes", "format": "json"} | params, headers=lens)
    assert response.status == 401
    assert "tier deluxe" in response.json()["error"]
    assert not [request for request in web.requests if "my taxes" in request.query.get("q", "")]


def test_an_icon_service_is_asked_by_the_gateway_once_and_never_about_a_private_result(site, web):
    web.serve("/icons/plain.example.ico", b"\0\0\1\0icon", "text/html")
    token = {"Authorization": f"Bearer {site.token('icons', 'deluxe')}"}
    page = site.request("/search?q=icons&engines=plain,paged,secret", headers=token).text
    links = {link.rpartition("/")[2]: link for link in re.findall(r'class="site-icon" src="([^"]+)"', page)}
    assert "home.example" in page and "home.example" not in links
    for _ in range(2):
        assert site.request(links["plain.example"]).headers["Content-Type"] == "image/x-icon"
    assert len(web.seen("/icons/plain.example.ico")) == 1
    assert ">P</text>" in site.request(links["paged.example"]).text  # the service has none


def test_no_plugin_sees_a_text_to_hash_until_the_visitor_searches_the_web(site):
    assert "2ab96390c7dbe3439de74d0c9b0b1767" in site.request("/search?q=md5+hunter2").text
    assert site.request("/search?q=md5+hunter2&web=true").status == 302  # the plugin's bang


def test_the_operator_names_a_tab(site):
    assert (
        titles(site, "a", categories="papers-at-home")
        == titles(site, "!papers-at-home a")
        == ["home.example/taxes"]
    )
    assert site.request("/config").json()["categories"] == ["general", "papers-at-home"]
    assert ">Papers at home</a>" in site.request("/search?q=a").text


def test_an_engine_has_its_own_deadline(site):
    assert search(site, "!hasty a")["unresponsive_engines"] == [["hasty", "timeout"]]


def test_later_pages_repeat_nothing(site):
    pages = [titles(site, "!paged a", pageno=page) for page in (1, 2, 3)]
    assert pages[1:] == [["paged.example/2"], ["paged.example/3"]]


def test_corrections_and_related_searches(site):
    found = search(site, "tidde")
    assert (found["corrections"], found["suggestions"]) == (["tide"], ["tide tables", "tide clock"])
    page = html.unescape(site.request("/search?q=tidde&lens=docs").text)
    assert re.search(r'Did you mean <a [^>]*href="/search\?q=tide&lens=docs"', page)
    assert 'href="/search?q=tide+clock&lens=docs"' in page


def test_the_operators_default_holds_until_the_visitor_chooses(site, web):
    search(site, "defaults")
    assert asked(web, "web")["language"] == "fr"
    saved = site.request("/preferences", form={"language": "all"}).headers.get_all("Set-Cookie")
    search(site, "defaults", {"Cookie": saved[0].partition(";")[0]})
    assert asked(web, "web")["language"] == ""


def test_bangs_from_a_file_and_a_url(site):
    def leads_to(query):
        return site.request("/search", {"q": query}).headers["Location"]

    assert leads_to("!b9999 a/b") == "https://b9999.example/a%2Fb"
    assert eventually(lambda: leads_to("a !remote")) == "https://remote.example/?q=a"
    assert site.request("/autocompleter?q=!b999").json()[1][:2] == ["!b999", "!b9990"]


def test_a_reload_fetches_a_list_of_bangs_again_and_keeps_it_while_its_server_is_down(site, web):
    def reload_gateway():
        asked = len(web.seen("/bangs.json"))
        site.processes[2].popen.send_signal(signal.SIGHUP)
        eventually(lambda: len(web.seen("/bangs.json")) > asked)

    web.serve("/bangs.json", [{"t": "newer", "u": "https://newer.example/?q={{{s}}}"}])
    reload_gateway()
    eventually(lambda: site.request("/search?q=!newer+a").status == 302)
    web.serve("/bangs.json", "", status=500)
    reload_gateway()
    eventually(lambda: "could not get a list of bangs" in site.log)
    assert site.request("/search?q=!newer+a").status == 302


def test_a_bang_from_on_search_takes_effect(site, web):
    assert titles(site, "ask home") == ["home.example/taxes"]
    assert asked(web, "home")["q"] == "taxes"
    assert 'aria-current="page">Papers at home' in site.request("/search?q=ask+home").text
    assert site.request("/search?q=go+away").headers["Location"].endswith("Search?search=tides")


def test_csv_cells_stay_text(site):
    response = site.request("/search", {"q": "!cells a", "format": "CSV"})
    rows = list(csv.DictReader(io.StringIO(response.text)))
    assert [row["title"] for row in rows] == [*(f"'{text}" for text in FORMULAS[:4]), FORMULAS[4]]
    assert (rows[0]["host"], rows[0]["engine"], rows[0]["type"]) == ("a.example", "cells", "result")


def test_rss(site):
    feed = ElementTree.fromstring(site.request("/search", {"q": "!cells <a>\uffff", "format": "rss"}).body)
    assert [item.findtext("title") for item in feed.iter("item")] == list(FORMULAS)
    assert feed.findtext("channel/item/link") == "https://a.example/0"
    description = feed.findall("channel/item/description")[-1].text
    assert "<" not in description
    assert html.unescape(description) == FORMULAS[-1]


def reload(site, config):
    site.configure(config)
    site.processes[1].popen.send_signal(signal.SIGHUP)


def test_a_reload_adds_an_engine_while_searches_run_and_keeps_the_cache(site, config, web):
    search(site, "kept")
    done = Event()

    def keep_searching():
        while not done.wait(0.02):
            assert "plain.example/" in titles(site, "kept")

    with ThreadPoolExecutor() as pool:
        searching = pool.submit(keep_searching)
        try:
            reload(site, config + json_engine("added", web.serve("/added", listing("added.example/"))))
            eventually(lambda: titles(site, "!added a") == ["added.example/"])
        finally:
            done.set()
        searching.result()
    assert [request.query["q"] for request in web.seen("/plain")].count("kept") == 1


def test_a_full_queue_is_a_503_that_spends_no_allowance(site, config):
    reload(site, config.replace("searches-per-minute 0", "searches-per-minute 2"))
    eventually(lambda: site.request("/search?q=a&format=json").status == 429)
    token, worker, queue = (
        {"X-API-Key": site.token("new", "user")},
        site.processes[1].popen,
        keys.jobs("search-worker"),
    )
    worker.send_signal(signal.SIGSTOP)
    try:
        site.redis.client.rpush(queue, *[""] * 2 * MAX_QUEUE_LENGTH)
        refused = [
            site.request("/search", {"q": "a", "format": form}, headers=token)
            for form in ("html", "json") * 2
        ]
    finally:
        site.redis.client.delete(queue)
        worker.send_signal(signal.SIGCONT)
    assert [(response.status, response.headers["Retry-After"]) for response in refused] == [(503, "2")] * 4
    assert [site.request("/search?q=a&format=json", headers=token).status for _ in range(3)] == [
        200,
        200,
        429,
    ]
