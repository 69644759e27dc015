"""One contract, in each language. The plugins in `contract/` are the same plugin, written three times."""

import asyncio
import json
import signal
import time
from pathlib import Path

import psutil
import pytest
from aiohttp.web import Response

from fourgot.messages.operations import METRICS
from fourgot.messages.plugins import LIST_TOOLS, EngineReply, PluginTool, RunnerStatus, ToolReply
from fourgot.messages.search import InstantAnswer
from tests.harness import eventually_async
from tests.plugins.support import SECRET, each_result, plugin_processes, result
from tests.plugins.wasm import build_wasm

SOURCES = Path(__file__).parent / "contract"
SETTINGS = 'plugin "contract" { config { words "one"; token env="PLUGIN_TOKEN"; }; }'
LIMITS = "plugins { timeout-seconds 0.3; memory-megabytes 8; }"
LINES = {"throw": {".lua": 44, ".ts": 48}, "hook": {".lua": 43, ".ts": 46}}


@pytest.fixture(scope="module", params=[".lua", ".ts", ".wasm"])
def source(request, tmp_path_factory):
    if request.param == ".wasm":
        return build_wasm(tmp_path_factory.mktemp("wasm"), "contract", SOURCES / "contract.assembly.ts")
    return SOURCES / f"contract{request.param}"


async def install(runners, source, settings=SETTINGS, **others):
    return (await runners.install(settings, **{source.name: source}, **others))["contract"]


async def call(runners, name, *given, plugin="contract"):
    """A function's value, or its error as ("error", text)."""
    reply = await runners.on_tool(plugin, "call", name=name, given=given)
    return ("error", reply.error) if reply.error else json.loads(reply.text)


async def test_every_hook(runners, source):
    info = await install(runners, source)
    assert (info.state, info.name, info.version, len(info.hooks)) == ("active", "Contract", "1.0", 7)
    assert info.warnings == ('on_results is not a hook; did you mean "on_result"?',)

    assert await runners.on_search('café "😀"', "news", language="de") == 'café "😀" news de'
    assert await runners.on_answer("contract", "ask") == [InstantAnswer("contract", "é ask")]
    assert await runners.on_answer("contract", "other") == []
    assert await runners.on_engine("contract", "q", page=2) == EngineReply(
        [result("https://example.com/2", "q")]
    )
    assert await runners.on_engine("contract", "down") == EngineReply(error="the site is down")
    paper = result(title="keep", authors=("Babbage",), width=640)
    assert await runners.on_result(result(title="drop"), result(title="change"), paper) == [
        result(title="change", snippet="bing"),
        paper,
    ]
    assert await runners.on_rank(*(result(f"https://example.com/{n}") for n in range(4))) == [2, 0, 1, 3]
    assert await runners.on_render("<p>") == "<p>querygeneral"
    assert await runners.bus.call(LIST_TOOLS, None, timeout=30) == [
        PluginTool("contract", "call", "Calls", {"type": "object", "properties": {}})
    ]

    await runners.announced(*info.hooks)
    ((instance, offer),) = runners.bus.roster.statuses("plugin-runner", RunnerStatus).items()
    assert [(e.id, e.name, e.category, e.shortcut, e.paging) for e in offer.engines] == [
        ("contract", "Contract", "it", "ct", True)
    ]
    assert offer.answers == ("contract",)
    (info,) = await runners.info("contract")
    assert (info.state, info.calls, info.drops) == ("active", 10, 1)
    assert info.warnings[-1] == "at its engine's last search: the site is down"
    metrics = (await runners.bus.call(METRICS, None, timeout=30, instance=instance)).decode()
    assert 'fourgot_plugin_calls_total{hook="on_rank",plugin="contract"}' in metrics


async def test_the_functions_for_text_time_and_settings(runners, source):
    await install(runners, source, other=each_result('result.title = tostring(config_get("token"))'))
    page = '<table><tr class="hit"><td><a href="/a?b=1&amp;c" hidden> One\n<b>é</b></a></td></tr></table>'
    (row,) = await call(runners, "html_select", page, "tr.hit")
    (link,) = await call(runners, "html_select", row["html"], "td > a")
    assert (link["text"], link["attributes"]) == ("One é", {"href": "/a?b=1&c", "hidden": ""})
    assert await call(runners, "html_select", page, "video") == []
    assert await call(runners, "html_select", page, "[[") == ("error", "not a valid CSS selector")
    assert await call(runners, "html_select", 5, "a") == (
        "error",
        "html_select was given the wrong arguments",
    )
    assert abs(await call(runners, "now") - time.time()) < 60
    assert await call(runners, "url_encode", "a b&c/é~") == "a%20b%26c%2F%C3%A9~"
    assert (
        await call(runners, "html_escape", "<a b=\"c\" d='e'>&")
        == "&lt;a b=&quot;c&quot; d=&#39;e&#39;&gt;&amp;"
    )
    assert await call(
        runners, "url_parse", "HTTPS://me:p@w@WWW.Example.com.:8443?q=caf%C3%A9+x&q=2&flag#top"
    ) == {
        "scheme": "https",
        "host": "www.example.com",
        "port": 8443,
        "path": "/",
        "query": "q=caf%C3%A9+x&q=2&flag",
        "params": {"q": "café x", "flag": ""},
        "fragment": "top",
    }
    assert (await call(runners, "url_parse", "https://real.example\\@other.example/"))[
        "host"
    ] == "real.example"

    assert [await call(runners, "config_get", key) for key in ("limit", "words", "none")] == [
        7,
        ["one"],
        None,
    ]
    assert (
        await call(runners, "config_get", "token") == "[hidden]"
    )  # it had the secret, and cannot pass it on
    assert (await runners.on_result())[0].title == "nil"
    await call(runners, "log", "the token is", SECRET, {"encoded": "only%2Ffor%20one%20plugin"})
    assert 'the token is\t[hidden]\t{"encoded":"[hidden]"}' in [line["message"] for line in runners.logged()]


