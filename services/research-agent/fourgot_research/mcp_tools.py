"""The MCP servers' tools. A server may hold state, so a run keeps to one bridge for each."""

import asyncio
import random
from contextlib import suppress
from typing import Any

from fourgot.bus import Bus, BusError
from fourgot.messages.mcp import CALL_TOOL, LIST_SERVERS, BridgeStatus, McpServerInfo, McpTool, ToolCall
from fourgot_research.mcp_names import assign_names
from fourgot_research.model.schemas import simple_schema
from fourgot_research.prompting import heading
from fourgot_research.state import Research
from fourgot_research.tool import Tool, ToolError

LISTING_SECONDS = 2
MARGIN_SECONDS = 2  # beyond the server's own timeout, which the bridge enforces
MAX_DESCRIPTION = 1000


async def mcp_tools(bus: Bus) -> list[Tool]:
    statuses = bus.roster.statuses("mcp-bridge", BridgeStatus)
    bridges = [name for name, status in statuses.items() if status.healthy or status.starting]
    random.shuffle(bridges)  # spreads the runs over the bridges
    listings = await asyncio.gather(*(_servers_of(bus, bridge) for bridge in bridges))
    chosen: dict[str, tuple[str, McpServerInfo]] = {}
    for bridge, servers in zip(bridges, listings, strict=True):
        for server in servers:
            if server.healthy or server.name not in chosen:  # one that is down holds its place in the order
                chosen[server.name] = bridge, server
    names = assign_names({name: [tool.name for tool in server.tools] for name, (_, server) in chosen.items()})
    return [
        _tool(names[server.name][listed.name], bridge, server, listed)
        for bridge, server in chosen.values()
        for listed in server.tools
    ]


async def _servers_of(bus: Bus, bridge: str) -> list[McpServerInfo]:
    with suppress(BusError):
        return await bus.call(LIST_SERVERS, None, timeout=LISTING_SECONDS, instance=bridge)
    return []


def _tool(name: str, bridge: str, server: McpServerInfo, listed: McpTool) -> Tool:
    def offered(research: Research) -> bool:
        # Private data may go back to where it came from, and nowhere else.
        return research.library.private_servers <= {server.name}

    async def run(research: Research, arguments: dict[str, Any]) -> str:
        timeout = research.seconds_for_tools
        if settings := research.agent.config.ai_research.mcp_server.get(server.name):
            timeout = min(timeout, settings.timeout_seconds + MARGIN_SECONDS)
        call = ToolCall(server.name, listed.name, arguments)
        try:
            result = await research.agent.bus.call(CALL_TOOL, call, timeout=timeout, instance=bridge)
        except OverflowError:  # from the bus's encoding
            raise ToolError("a whole number can have 18 digits at most; give a longer one as text") from None
        if server.private:  # an error can hold data too
            research.library.private_servers.add(server.name)
        if result.is_error:
            raise ToolError(result.text)
        if not result.text.strip():
            return "The tool returned nothing."
        document = await research.library.keep(f"{server.name}: {listed.name}", result.text)
        return f"{heading(document)}\n{result.text}"

    description = listed.description[:MAX_DESCRIPTION]
    return Tool(name, description, simple_schema(listed.schema), run, offered, server.name)
