"""Plugins in real searches, with two runners."""

import asyncio
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from aiohttp.web import Response

from fourgot.search.hooks import ABSENT
from fourgot_gateway.notices import word
from tests.harness import Cluster, Web, eventually, reference
from tests.harness.upstreams import json_engine
from tests.plugins.support import connected, each_result, plugin_processes

URLS = ["https://example.com/", "https://www.taboola.com/ad", "https://github.com/lua/lua"]
LIMITS = "plugins { timeout-seconds 0.2; memory-megabytes 8; wait-seconds 30; }"


def marking(mark):
    return each_result(f'result.title = result.title .. " {mark}"')


class Searches:
    def __init__(self, web):
        results = [{"url": url, "title": "Title", "content": "Text"} for url in URLS]
        self.engine = json_engine(
            "local", web.serve("/engine", {"results": results}), "min-interval-seconds 0"
        )
        services = ["plugin-runner", "plugin-runner", "search-worker", "gateway"]
        self.cluster = Cluster(services, self.engine + LIMITS)
        self.web = web

    def runners(self):
        return [process for process in self.cluster.processes if "plugin-runner" in process.popen.args]

    def install(self, settings=LIMITS, **plugins):
        self.ask(lambda runners: runners.install(settings, **plugins))

    def states(self, id):
        return [(info.state, info.error) for info in self.ask(lambda runners: runners.info(id))]

    def ask(self, question):
        async def connect_and_ask():
            async with connected(self.cluster, self.engine) as runners:
                return await question(runners)

        with ThreadPoolExecutor() as thread:  # the browser holds this thread's event loop
            return thread.submit(asyncio.run, connect_and_ask()).result()

    def hang_up(self, **plugins):
        """Save files, and reload as an operator does."""
        for name, source in plugins.items():
            self.cluster.write(f"plugins/{name}.lua", source)
        expected = self.cluster.log.count("loaded plugins") + len(self.runners())
        self.runners()[0].popen.send_signal(signal.SIGHUP)
        eventually(lambda: self.cluster.log.count("loaded plugins") == expected)

    def titles(self):
        return [result["title"] for result in self.cluster.search("title")["results"]]

    def page(self):
        return self.cluster.request("/search", {"q": "title"}).text


@pytest.fixture(scope="module")
def searches():
    with Web() as web:
        searches = Searches(web)
        with searches.cluster:
            yield searches


def test_the_specifications_samples_run_unchanged(searches):
    samples = {file.stem: file for file in reference("spec/examples").glob("*.lua")}
    searches.install('plugin "enrich_github" { http-get false; }', **samples)
    eventually(lambda: [r["url"] for r in searches.cluster.search("title")["results"]] == [URLS[0], URLS[2]])
    assert URLS[0] in searches.page()
    assert "Blocked ad domain: taboola.com" in searches.cluster.log
    assert {id: searches.states(id) for id in samples} == {
        id: [("active", "")] * 2 for id in ("block_ads", "enrich_github", "example")
    }


def test_the_engine_is_asked_what_on_search_returns(searches):
    searches.install(a='function on_search(query) return query .. " reviews" end')

    def asked():
        searches.cluster.search("title")
        return searches.web.seen("/engine")[-1].query["q"]

    eventually(lambda: asked() == "title reviews")


def test_a_plugins_engine_has_a_tab_pacing_and_health_like_any_other(searches):
    def search(query):
        answer = searches.cluster.search(query)
        return [each["title"] for each in answer["results"]], dict(answer["unresponsive_engines"])

    searches.install(
        paced="""plugin = { engine = { category = "recipes", min_interval = 600 } }
            function on_engine(query) return { { url = "https://example.com/", title = query } } end""",
        down='plugin = { engine = { category = "news" } } function on_engine() return nil, "away" end',
        marks=marking("marked"),
    )
    eventually(lambda: search("!recipes soup") == (["soup marked"], {}))
    assert [search(f"!paced soup {n}")[0] for n in range(20)][-1] == []
    assert search("!paced soup") == (["soup marked"], {})  # from the cache
    assert [search(f"!down {n}")[1]["down"] for n in range(5)][-1].startswith("Suspended")


