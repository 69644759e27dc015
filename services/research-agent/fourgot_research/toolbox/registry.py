"""Where a run's tools come from. Each provider lists its own when the run starts."""

import asyncio
from collections import defaultdict
from dataclasses import replace

from fourgot.bus import Bus
from fourgot.config import Config
from fourgot_research.tool import Tool
from fourgot_research.toolbox.mcp import mcp_tools
from fourgot_research.toolbox.names import assign_names
from fourgot_research.toolbox.plugins import plugin_tools
from fourgot_research.tools import BUILT_IN


async def built_in_tools(_: Bus, config: Config) -> list[Tool]:
    return [tool for name, tool in BUILT_IN.items() if name != "bash" or config.ai_research.mode == "bash"]


PROVIDERS = (built_in_tools, mcp_tools, plugin_tools)  # an earlier one has first choice of names


async def load_tools(bus: Bus, config: Config) -> list[Tool]:
    listings = await asyncio.gather(*(provider(bus, config) for provider in PROVIDERS))
    tools = [tool for listing in listings for tool in listing]
    wanted: defaultdict[str, list[str]] = defaultdict(list)
    for tool in tools:
        if tool.kind != "built-in":
            wanted[_owner(tool)].append(tool.name)
    names = assign_names(wanted)
    return [replace(tool, name=names.get(_owner(tool), {}).get(tool.name, tool.name)) for tool in tools]


def _owner(tool: Tool) -> str:
    """A plugin and an MCP server may have the same name."""
    return f"plugin_{tool.origin}" if tool.kind == "plugin" else tool.origin
