"""All the configured servers, as the agents see them."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from time import monotonic

from fourgot.bus.server import seconds_left
from fourgot.config.mcp import McpServerSettings
from fourgot.messages.mcp import BridgeStatus, McpServerInfo, ToolCall, ToolResult
from fourgot_mcp.calls import call_tool
from fourgot_mcp.server import Server

# For this long after start-up, a listing waits for servers that are still starting.
WARM_UP_SECONDS = 3
REPLY_SECONDS = 0.25  # of a caller's time, kept for the reply to reach it


class Bridge:
    def __init__(
        self, configured: dict[str, McpServerSettings], data: Path, announce: Callable[[BridgeStatus], None]
    ) -> None:
        self.servers = {
            name: Server(name, settings, data, self._changed) for name, settings in configured.items()
        }
        self._announce = announce
        self._warm_at = monotonic() + WARM_UP_SECONDS
        self._changed()

    async def list_servers(self, _: None) -> list[McpServerInfo]:
        if (patience := min(self._warm_at - monotonic(), seconds_left() - REPLY_SECONDS)) > 0:
            await asyncio.wait([server.tried for server in self.servers.values()], timeout=patience)
        return [self._describe(server) for server in self.servers.values()]

    async def call_tool(self, call: ToolCall) -> ToolResult:
        server = self.servers.get(call.server)
        if server is None:
            return ToolResult(f"This bridge has no server named {call.server}.", is_error=True)
        tool = server.tools.get(call.tool)
        return await call_tool(server, tool, call.arguments, seconds_left() - REPLY_SECONDS)

    def _changed(self) -> None:
        healthy = tuple(name for name, server in self.servers.items() if server.client)
        starting = not all(server.tried.done() for server in self.servers.values())
        self._announce(BridgeStatus(healthy, starting))

    def _describe(self, server: Server) -> McpServerInfo:
        return McpServerInfo(
            server.name,
            healthy=server.client is not None,
            private=server.settings.private,
            tools=list(server.tools.values()) if server.client else [],
            error=server.warning or server.error,
            stderr=server.output.text,
        )
