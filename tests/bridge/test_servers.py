"""One bridge, and servers that misbehave in every way, side by side."""

import asyncio
import json
import re
import sys

import pytest
from aiohttp import web as http

from fourgot.bus import Bus
from fourgot.messages.mcp import CALL_TOOL, BridgeStatus, ToolCall
from fourgot.messages.operations import METRICS
from tests.bridge.support import SERVERS, UNRULY, Caller, is_running, sample_snippet, server
from tests.harness import Cluster, eventually, eventually_async, free_port, reference

KEY = "key-for-the-server"
OWN_SECRET = "key-for-the-model"


async def plain_json_server(request):
    """Streamable HTTP at its simplest, behind a token."""
    if request.headers.get("Authorization") != f"Bearer {KEY}":
        raise http.HTTPUnauthorized
    message = await request.json()
    params = message.get("params", {})
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "serverInfo": {"name": "plain", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "stutter", "inputSchema": {"type": "object"}}]},
        "tools/call": {
            "content": [{"type": "text", "text": KEY * params.get("arguments", {}).get("times", 0)}]
        },
    }
    if message["method"] not in results:
        return http.Response(status=400 if "id" in message else 202)
    return http.json_response({"jsonrpc": "2.0", "id": message["id"], "result": results[message["method"]]})


@pytest.fixture(scope="module")
def cluster(web, tmp_path_factory):
    notes = tmp_path_factory.mktemp("notes")
    (notes / "bees.md").write_text("The hive in the orchard gave 31 kg of honey.")
    url = web.handle("/mcp", plain_json_server)
    config = [
        server("hangs", ["sleep", "3600"], "connect-timeout-seconds 3600"),
        server("unruly", UNRULY, f'env "API_KEY={KEY}" "PLAIN=a=b"\nmax-result-characters 5000'),
        server(
            "twin", UNRULY, 'tools "pid" "surroundings" "serch"\ncwd "sub"\nsecret "GIVEN" env="FOR_TWIN"'
        ),
        server("slow", UNRULY, 'tools "ignore" "freeze" "visit"\ntimeout-seconds 2'),
        server("strict", [*UNRULY, "strict"], 'tools "pid"\nprivate false'),
        server("crowded", [*UNRULY, "crowded"]),
        server("endless", [*UNRULY, "endless"]),
        server("sloppy", [*UNRULY, "sloppy"]),
        server("modern", [sys.executable, SERVERS / "modern.py"]),
        sample_snippet(notes),
        server("missing", ["no-such-program --flag"]),
        server("crashes", ["sh", "-c", "echo no licence >&2; exit 3"]),
        server("mute", ["sleep", "3600"], "connect-timeout-seconds 0.2"),
        server("babbles", ["seq", "20000"]),
        server("homeless", UNRULY, 'cwd "nowhere"'),
        server("keyless", UNRULY, 'secret "KEY" env="NOT_SET"'),
        server("remote", settings=f'url "{url}"\nheader "Authorization" "Bearer {KEY}"'),
        server("stranger", settings=f'url "{url}"'),
        server("public", settings=f'url "http://tools.invalid/mcp"\nheader "Authorization" "Bearer {KEY}"'),
        server("misplaced", settings=f'url "{web.url}/elsewhere"'),
        server("away", settings=f'url "http://127.0.0.1:{free_port()}/mcp"'),
    ]
    files = {
        "ai-research.kdl": "".join(config),
        "knowledge_base_mcp.py": reference("spec/examples/knowledge_base_mcp.py"),
        "sub/empty": "",
    }
    env = {"OPENAI_API_KEY": OWN_SECRET, "FOR_TWIN": "only-for-the-twin"}
    with Cluster(
        ["mcp-bridge"], f'search {{ proxy "http://all:x@{web.address}"; }}\n', files, env
    ) as started:
        yield started


@pytest.fixture
async def bridge(cluster):
    async with Bus(cluster.redis.url) as bus:
        yield Caller(bus)


