"""Starting and stopping the bridge."""

import asyncio
import signal
from functools import partial

import psutil
import pytest

from fourgot.bus import Bus
from fourgot.messages.mcp import CALL_TOOL, BridgeStatus, ToolCall
from tests.bridge.support import UNRULY, Caller, is_running, server
from tests.harness import Cluster, eventually_async


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
async def test_no_subprocess_outlives_the_bridge(how):
    config = server("stubborn", [*UNRULY, "stubborn"]) + server("hangs", ["sleep", "3600"])
    with Cluster(["mcp-bridge"], config) as cluster:
        async with Bus(cluster.redis.url) as bus:
            statuses = partial(bus.roster.statuses, "mcp-bridge", BridgeStatus)
            await eventually_async(lambda: any(status.healthy for status in statuses().values()))
            grandchild = int((await bus.call(CALL_TOOL, ToolCall("stubborn", "spawn", {}), timeout=30)).text)
        (bridge,) = cluster.processes
        family = [process.pid for process in psutil.Process(bridge.pid).children(recursive=True)]
        assert grandchild in family

        status = await asyncio.to_thread(bridge.stop, how)

        await eventually_async(lambda: not any(map(is_running, family)))
        if how == signal.SIGTERM:
            assert status == 0, cluster.log
            assert list(cluster.data.glob("*.closed")), "the server had no chance to end by itself"


async def test_without_servers_the_sdk_is_not_loaded():
    with Cluster(["mcp-bridge"], env={"PYTHONPROFILEIMPORTTIME": 1}) as cluster:
        async with Bus(cluster.redis.url) as bus:
            assert await Caller(bus).servers() == {}
            assert (await bus.call(CALL_TOOL, ToolCall("any", "tool", {}), timeout=30)).is_error
        imported = {line.rpartition("|")[2].strip() for line in cluster.log.splitlines()}
        assert "fourgot_mcp.main" in imported
        assert "mcp" not in imported
