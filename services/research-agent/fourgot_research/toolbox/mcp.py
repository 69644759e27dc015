"""The MCP servers' tools. A server may hold state, so a run keeps to one bridge for each."""

import asyncio
import random
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fourgot.bus import Bus, BusError
from fourgot.config import Config
from fourgot.messages.mcp import CALL_TOOL, LIST_SERVERS, BridgeStatus, McpServerInfo, McpTool, ToolCall
from fourgot_research.tool import Tool, ToolError
from fourgot_research.toolbox.context import ToolContext
from fourgot_research.toolbox.remote import LISTING_SECONDS, remote_tool

MARGIN_SECONDS = 2  # beyond the server's own timeout, which the bridge enforces


async def mcp_tools(bus: Bus, config: Config) -> list[Tool]:
    statuses = bus.roster.statuses("mcp-bridge", BridgeStatus)
    bridges = [name for name, status in statuses.items() if status.healthy or status.starting]
    random.shuffle(bridges)  # spreads the runs over the bridges
    listings = await asyncio.gather(*(_servers_of(bus, bridge) for bridge in bridges))
    chosen: dict[str, tuple[str, McpServerInfo]] = {}
    for bridge, servers in zip(bridges, listings, strict=True):
        for server in servers:
            if server.healthy or server.name not in chosen:  # one that is down holds its place in the order
                chosen[server.name] = bridge, server
    return [
        _tool(bus, config, bridge, server, listed)
        for bridge, server in chosen.values()
        for listed in server.tools
    ]


async def _servers_of(bus: Bus, bridge: str) -> list[McpServerInfo]:
    with suppress(BusError):
        return await bus.call(LIST_SERVERS, None, timeout=LISTING_SECONDS, instance=bridge)
    return []


def _tool(bus: Bus, config: Config, bridge: str, server: McpServerInfo, listed: McpTool) -> Tool:
    async def call(context: ToolContext, arguments: dict[str, Any]) -> str:
        timeout = context.deadline.seconds_for_tools
        if settings := config.ai_research.mcp_server.get(server.name):
            timeout = min(timeout, settings.timeout_seconds + MARGIN_SECONDS)
        request = ToolCall(server.name, listed.name, arguments)
        result = await bus.call(CALL_TOOL, request, timeout=timeout, instance=bridge)
        if server.private:  # an error can hold data too
            context.sources.private_servers.add(server.name)
        if result.is_error:
            raise ToolError(result.text)
        return result.text

    tool = remote_tool("mcp", server.name, listed.name, listed.description, listed.schema, call)
    return replace(tool, private=server.private)
