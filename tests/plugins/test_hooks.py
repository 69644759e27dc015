"""How hooks pass through the plugins."""

import pytest

from fourgot.config.plugins import SandboxSettings
from fourgot.messages.notices import notice
from fourgot.messages.operations import METRICS
from fourgot.messages.plugins import ON_RENDER, ON_RESULT, OnRender
from fourgot.search.hooks import TOO_SLOW, Hooks
from fourgot.service.reloading import current_warnings
from tests.plugins.support import each_result, result


def marking(mark):
    return f"""
        function on_result(result) result.title = result.title .. " {mark}" return result end
        function on_render(html) return html .. " {mark}" end
    """


async def test_an_answer_can_have_a_title_and_rows(runners):
    rows = '{ { name = "High", value = 4.5 }, { name = " Low\\n", value = "1 m" } }'
    await runners.install(
        tide=f'function on_answer() return {{ text = "Rising", title = "Tide", rows = {rows} }} end',
        bare='function on_answer() return { text = "Flat", rows = {} } end',
    )
    (tide,), (bare,) = await runners.on_answer("tide", "tide"), await runners.on_answer("bare", "tide")
    assert (tide.title, tide.facts, bare.facts) == ("Tide", (("High", "4.5"), ("Low", "1 m")), ())


async def test_results_and_pages_chain_in_alphabetical_order(runners):
    await runners.install(c=marking("c"), B=marking("B"), a=marking("a"), b2="function on_render() end")
    assert await runners.on_result() == [result(title="Title a B c")]
    assert await runners.on_render("page") == "page a B c"


async def test_the_first_query_that_is_not_nil_wins(runners):
    await runners.install(
        a="function on_search() return nil end",
        b="""function on_search(query, category, params)
                 return table.concat({query, category, params.page, params.language,
                                      tostring(params.time_range), params.safesearch}, " ")
             end""",
        c='function on_search() return "never" end',
    )
    assert await runners.on_search("café", "news", page=2, language="de") == "café news 2 de nil 1"
    assert (await runners.info("c"))[0].calls == 0


async def test_a_dropped_result_is_counted_and_reaches_no_later_plugin(runners):
    await runners.install(a=each_result('if result.title == "Ad" then return nil end'), b=each_result(""))
    assert await runners.on_result(result(title="Ad"), result()) == [result()]
    (a,), (b,) = await runners.info("a"), await runners.info("b")
    assert (a.calls, a.drops, b.calls, b.drops) == (2, 1, 1, 0)
    assert a.seconds > 0
    (beat,) = runners.bus.roster.alive("plugin-runner")
    metrics = (await runners.bus.call(METRICS, None, timeout=30, instance=beat.instance)).decode()
    assert 'fourgot_plugin_state{plugin="a",state="active"} 1.0' in metrics
    assert 'fourgot_plugin_drops_total{plugin="a"}' in metrics


async def test_a_plugin_sees_the_engine_and_every_field(runners):
    await runners.install(
        a=each_result("""
            result.snippet = result.snippet .. engine .. result.width
            result.width = result.width / 2
            table.insert(result.authors, "Lovelace")
            result.private = function() end
        """),
        b=each_result('result.authors[1] = "C. Babbage"'),
    )
    paper = result(width=640, authors=("Babbage",), doi="10.1/x")
    assert await runners.on_result(paper, engine="arxiv") == [
        result(snippet="arxiv640", width=320, authors=("C. Babbage", "Lovelace"), doi="10.1/x")
    ]


@pytest.mark.parametrize("name", ["a.lua", "a.js"])
async def test_a_change_to_a_field_other_than_the_text_counts(runners, name):
    sources = {
        "a.lua": each_result("if not result.pdf then result.doi = not result.doi and '10.1/new' or nil end"),
        "a.js": """export function on_result(result) {
            if (!result.pdf) result.doi = result.doi ? undefined : "10.1/new";
            return result;
        }""",
    }
    await runners.install(**{name: sources[name]})
    kept = result(pdf="https://example.com/a.pdf", doi="10.1/kept")
    assert await runners.on_result(result(), result(width=3), result(doi="10.1/old"), kept) == [
        result(doi="10.1/new"),
        result(width=3, doi="10.1/new"),
        result(),
        kept,
    ]