async def test_a_server_that_hangs_holds_up_neither_start_up_nor_later_servers(bridge):
    await bridge.once("unruly")
    servers = await bridge.servers()
    assert list(servers)[:3] == ["hangs", "unruly", "twin"]
    assert (servers["hangs"].healthy, servers["hangs"].starting) == (False, True)
    assert (servers["unruly"].error, servers["unruly"].private, servers["strict"].private) == (
        "",
        True,
        False,
    )

    def announced():
        return [status.healthy for status in bridge.bus.roster.statuses("mcp-bridge", BridgeStatus).values()]

    await eventually_async(lambda: announced() and "unruly" in announced()[0])
    assert "hangs" not in announced()[0]


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("missing", '"no-such-program --flag" was not found; put each argument in quotes of its own'),
        ("crashes", "exited with status 3"),
        ("mute", "did not answer within 0.2 s"),
        ("babbles", "keeps writing lines that are not MCP messages"),
        ("endless", "does not end within"),
        ("homeless", "nowhere, is not a folder"),
        ("keyless", "NOT_SET, which is not set"),
        ("stranger", "answered HTTP 401 Unauthorized"),
        ("misplaced", "Not Found"),
        ("away", "cannot be reached"),
    ],
)
async def test_a_server_that_cannot_be_used_says_why(bridge, name, error):
    info = await bridge.once(name, lambda info: not info.starting)
    assert error in info.error
    assert (info.healthy, info.tools) == (False, [])
    result = await bridge.bus.call(CALL_TOOL, ToolCall(name, "any", {}), timeout=30)
    assert (result.is_error, result.text) == (True, f"The MCP server {name} is not connected at present.")


def test_restarts_back_off(cluster):
    def pauses():
        return re.findall(r"server crashes exited with status 3; trying again in (\S+) s", cluster.log)

    eventually(lambda: len(pauses()) >= 3)
    assert pauses()[:3] == ["0.5", "1", "2"]


async def test_the_specifications_sample_works_unchanged(bridge):
    assert await bridge.tools("local-kb") == ["search_knowledge_base"]
    # The sample would die of this call.
    forgetful = await bridge.call("local-kb", "search_knowledge_base")
    assert forgetful.is_error and "needs the arguments query" in forgetful.text
    found = await bridge.call("local-kb", "search_knowledge_base", query="HONEY")
    assert json.loads(found.text) == [
        {"file": "bees.md", "excerpt": "The hive in the orchard gave 31 kg of honey."}
    ]
    assert (await bridge.once("local-kb")).error == ""


async def test_a_server_that_must_hear_initialize_first_connects(bridge):
    await bridge.once("unruly")
    assert await bridge.tools("strict") == ["pid"]


async def test_all_pages_are_listed_and_each_server_answers_for_its_own_tools(bridge):
    tools = await bridge.tools("unruly")
    assert tools[:4] == ["pid", "visit", "surroundings", "search"]
    assert "grow" in tools
    assert await bridge.tools("twin") == ["pid", "surroundings"]
    assert (await bridge.call("unruly", "search", words="found")).text == "found"
    assert (await bridge.call("twin", "pid")).text != (await bridge.call("unruly", "pid")).text


async def test_an_allow_list_holds_for_calls_too_and_a_slip_in_it_is_named(bridge):
    assert (await bridge.once("twin")).error == 'has no tool "serch"; did you mean "search"?'
    result = await bridge.call("twin", "spawn")
    assert result.is_error and "does not offer" in result.text


async def test_too_many_tools_are_cut_with_a_warning(bridge):
    info = await bridge.once("crowded")
    assert len(info.tools) == 100
    assert "has 150 tools" in info.error


@pytest.mark.parametrize(
    ("name", "change", "new"), [("unruly", "grow", "grown"), ("modern", "learn", "learnt")]
)
async def test_list_changes_are_followed_in_both_eras(bridge, name, change, new):
    assert new not in await bridge.tools(name)
    changed = await bridge.call(name, change)
    assert changed.text == ("2026-07-28" if name == "modern" else "done")
    async with asyncio.timeout(15):  # sooner than the periodic listing
        await bridge.once(name, lambda info: new in [tool.name for tool in info.tools])
    assert (await bridge.call(name, new)).text == "here"


async def test_a_subprocess_gets_its_own_variables_and_none_of_4gots(bridge, cluster):
    await bridge.once("unruly")
    first = json.loads((await bridge.call("unruly", "surroundings")).text)
    twin = json.loads((await bridge.call("twin", "surroundings")).text)
    assert (first["cwd"], twin["cwd"]) == (str(cluster.data), str(cluster.data / "sub"))
    assert (first["env"]["PLAIN"], first["env"]["API_KEY"], twin["env"]["GIVEN"]) == (
        "a=b",
        "[hidden]",
        "[hidden]",
    )
    for seen in (first["env"], twin["env"]):
        assert "PATH" in seen
        assert not [name for name in seen if name.startswith(("FOURGOT", "OPENAI", "FOR_TWIN"))]
    assert "GIVEN" not in first["env"]