def test_on_rank_orders_each_batch_and_holds_no_early_result_back(searches):
    first_batch_read = threading.Event()

    async def held(_):
        await asyncio.to_thread(first_batch_read.wait, 30)
        return Response()

    searches.install(
        f'{LIMITS}\nfetch {{ allow "{searches.web.address}"; }}\nsearch {{ timeout-seconds 30; }}',
        late=f"""function on_engine()
            http_get("{searches.web.handle("/held", held)}")
            return {{ {{ url = "https://a.late.example/", title = "A" }},
                      {{ url = "https://b.late.example/", title = "B" }} }}
        end""",
        backwards="""function on_rank(results)
            table.sort(results, function(a, b) return a.url > b.url end)
            return results
        end""",
    )
    eventually(
        lambda: "late" in [engine["name"] for engine in searches.cluster.request("/config").json()["engines"]]
    )
    with searches.cluster.open("/search", {"q": "title"}) as response:
        page = ""
        while URLS[0] not in page:
            page += response.readline().decode() or pytest.fail("the page ended")
        first_batch_read.set()
        page += response.read().decode()
    wanted = [URLS[1], URLS[2], URLS[0], "https://b.late.example/", "https://a.late.example/"]
    assert sorted(wanted, key=page.index) == wanted


MISBEHAVIOUR = {
    "throws": ('error("on purpose")', "2: on purpose"),
    "throws a table": ("error({})", "2: raised a table as its error"),
    "has a bug": ("local _ = result.missing.field", "2: attempt to index a nil value"),
    "misuses a helper": ("html_escape(nil)", "2: bad argument"),
    "opens a file": ('io.open("notes.txt")', "2: attempt to index a nil value (global 'io')"),
    "requires a module": ('require("os")', "2: attempt to call a nil value (global 'require')"),
    "sets a finalizer": ("setmetatable({}, {__gc = print})", "2: __gc is not allowed"),
    "loops": ("while true do end", "2: timed out after 0.2 s"),
    "loops in pcall": ("while true do pcall(function() while true do end end) end", "2: timed out"),
    "loops in a handler": ("xpcall(error, function() while true do end end)", "2: timed out"),
    "loops on fetches": ('while true do http_get("not a URL") end', "2: timed out"),
    "backtracks": ('("a"):rep(200):find(("a*"):rep(20) .. "b")', "1: timed out after 0.2 s, inside"),
    "repeats nothing": ('(""):rep(2^60)', "1: timed out after 0.2 s, inside"),
    "moves nothing": ("table.move({}, 1, 2^60, 2)", "1: timed out after 0.2 s, inside"),
    "recurses": ("local function f() return 1 + f() end f()", "2: not enough memory"),
    "repeats too much": ('("x"):rep(2^30)', "2: not enough memory"),
    "hoards": ('local t = {} while true do t[#t + 1] = ("x"):rep(1e5) end', "2: not enough memory"),
    "hoards JSON": ('local t = {} while true do t[#t + 1] = json_decode(BIG) end', "2: not enough memory"),
    "returns a string": ('do return "kept" end', "1: on_result returned a string"),
    "returns true": ("do return true end", "1: on_result returned a boolean"),
    "returns no link": ('do return {title = "x"} end', "1: on_result returned a wrong value"),
    "returns a wrong field": ("result.title = {}", "1: on_result returned a wrong value"),
    "returns itself": ("result.authors = {result}", "1: a table holds itself"),
}  # fmt: skip


