"""The tools that plugins declare."""

from contextlib import suppress
from typing import Any

from fourgot.bus import Bus, BusError
from fourgot.config import Config
from fourgot.messages.plugins import LIST_TOOLS, ON_TOOL, OnTool, PluginTool
from fourgot.search.hooks import Hooks
from fourgot_research.tool import Tool, ToolError
from fourgot_research.toolbox.context import ToolContext
from fourgot_research.toolbox.remote import LISTING_SECONDS, remote_tool


async def plugin_tools(bus: Bus, config: Config) -> list[Tool]:
    if Hooks(bus, config.plugins).defines(ON_TOOL):
        with suppress(BusError):
            return [
                _tool(bus, listed) for listed in await bus.call(LIST_TOOLS, None, timeout=LISTING_SECONDS)
            ]
    return []


def _tool(bus: Bus, listed: PluginTool) -> Tool:
    async def call(context: ToolContext, arguments: dict[str, Any]) -> str:
        request = OnTool(listed.plugin, listed.name, arguments)
        reply = await bus.call(ON_TOOL, request, timeout=context.deadline.seconds_for_tools)
        if reply.error:
            raise ToolError(reply.error)
        return reply.text

    return remote_tool("plugin", listed.plugin, listed.name, listed.description, listed.parameters, call)
