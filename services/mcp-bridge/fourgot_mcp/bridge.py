"""All the configured servers, as the agents see them."""

import asyncio
import importlib
import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from fourgot.bus.server import seconds_left
from fourgot.config import Config
from fourgot.config.fetch import FetchSettings
from fourgot.config.mcp import McpServerSettings
from fourgot.messages.mcp import BridgeStatus, McpServerInfo, ToolCall, ToolResult
from fourgot.web.outbound import proxy_for

# The SDK takes a second to import and stays in memory, so only an instance with servers loads it.
if TYPE_CHECKING:
    from fourgot_mcp.server import Server

Servers = dict[str, "Server"]

# For this long after a start or a reload, a listing waits for servers that are still starting.
WARM_UP_SECONDS = 3
REPLY_SECONDS = 0.25  # of a caller's time, kept for the reply to reach it


class Bridge:
    """Snapshots share the servers whose settings did not change, which so stay connected."""

    def __init__(self, data: Path, announce: Callable[[BridgeStatus], None]) -> None:
        self._data = data
        self._announce = announce
        self._current: Servers = {}
        self._snapshots_with: Counter[Server] = Counter()
        self._connections: dict[Server, asyncio.Task[None]] = {}
        self._warm_at = 0.0
        # The SDK quotes the messages that it cannot read, and those may hold a query.
        for logger in ("mcp", "client"):
            logging.getLogger(logger).setLevel(logging.CRITICAL)

    @asynccontextmanager
    async def build(self, config: Config) -> AsyncIterator[Servers]:
        configured = config.ai_research.mcp_server if config.ai_research.enabled else {}
        if configured:
            await asyncio.to_thread(importlib.import_module, "fourgot_mcp.server")  # heartbeats go on
        servers = {name: self._server(name, settings, config.fetch) for name, settings in configured.items()}
        self._snapshots_with.update(servers.values())
        try:
            yield servers
        finally:
            self._snapshots_with -= Counter(servers.values())
            unused = [server for server in self._connections if server not in self._snapshots_with]
            ending = [self._connections.pop(server) for server in unused]
            for connection in ending:
                connection.cancel()
            await asyncio.gather(*ending, return_exceptions=True)

    def connect(self, servers: Servers) -> None:
        self._current, self._warm_at = servers, monotonic() + WARM_UP_SECONDS
        for server in servers.values():
            if server not in self._connections:
                self._connections[server] = asyncio.create_task(_stay_connected(server))
        self._changed()

    async def list_servers(self, servers: Servers) -> list[McpServerInfo]:
        if servers and (patience := min(self._warm_at - monotonic(), seconds_left() - REPLY_SECONDS)) > 0:
            await asyncio.wait([server.tried for server in servers.values()], timeout=patience)
        return [self._describe(server) for server in servers.values()]

    async def call_tool(self, servers: Servers, call: ToolCall) -> ToolResult:
        server = servers.get(call.server)
        if server is None:
            return ToolResult(f"This bridge has no server named {call.server}.", is_error=True)
        from fourgot_mcp.calls import call_tool

        tool = server.tools.get(call.tool)
        return await call_tool(server, tool, call.arguments, seconds_left() - REPLY_SECONDS)

    def _server(self, name: str, settings: McpServerSettings, fetch: FetchSettings) -> "Server":
        from fourgot_mcp.server import Server

        existing, proxy = self._current.get(name), settings.url and proxy_for(settings.url, fetch)
        if existing and (existing.settings, existing.proxy) == (settings, proxy):
            return existing
        return Server(name, settings, proxy, self._data, self._changed)

    def _changed(self) -> None:
        healthy = tuple(name for name, server in self._current.items() if server.client)
        starting = not all(server.tried.done() for server in self._current.values())
        self._announce(BridgeStatus(healthy, starting))

    def _describe(self, server: "Server") -> McpServerInfo:
        return McpServerInfo(
            server.name,
            healthy=server.client is not None,
            private=server.settings.private,
            tools=list(server.tools.values()) if server.client else [],
            error=server.warning or server.error,
            error_at=server.error_at,
            stderr=server.output.text,
            starting=not server.tried.done(),
        )


async def _stay_connected(server: "Server") -> None:
    from fourgot_mcp.server import running

    async with running(server):
        await asyncio.Future()