@pytest.mark.parametrize("name", MISBEHAVIOUR)
def test_a_misbehaving_plugin_costs_only_itself(searches, name):
    body, error = MISBEHAVIOUR[name]
    big = """\nBIG = '["' .. ("x"):rep(1e6) .. '"]'"""
    searches.install(a=marking("a"), bad=each_result(body) + big, c=marking("c"))
    searches.ask(lambda runners: runners.announced("on_result"))
    assert searches.titles() == ["Title a c"] * 3
    eventually(lambda: [state for state, _ in searches.states("bad")] == ["disabled"] * 2)
    for _, reason in searches.states("bad"):
        assert reason.startswith(f"bad.lua:{error}")
        assert f"until the next reload: {reason}" in searches.cluster.log
    assert searches.titles() == ["Title a c"] * 3


def test_reloading_fails_no_search(searches):
    searches.install(a=marking("0"))
    seen, stop = [], []

    def keep_searching():
        while not stop:
            seen.append(searches.titles())

    eventually(lambda: searches.titles() == ["Title 0"] * 3)
    with ThreadPoolExecutor() as threads:
        searching = [threads.submit(keep_searching) for _ in range(2)]
        try:
            for version in "123":
                searches.hang_up(a=marking(version))
                eventually(lambda version=version: seen[-1:] == [[f"Title {version}"] * 3])
        finally:
            stop.append(True)
        for thread in searching:
            thread.result()
    assert all(titles in [[f"Title {version}"] * 3 for version in "0123"] for titles in seen)
    eventually(lambda: [len(plugin_processes(runner)) for runner in searches.runners()] == [1, 1])


def test_a_broken_version_leaves_the_old_one_and_a_fixed_one_comes_back(searches):
    searches.install(a=marking("old"))
    searches.hang_up(a="function on_result(")
    assert searches.titles() == ["Title old"] * 3
    for state, error in searches.states("a"):
        assert state == "active"
        assert error.startswith("a.lua:1:") and "previous version is still running" in error

    searches.hang_up(a=each_result('error("worse")'))
    assert searches.titles() == ["Title"] * 3
    eventually(lambda: searches.states("a") == [("disabled", "a.lua:2: worse")] * 2)

    searches.hang_up(a=marking("fixed"))
    eventually(lambda: searches.titles() == ["Title fixed"] * 3)
    assert searches.states("a") == [("active", "")] * 2


def test_markup_and_styles_from_on_render_work_and_scripts_do_not(searches, page):
    added = """<style>#added { color: rgb(1, 2, 3) }</style><p id=added style='width: 77px'>Hello</p>
               <script>document.getElementById('added').remove()</script>"""
    searches.install(a=f'function on_render(html) return (html:gsub("</main>", [[{added}</main>]])) end')
    eventually(lambda: "Hello" in searches.page())
    page.goto(f"{searches.cluster.url}/search?q=title")
    look = "p => [getComputedStyle(p).color, getComputedStyle(p).width]"
    assert page.locator("#added").evaluate(look) == ["rgb(1, 2, 3)", "77px"]


def test_a_runner_that_starts_later_knows_what_is_disabled_and_none_leaves_a_process(searches):
    searches.install(a=marking("a"), bad=each_result('error("once")'))
    eventually(lambda: searches.titles() == ["Title a"] * 3)
    eventually(lambda: [state for state, _ in searches.states("bad")] == ["disabled"] * 2)
    searches.cluster.start("plugin-runner")
    assert searches.states("bad") == [("disabled", "bad.lua:2: once")] * 3

    children = [child for runner in searches.runners() for child in plugin_processes(runner)]
    for runner, how in zip(searches.runners(), [signal.SIGTERM, signal.SIGINT, signal.SIGKILL], strict=True):
        assert runner.stop(how) in (0, -signal.SIGKILL)
    eventually(lambda: not any(map(is_alive, children)))
    assert searches.titles() == ["Title"] * 3
    assert word(ABSENT) in searches.page()
    assert "Traceback" not in searches.cluster.log and "a request failed" not in searches.cluster.log


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
