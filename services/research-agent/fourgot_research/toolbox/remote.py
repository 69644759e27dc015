"""The tools of MCP servers and plugins, which other services run. What one returns becomes a source."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from fourgot.bus import Bus, BusError
from fourgot.config import Config
from fourgot.messages.mcp import (
    CALL_TOOL,
    LIST_SERVERS,
    BridgeStatus,
    McpServerInfo,
    McpTool,
    ToolCall,
    ToolResult,
)
from fourgot.messages.plugins import LIST_TOOLS, ON_TOOL, Caller, OnTool, PluginTool
from fourgot.search.hooks import Hooks
from fourgot.tiers import reaches
from fourgot_research.llm.schemas import simple_schema
from fourgot_research.tool import Tool, ToolError, label
from fourgot_research.toolbox.context import ToolContext

LISTING_SECONDS = 2
MARGIN_SECONDS = 2  # beyond an MCP server's own timeout, which the bridge enforces
MAX_DESCRIPTION = 1000

Call = Callable[[dict[str, Any], float], Awaitable[ToolResult]]  # with the arguments and the seconds


async def mcp_tools(bus: Bus, config: Config) -> list[Tool]:
    """A server may hold state, so a run keeps to one bridge for each."""

    async def servers_of(bridge: str) -> list[McpServerInfo]:
        with suppress(BusError):
            return await bus.call(LIST_SERVERS, None, timeout=LISTING_SECONDS, instance=bridge)
        return []

    def tool(bridge: str, server: McpServerInfo, listed: McpTool) -> Tool:
        async def call(arguments: dict[str, Any], seconds: float) -> ToolResult:
            if settings := config.ai_research.mcp_server.get(server.name):
                seconds = min(seconds, settings.timeout_seconds + MARGIN_SECONDS)
            request = ToolCall(server.name, listed.name, arguments)
            return await bus.call(CALL_TOOL, request, timeout=seconds, instance=bridge)

        return _remote_tool(f"mcp:{server.name}", listed, call, private=server.private)

    statuses = bus.roster.statuses("mcp-bridge", BridgeStatus)
    bridges = [name for name, status in statuses.items() if status.healthy or status.starting]
    random.shuffle(bridges)  # spreads the runs over the bridges
    chosen: dict[str, tuple[str, McpServerInfo]] = {}
    for bridge, servers in zip(bridges, await asyncio.gather(*map(servers_of, bridges)), strict=True):
        for server in servers:
            if server.healthy or server.name not in chosen:  # one that is down holds its place in the order
                chosen[server.name] = bridge, server
    return [tool(bridge, server, listed) for bridge, server in chosen.values() for listed in server.tools]


async def plugin_tools(bus: Bus, config: Config, caller: Caller) -> list[Tool]:
    def tool(listed: PluginTool) -> Tool:
        async def call(arguments: dict[str, Any], seconds: float) -> ToolResult:
            reply = await bus.call(
                ON_TOOL, OnTool(listed.plugin, listed.name, arguments, caller), timeout=seconds
            )
            return ToolResult(reply.error or reply.text, is_error=bool(reply.error))

        described = McpTool(listed.name, listed.description, listed.parameters)
        return _remote_tool(f"plugin:{listed.plugin}", described, call, private=listed.personal)

    if Hooks(bus, config.plugins).defines(ON_TOOL):
        with suppress(BusError):
            listing = await bus.call(LIST_TOOLS, None, timeout=LISTING_SECONDS)
            return [tool(listed) for listed in listing if reaches(caller.tier, listed.require)]
    return []


def _remote_tool(origin: str, listed: McpTool, call: Call, *, private: bool) -> Tool:
    async def run(context: ToolContext, arguments: dict[str, Any]) -> str:
        try:
            result = await call(arguments, context.deadline.seconds_for_tools)
        except OverflowError:  # from the bus's encoding
            raise ToolError("a whole number can have 18 digits at most; give a longer one as text") from None
        if private:  # an error can hold data too
            context.sources.private_origins.add(origin)
        if result.is_error:
            raise ToolError(result.text)
        if not result.text.strip():
            return "The tool returned nothing."
        title = f"{origin.partition(':')[2]}: {listed.name}"
        added = await context.sources.add_text("tool-result", title, result.text)
        return f"{label(added.source)}\n{result.text}"

    description = listed.description[:MAX_DESCRIPTION]
    return Tool(listed.name, description, simple_schema(listed.schema), run, origin, private=private)