async def test_fetching_is_guarded(runners, source, site, web):
    async def echo(request):
        seen = f"{request.method} {request.headers['X-Key']} {await request.text()}"
        return Response(text=seen, status=418, headers={"X-Reply": "yes"})

    await install(runners, source)
    options = {
        "url": site.handle("/contract/echo", echo),
        "method": "put",
        "headers": {"X-Key": "k"},
        "body": "é",
    }
    response = await call(runners, "http_request", options)
    assert (response["status"], response["body"], response["headers"]["x-reply"]) == (418, "PUT k é", "yes")
    assert await call(runners, "http_get", site.serve("/contract/text", "é")) == "é"
    assert await call(runners, "http_get", site.serve("/contract/gone", "", status=404)) == (
        "error",
        "HTTP 404",
    )

    unlisted = web.serve("/private", "secret")
    away = site.serve("/contract/away", "", status=302, headers={"Location": unlisted})
    assert await call(runners, "http_get", unlisted) == ("error", "not a public address")
    assert await call(runners, "http_request", {"url": away}) == ("error", "not a public address")
    for wrong in ({"method": "CONNECT"}, {"headers": {"X-Key": "a\r\nb: c"}}, {"header": {"a": "b"}}):
        assert (await call(runners, "http_request", options | wrong))[0] == "error"
    assert web.requests == []
    assert (await runners.info("contract"))[0].state == "active"


async def test_the_store_is_private_and_outlasts_a_reload(runners, source):
    await install(runners, source, **{f"other{source.suffix}": source})
    value = {"list": [1, 2.5, "é", False], "language": source.suffix}
    assert await call(runners, "store_set", "key", value) is True
    await runners.reload()
    assert await call(runners, "store_get", "key") == value
    assert await call(runners, "store_get", "key", plugin="other") is None
    assert await call(runners, "store_set", "key", False) is True
    assert await call(runners, "store_get", "key") is False
    assert await call(runners, "store_set", "key", None) is True
    assert await call(runners, "store_get", "key") is None
    assert (await call(runners, "store_set", "k" * 201, 1))[0] == "error"


async def test_files_sockets_and_the_environment_are_out_of_reach(runners, source, web):
    await install(runners, source)
    assert await runners.on_tool("contract", "reach") == ToolReply("[]")
    (process,) = plugin_processes(runners.cluster.processes[0])
    assert process.rlimit(psutil.RLIMIT_NOFILE) == process.rlimit(psutil.RLIMIT_NPROC) == (0, 0)
    assert not {"MODEL_KEY", "PLUGIN_TOKEN", "FOURGOT_REDIS_URL"} & set(process.environ())
    runners.cluster.write("private.txt", "private")
    refused = "only http and https URLs can be fetched"
    assert await call(runners, "http_get", (runners.cluster.data / "private.txt").as_uri()) == (
        "error",
        refused,
    )
    if source.suffix == ".wasm":  # Extism has an HTTP client of its own
        await call(runners, json.dumps({"url": web.serve("/own", "reached")}))
        assert "is not allowed" in (await runners.info("contract"))[0].error
        assert web.requests == []


@pytest.mark.parametrize(
    ("fault", "place", "error"),
    [
        ("throw", "throw", "on purpose"),
        ("loop", None, "timed out after 0.3 s"),
        ("hoard", None, "not enough memory"),
        (
            "wrong",
            "hook",
            "on_tool returned a wrong value: Expected `str | object | null`, got `int`; return text",
        ),
    ],
)
async def test_a_fault_disables_only_its_plugin(runners, source, fault, place, error):
    await install(runners, source, LIMITS, other=each_result('result.title = "Other"'))
    assert await runners.on_tool("contract", fault) == ToolReply(error="its plugin is not running")
    (info,) = await runners.info("contract")
    assert (info.state, info.errors) == ("disabled", 1)
    assert info.error.startswith(f"{source.name}:") and error in info.error
    if line := LINES.get(place, {}).get(source.suffix):
        assert info.error.startswith(f"{source.name}:{line}: {error}")
    assert await runners.on_result() == [result(title="Other")]
    await runners.announced("on_result")


async def test_a_frozen_process_is_replaced_and_a_broken_version_is_not_taken(runners, source):
    await install(runners, source)
    (frozen,) = plugin_processes(runners.cluster.processes[0])
    frozen.send_signal(signal.SIGSTOP)
    assert await asyncio.gather(runners.on_render("a"), runners.on_render("b")) == [
        "aquerygeneral",
        "bquerygeneral",
    ]
    await eventually_async(lambda: not frozen.is_running())

    info = (await runners.update(SETTINGS, **{source.name: "( not a plugin"}))["contract"]
    assert info.state == "active" and "the previous version is still running" in info.error
    assert await runners.on_render("c") == "cquerygeneral"
