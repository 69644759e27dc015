"""The agent calls other people's servers, from the gateway down, through one bridge and then two."""

import json
import re
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from fourgot.bus import Bus
from fourgot.messages.mcp import BridgeStatus
from tests.bridge.support import Caller, everything_over_http, sample_snippet, server
from tests.harness import eventually_async, free_port, program, reference
from tests.harness.model import calls, says
from tests.harness.sse import research
from tests.research.lab import QUESTION, Lab, offered

NOTE = "The Varda bridge was repainted green in 2019."
NAMES = {"local-kb", "time", "everything", "remote"}


@pytest.fixture(scope="module")
def lab(web, tmp_path_factory):
    notes, port = tmp_path_factory.mktemp("notes"), free_port()
    (notes / "bridge.md").write_text(NOTE)
    servers = [
        sample_snippet(notes),
        server("time", [Path(sys.executable).parent / "mcp-server-time"]),
        server("everything", [program("mcp-server-everything")]),
        server("remote", settings=f'url "http://127.0.0.1:{port}/mcp"\ntools "echo" "get-sum"'),
    ]
    files = {
        "ai-research.kdl": "".join(servers),
        "knowledge_base_mcp.py": reference("spec/examples/knowledge_base_mcp.py"),
    }
    with ExitStack() as remote:
        remote.enter_context(everything_over_http(port, notes / "log"))
        with Lab(web, "context-tokens 200000", ["mcp-bridge", "gateway"], files=files) as started:

            def restart_remote():
                remote.close()
                remote.enter_context(everything_over_http(port, notes / "log"))

            started.restart_remote = restart_remote
            yield started.reset()


async def bridges_ready(lab, count):
    async with Bus(lab.redis.url) as bus:

        def ready():
            statuses = bus.roster.statuses("mcp-bridge", BridgeStatus).values()
            return [set(status.healthy) for status in statuses] == [NAMES] * count

        await eventually_async(ready, 90)


def use_every_server(lab):
    noon_in_utc = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Kolkata"}
    lab.model.script(
        calls(
            ("search_knowledge_base", {"query": "repainted"}),
            ("convert_time", noon_in_utc),
            ("get-sum", {"a": 19, "b": 23}),
            ("remote_echo", {"message": "over HTTP"}),
            ("get-tiny-image", {}),
            ("get-structured-content", {"location": "Chicago"}),
            ("get-sum", {"a": "nineteen", "b": 23}),
        ),
        says(NOTE),
    )
    events = research(lab, QUESTION)
    assert events[-1].name == "done"
    notes, time, total, echo, image, weather, refusal = lab.model.tool_results()
    assert NOTE in notes
    assert "T17:30:00+05:30" in time
    assert "42" in total
    assert "Echo: over HTTP" in echo
    assert re.search(r"\[image, image/png, \d+ bytes: not shown\]", image)
    assert weather.count("humidity") == 1
    assert refusal.startswith("Error:") and "number" in refusal
    return events


async def test_the_agent_calls_the_sample_and_third_party_servers(lab):
    await bridges_ready(lab, 1)
    events = use_every_server(lab)
    tools = offered(lab.model.requests[0])
    assert {"search", "echo", "get_current_time"} <= tools
    assert {name for name in tools if name.startswith("remote_")} == {"remote_echo", "remote_get-sum"}
    sources = [json.loads(event.data)["title"] for event in events if event.name == "source"]
    assert "local-kb: search_knowledge_base" in sources


async def test_a_number_too_long_for_the_bus_gets_an_error_that_says_what_to_do(lab):
    await bridges_ready(lab, 1)
    lab.model.script(calls(("get-sum", {"a": 2**70, "b": 1})), says(NOTE))
    research(lab, QUESTION)
    assert "give a longer one as text" in lab.model.tool_results()[0]


async def test_an_http_server_that_has_forgotten_the_session_is_joined_again(lab):
    await bridges_ready(lab, 1)
    lab.restart_remote()
    async with Bus(lab.redis.url) as bus:

        async def echoes():
            return (await Caller(bus).call("remote", "echo", message="back")).text == "Echo: back"

        await eventually_async(echoes)
        assert (await Caller(bus).once("remote")).error


async def test_with_two_bridges_and_after_one_has_left(lab):
    first = lab.processes[2]
    lab.start("mcp-bridge")
    await bridges_ready(lab, 2)
    use_every_server(lab)
    assert first.stop(signal.SIGTERM) == 0
    use_every_server(lab)
