"""The names under which a model sees the tools of MCP servers and plugins."""

import re
from collections.abc import Iterator
from hashlib import sha256

from fourgot_research.tools import BUILT_IN

MAX_LENGTH = 64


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