async def test_what_a_plugin_returns_is_checked_like_an_engines_result(runners):
    await runners.install(
        a=each_result("""
            if result.title == "script" then result.url = "javascript:alert(1)" end
            if result.title == "image" then result.thumbnail = "file:///x.png" end
            if result.title == "long" then result.title = ("x"):rep(5000) end
            if result.title == "cut" then result.title = ("é\\nè"):sub(1, 4) end
            if result.title == "bare" then return {url = result.url, title = "new"} end
        """)
    )
    titles = ["script", "image", "long", "cut", "bare"]
    assert await runners.on_result(*(result(title=title) for title in titles)) == [
        result(title="image"),
        result(title="x" * 299 + "…"),
        result(title="é \ufffd"),
        result(title="new"),
    ]


async def test_plugins_keep_their_state_and_share_none(runners):
    await runners.install(
        a="""
            secret, count = "mine", 0
            string.upper, table.concat, json_encode = nil, nil, nil
            string.gsub = function() error("replaced") end
            function string.twice(text) return text .. text end
        """
        + each_result('count = count + 1; result.title = ("a"):twice() .. count'),
        b=each_result("result.snippet = string.upper(tostring(secret or string.twice)) .. json_encode({1})"),
    )
    await runners.on_result()
    assert await runners.on_result() == [result(title="aa2", snippet="NIL[1]")]


async def test_settings_reach_only_their_plugin(runners):
    show = each_result(
        'result.title = result.title .. json_encode({config_get("n"), config_get("list"), config_get("on")})'
    )
    await runners.install('plugin "a" { config { n 3; list "x" "y"; on false; }; }', a=show, b=show)
    assert await runners.on_result() == [result(title='Title[3,["x","y"],false][]')]


async def test_the_operator_has_the_last_word_on_what_is_on(runners):
    shy = "plugin = {enabled = false}"
    plugins = await runners.install(
        'plugin "a" { enabled false; }\nplugin "b" { enabled true; }\nplugin "typo_c" { enabled true; }',
        a='log("a ran")' + marking("a"),
        b=shy + marking("b"),
        typo_d=shy + marking("d"),
    )
    assert [plugin.state for plugin in plugins.values()] == ["off", "active", "off"]
    assert await runners.on_result() == [result(title="Title b")]
    messages = [line["message"] for line in runners.logged()]
    assert "a ran" not in messages
    nearly = notice("settings-nearly-match-a-plugin", plugin="typo_c", likely="typo_d")
    assert await current_warnings(runners.bus) == [nearly]
    assert "result pages are sent whole, not streamed, for the on_render of b" in messages


async def test_the_heartbeat_names_only_hooks_that_are_running(runners):
    await runners.install(a=each_result(""), b='function on_search() error("no") end')
    await runners.announced("on_result", "on_search")
    await runners.on_search("query")
    await runners.announced("on_result")


async def test_log_lines_name_their_plugin_and_are_bounded(runners):
    await runners.install(chatty=each_result('for i = 1, 100000 do log("line\\n", i) end'))
    await runners.on_result()
    lines = [line["message"] for line in runners.logged() if line.get("plugin") == "chatty"]
    assert lines[0] == "line\n\t1"
    assert len(lines) == 100


async def test_a_batch_that_nobody_waits_for_is_abandoned_without_blame(runners):
    await runners.install(
        slow=each_result("""
            seen = (seen or 0) + 1
            if result.title == "slow" then for _ = 1, 3e6 do end end
            result.title = tostring(seen)
        """)
    )
    await runners.announced("on_result")
    hooks, batch = Hooks(runners.bus, SandboxSettings(wait_seconds=0.3)), [result(title="slow")] * 2000
    assert await hooks.run(ON_RESULT, {"bing": batch}, {}) == {}
    assert hooks.notice == TOO_SLOW
    (after,) = await runners.on_result()
    assert int(after.title) < 2000
    assert [line for line in runners.logged() if line["level"] == "error"] == []


async def test_no_message_is_sent_for_a_hook_that_no_plugin_defines(runners):
    await runners.install(a=each_result(""))
    await runners.announced("on_result")
    hooks, unchanged = Hooks(runners.bus, SandboxSettings()), "only a runner would answer with the page"
    assert await hooks.run(ON_RENDER, OnRender("page", "query", "general"), unchanged) == unchanged
    assert hooks.notice is None


async def test_a_batch_keeps_its_engines_apart_and_only_changes_come_back(runners):
    await runners.install(
        a=each_result('if engine == "bing" then return nil end'),
        b=each_result('if engine ~= "yahoo" then result.title = engine end'),
    )
    batch = {engine: [result(), result()] for engine in ("brave", "bing", "yahoo")}
    changed = await runners.bus.call(ON_RESULT, batch, timeout=30)
    assert changed == {"brave": [result(title="brave")] * 2, "bing": []}
