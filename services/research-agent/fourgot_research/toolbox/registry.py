"""A run's tools, each under a name of its own."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256

from fourgot.bus import Bus
from fourgot.config import Config
from fourgot.messages.plugins import Caller
from fourgot.messages.search import SearchRequest
from fourgot_research.tool import Tool
from fourgot_research.toolbox.remote import mcp_tools, plugin_tools
from fourgot_research.tools import BUILT_IN

MAX_LENGTH = 64


async def load_tools(bus: Bus, config: Config, asking: SearchRequest) -> list[Tool]:
    def owner(tool: Tool) -> str:  # a plugin and an MCP server may have the same name
        return tool.origin.removeprefix("mcp:")

    listings = await asyncio.gather(
        mcp_tools(bus, config), plugin_tools(bus, config, Caller(asking.person, asking.tier))
    )
    remote = [tool for listing in listings for tool in listing]
    wanted: defaultdict[str, list[str]] = defaultdict(list)
    for tool in remote:
        wanted[owner(tool)].append(tool.name)
    names = assign_names(wanted)
    own = [tool for name, tool in BUILT_IN.items() if name != "bash" or config.ai_research.mode == "bash"]
    return own + [replace(tool, name=names[owner(tool)][tool.name]) for tool in remote]


def assign_names(servers: dict[str, list[str]]) -> dict[str, dict[str, str]]:
    """For each server, its tools' own names mapped to unique ones. An earlier server has first choice."""
    taken = set(BUILT_IN)
    names: dict[str, dict[str, str]] = {server: {} for server in servers}
    for server, tools in servers.items():
        # `a_b` keeps its name even when `a.b` is listed before it.
        for tool in sorted(tools, key=lambda tool: _safe(tool) != tool):
            names[server][tool] = next(name for name in _choices(server, tool) if name not in taken)
            taken.add(names[server][tool])
    return names


def _choices(server: str, tool: str) -> Iterator[str]:
    yield _safe(tool)
    yield (name := _safe(f"{server}_{tool}"))
    while True:
        name = _with_digest(name, f"{name} {server} {tool}")
        yield name


def _safe(name: str) -> str:
    """OpenAI allows only these characters, and Gemini wants no digit or dash in front."""
    safe = re.sub(r"^(?![A-Za-z_])", "_", re.sub(r"[^A-Za-z0-9_-]", "_", name))
    return safe if len(safe) <= MAX_LENGTH else _with_digest(safe, name)


def _with_digest(name: str, source: str) -> str:
    return f"{name[: MAX_LENGTH - 7]}_{sha256(source.encode()).hexdigest()[:6]}"
