"""`4got doctor`: connect to each MCP server as the bridge does."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING

from fourgot.config.fetch import FetchSettings
from fourgot.config.load import Config
from fourgot.config.mcp import McpServerSettings
from fourgot.service.diagnostics import Diagnostic
from fourgot.web.outbound import proxy_for

if TYPE_CHECKING:
    from fourgot_mcp.server import Server


async def check(config: Config, data: Path) -> AsyncIterator[Diagnostic]:
    research = config.ai_research
    if not research.mcp_server:
        yield Diagnostic("ok", "MCP servers", "none is configured")
        return
    if not (research.enabled and research.provider):
        fix = "enable `ai-research` and give it a `provider` and a `model`"
        yield Diagnostic("warning", "MCP servers", "only a model calls their tools, and none is in use", fix)

    examinations = (
        _examine(name, settings, config.fetch, data) for name, settings in research.mcp_server.items()
    )
    for diagnostic in await asyncio.gather(*examinations):
        yield diagnostic


async def _examine(name: str, settings: McpServerSettings, fetch: FetchSettings, data: Path) -> Diagnostic:
    from fourgot_mcp.server import Server, running

    server = Server(
        name, settings, settings.url and proxy_for(settings.url, fetch), data, changed=lambda: None
    )
    async with running(server):
        await server.tried
        return _diagnostic(server, data)


def _diagnostic(server: "Server", data: Path) -> Diagnostic:
    subject = f"MCP server {server.name}"
    if server.warning:
        return Diagnostic("warning", subject, server.warning, "list the ones you want in its `tools` setting")
    if server.client:
        return Diagnostic("ok", subject, f"offers {', '.join(server.tools)}")
    if server.settings.url:
        fix = (
            "check that it is running, that `url` is its Streamable HTTP endpoint, and any `header` it needs"
        )
    else:
        folder = server.settings.folder(data)
        fix = f"try its `command` by hand in {folder}; pass the variables it needs with `env` or `secret`"
    last_line = server.output.text.rpartition("\n")[2]
    return Diagnostic("failure", subject, f"{server.error} ({last_line})" if last_line else server.error, fix)