@pytest.mark.parametrize(
    ("tool", "arguments", "is_error", "text"),
    [
        ("reply", {"result": {"content": [], "structuredContent": {"größe": 3}}}, False, '{"größe": 3}'),
        ("reply", {"result": {"content": [{"type": "text", "text": "no"}], "isError": True}}, True, "no"),
        ("reply", {"result": {"content": "words"}}, True, "sent a reply that is not valid MCP: content"),
        ("refuse", {}, True, "answered with an error: not today"),
        ("half_an_emoji", {}, False, "cut ?"),
        ("repeat", {"piece": "ab", "times": 10**6}, False, "ab\n[Cut: these are the first 5000 of 2000000 "),
    ],
)
async def test_every_kind_of_reply_reaches_the_caller(bridge, tool, arguments, is_error, text):
    result = await bridge.call("unruly", tool, **arguments)
    assert text in result.text
    assert result.is_error == is_error
    assert len(result.text) < 5100


async def test_the_sdks_structured_copy_is_not_repeated(bridge):
    assert (await bridge.call("modern", "primes")).text.split() == ["2", "3", "5"]


async def test_calls_that_overlap_get_their_own_replies(bridge):
    results = await asyncio.gather(*(bridge.call("unruly", "search", words=str(n)) for n in range(30)))
    assert [result.text for result in results] == [str(n) for n in range(30)]


async def test_a_timeout_keeps_the_servers_state_and_a_frozen_server_is_replaced(bridge):
    await bridge.once("unruly")
    first = (await bridge.call("slow", "visit")).text
    ignored = await bridge.call("slow", "ignore")
    assert (ignored.is_error, ignored.text) == (True, "The MCP server slow did not answer within 2 s.")
    assert (await bridge.call("slow", "visit")).text == first.replace("Visit 1", "Visit 2")

    assert (await bridge.call("slow", "freeze")).is_error
    await bridge.once("slow", lambda info: info.healthy and info.error == "did not answer within 2 s")
    assert (await bridge.call("slow", "visit")).text.startswith("Visit 1 ")
    assert not is_running(int(re.findall(r"\d+", first)[1]))


async def test_a_server_that_dies_is_restarted_and_the_call_is_not_repeated(bridge, cluster, tmp_path):
    child = int((await bridge.call("unruly", "spawn")).text)
    result = await bridge.call("unruly", "die", note=str(tmp_path / "calls"))
    assert result.is_error and "disconnected before it had answered" in result.text
    info = await bridge.once("unruly", lambda info: info.healthy and info.error == "exited with status 1")
    assert "fatal: the key [hidden] was refused" in info.stderr
    assert "Unruly server 1.0 is starting" in info.stderr
    assert (tmp_path / "calls").read_text() == "called\n"
    assert not is_running(child)
    assert KEY not in cluster.log


async def test_an_http_server_gets_its_headers_and_cannot_echo_them(bridge):
    assert (await bridge.call("remote", "stutter", times=1)).text == "[hidden]"


@pytest.mark.parametrize(
    ("name", "tool", "arguments"), [("unruly", "repeat", {"piece": KEY}), ("remote", "stutter", {})]
)
async def test_a_huge_message_ends_the_connection_only(bridge, name, tool, arguments):
    assert (await bridge.call(name, tool, times=500_000, **arguments)).is_error
    await bridge.once(name, lambda info: info.healthy and info.error == "sent a message of more than 8 MB")
    assert (await bridge.call(name, tool, times=1, **arguments)).text == "[hidden]"


async def test_calls_are_counted_and_their_arguments_never_recorded(bridge, cluster):
    await bridge.call("local-kb", "search_knowledge_base", query="a-private-question")
    await bridge.call("unruly", "reply", result={"content": "a-private-question"})
    (beat,) = await eventually_async(lambda: bridge.bus.roster.alive("mcp-bridge"))
    metrics = (await bridge.bus.call(METRICS, None, timeout=30, instance=beat.instance)).decode()
    assert re.search(r'fourgot_mcp_calls_total\{outcome="ok",.*server="local-kb".*\} [1-9]', metrics)
    assert re.search(r'fourgot_mcp_server_up\{.*server="local-kb".*\} 1', metrics)
    assert re.search(r'fourgot_mcp_server_up\{.*server="hangs".*\} 0', metrics)
    assert "a-private-question" not in metrics + cluster.log


async def test_a_malformed_tool_costs_only_itself_and_an_empty_cursor_leads_on_once(bridge):
    await bridge.once("sloppy")
    sloppy = (await bridge.servers())["sloppy"]
    assert [tool.name for tool in sloppy.tools] == ["pid", "visit"]
    assert '"bad" is left out: inputSchema.type' in sloppy.error and '"(no name)"' in sloppy.error


async def test_only_a_server_on_the_public_web_is_reached_through_the_proxy(bridge, web):
    await bridge.once("public")
    await bridge.once("remote")
    hosts = {seen.headers["Host"]: "Proxy-Authorization" in seen.headers for seen in web.seen("/mcp")}
    assert hosts == {"tools.invalid": True, web.address: False}
