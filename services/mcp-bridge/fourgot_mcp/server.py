"""One MCP server, kept connected. A single task owns the connection, as the SDK requires."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from time import monotonic, time

import anyio
from anyio.lowlevel import checkpoint_if_cancelled
from mcp import Client, MCPError
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.types import Implementation, ToolListChangedNotification
from prometheus_client import Counter, Gauge

from fourgot import __version__
from fourgot.config.mcp import McpServerSettings
from fourgot.messages.mcp import McpTool
from fourgot_mcp.discovery import Discovery
from fourgot_mcp.failures import Exited, Output, ServerFailed, cause_of, describe
from fourgot_mcp.remote import http_transport
from fourgot_mcp.stdio import stdio_transport

log = logging.getLogger(__name__)

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 60.0
STEADY_SECONDS = 30  # after being connected this long, a failure starts the back-off afresh
CHECK_SECONDS = 30  # listing the tools again finds both unannounced changes and a server that hangs
SETTLE_SECONDS = 0.2  # a burst of changes costs one listing

UP = Gauge("fourgot_mcp_server_up", "Whether an MCP server is connected", ["server"])
TOOLS = Gauge("fourgot_mcp_tools", "Tools that an MCP server offers the agent", ["server"])
FAILURES = Counter("fourgot_mcp_server_failures", "Connections that failed or were lost", ["server"])


class Server:
    def __init__(
        self,
        name: str,
        settings: McpServerSettings,
        proxy: str | None,
        data: Path,
        changed: Callable[[], None],
    ) -> None:
        self.name = name
        self.settings = settings
        self.proxy = proxy
        self.client: Client | None = None  # None while it is down
        self.tools: dict[str, McpTool] = {}  # as last listed
        self.error = ""  # stays after a restart, as the last thing that went wrong
        self.error_at = 0.0
        self.warning = ""
        self.output = Output()
        self.tried: asyncio.Future[None] = asyncio.Future()  # done when the first attempt has an outcome
        self.stale = asyncio.Event()  # set it to have the tools listed again now
        self._discovery = Discovery(settings.tools)
        self._data = data
        self._changed = changed
        self._connected_at: float | None = None

    async def keep_connected(self) -> None:
        # Not before now: a reload that is refused makes servers that never connect.
        UP.labels(self.name).set_function(lambda: self.client is not None)
        TOOLS.labels(self.name).set_function(lambda: len(self.tools) if self.client else 0)
        FAILURES.labels(self.name)
        pause = FIRST_PAUSE
        while True:
            try:
                await self._connect()
            except Exception as error:
                self.error, self.error_at = describe(error), time()
            await checkpoint_if_cancelled()  # a failure while stopping can take the cancellation's place
            self._report_outcome()
            if self._connected_at and monotonic() - self._connected_at > STEADY_SECONDS:
                pause = FIRST_PAUSE
            FAILURES.labels(self.name).inc()
            log.warning("MCP server %s %s; trying again in %g s", self.name, self.error, pause)
            await asyncio.sleep(pause)
            pause = min(pause * 2, LONGEST_PAUSE)

    async def _connect(self) -> None:
        self._connected_at = None
        try:
            await self._stay_connected("auto")
        except Exception as error:
            if self._connected_at or not isinstance(cause_of(error), Exited):
                raise
            # Some older servers exit unless the first thing they hear is `initialize`.
            await self._stay_connected("legacy")

    async def _stay_connected(self, mode: str) -> None:
        settings = self.settings
        client = Client(
            http_transport(settings, self.proxy)
            if settings.url
            else stdio_transport(settings, self._data, self.output),
            mode=mode,
            client_info=Implementation(name="4got", version=__version__),
            message_handler=self._on_message,
            middleware=[self._discovery.drop_malformed],
            cache=None,
            validate_tool_results=False,  # a model can read a result that strays from its schema
        )
        seconds = settings.connect_timeout_seconds
        with anyio.move_on_after(seconds) as time_limit:
            async with client, anyio.create_task_group() as tasks:
                tasks.start_soon(self._listen, client)
                try:
                    while True:
                        await self._list_tools(client)
                        time_limit.deadline = float("inf")
                        await self._wait_until_stale()
                        seconds = settings.timeout_seconds
                        time_limit.deadline = anyio.current_time() + seconds
                finally:
                    self.client, self.warning = None, ""
                    self._changed()
        raise ServerFailed(f"did not answer within {seconds:g} s")

    async def _list_tools(self, client: Client) -> None:
        self.stale.clear()
        self.tools, warning = await self._discovery.tools(client)
        if self.client is None:
            log.info("MCP server %s is connected", self.name, extra={"tools": len(self.tools)})
            self.client, self._connected_at = client, monotonic()
        if warning and warning != self.warning:
            log.warning("MCP server %s %s", self.name, warning)
        self.warning = warning
        self._report_outcome()

    async def _wait_until_stale(self) -> None:
        with anyio.move_on_after(CHECK_SECONDS):
            await self.stale.wait()
        await asyncio.sleep(SETTLE_SECONDS)

    async def _on_message(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self.stale.set()

    async def _listen(self, client: Client) -> None:
        """Since protocol 2026-07-28, a server announces changes only to those who subscribe."""
        with suppress(ListenNotSupportedError):
            while (tools := client.server_capabilities.tools) and tools.list_changed:
                with suppress(MCPError, SubscriptionLost):
                    async with client.listen(tools_list_changed=True) as changes:
                        self.stale.set()  # nothing from before the subscription is replayed
                        async for _ in changes:
                            self.stale.set()
                self.stale.set()
                await asyncio.sleep(CHECK_SECONDS)

    def _report_outcome(self) -> None:
        if not self.tried.done():
            self.tried.set_result(None)
        self._changed()


@asynccontextmanager
async def running(server: Server) -> AsyncIterator[None]:
    # Only under anyio's kind of cancellation does the SDK limit how long it takes to say goodbye.
    scope = anyio.CancelScope()

    async def keep() -> None:
        with scope:
            await server.keep_connected()

    keeper = asyncio.create_task(keep())
    try:
        yield
    finally:
        scope.cancel()
        await keeper
