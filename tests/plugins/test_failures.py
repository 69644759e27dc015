"""Plugins that go wrong, and the files that people save."""

import asyncio

import psutil
import pytest

from tests.plugins.support import each_result, plugin_processes, result

GOOD = each_result('result.title = result.title .. "+"')
LIMITS = "plugins { timeout-seconds 0.2; memory-megabytes 8; }"


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("function on_result(\n  return", "bad.lua:2: <name> or '...' expected near 'return'"),
        ('\nerror("at the start")', "bad.lua:2: at the start"),
        ("\nwhile true do end", "bad.lua:2: timed out after 0.2 s"),
        ("on_result = 5", "bad.lua: on_result must be a function, not a number"),
        ("\nplugin = {name = “Curly”}", "bad.lua:2: unexpected symbol near '<\\226>'; replace the curly"),
        ("local café = 1", "bad.lua:1: unexpected symbol near '<\\195>'; accents, long dashes and no-break"),
        ('-- café'.encode("cp1252"), "bad.lua: is not UTF-8"),
        (GOOD.encode("utf-16"), "bad.lua: is not UTF-8"),
        (b"\x1bLuaT\x00", "bad.lua: attempt to load a binary chunk"),
        (" " * 3_000_000, "bad.lua: is larger than 2 MB"),
    ],
    ids=lambda value: value[:30],
)  # fmt: skip
async def test_a_file_that_cannot_load_says_where_and_why(runners, source, error):
    plugins = await runners.install(LIMITS, bad=source)
    assert plugins["bad"].state == "disabled"
    assert plugins["bad"].error.startswith(error)


async def test_a_file_from_windows_reads_like_a_clean_one(runners):
    source = each_result('result.title = [[“é”\nè]]\nif engine == "bad" then error("here") end')
    await runners.install()
    for name in ("plugins/._Café.lua", "plugins/Café.lua~", "plugins/Café.LUA"):
        runners.cluster.write(name, source.replace("\n", "\r\n").encode("utf-8-sig"))
    assert list(await runners.reload()) == ["Café"]
    assert await runners.on_result() == [result(title="“é” è")]
    await runners.on_result(engine="bad")
    assert (await runners.info("Café"))[0].error == "Café.LUA:4: here"


async def test_batches_caught_behind_a_kill_get_the_other_plugins(runners):
    bad = each_result('if engine == "bad" then (""):rep(2^60) end')
    await runners.install(LIMITS, a=GOOD, bad=bad, c=GOOD)
    batches = await asyncio.gather(*(runners.on_result(engine=engine) for engine in ("bad", "x", "y", "z")))
    assert batches == [[result(title="Title++")]] * 4
    assert [(await runners.info(id))[0].errors for id in ("a", "bad", "c")] == [0, 1, 0]


async def test_a_failure_part_way_through_undoes_that_plugins_work_on_the_batch(runners):
    await runners.install(bad=each_result('if result.title == "1" then return nil end error("second")'))
    results = [result(title="1"), result(title="2")]
    assert await runners.on_result(*results) == results


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("function on_search() return {} end", "on_search returned a table; return a string or nil"),
        ('function on_search() return ("q"):rep(2001) end', "length <= 2000"),
        ("function on_render() return 1 end", "on_render returned a number; return a string or nil"),
        ('function on_render() return ("x"):rep(5e6) end', "on_render returned more than 4 MB"),
    ],
)
async def test_a_wrong_query_or_page_leaves_the_original(runners, source, error):
    await runners.install(bad=source)
    assert (await runners.on_search("query"), await runners.on_render("page")) == ("query", "page")
    (info,) = await runners.info("bad")
    assert info.state == "disabled"
    assert error in info.error


async def test_a_process_killed_from_outside_is_replaced_and_its_batch_run_again(runners, site):
    url = site.serve("/held", "fetched", delay=0.5)
    await runners.install(a=each_result(f'result.title = http_get("{url}")'))
    (process,) = plugin_processes(runners.cluster.processes[0])
    assert "MODEL_KEY" not in process.environ() and "FOURGOT_REDIS_URL" not in process.environ()
    assert process.rlimit(psutil.RLIMIT_NOFILE) == (0, 0)
    batch = asyncio.create_task(runners.on_result())
    while not site.seen("/held"):
        await asyncio.sleep(0.01)
    process.kill()
    assert await batch == [result(title="fetched")]
    assert (await runners.info("a"))[0].state == "active"
