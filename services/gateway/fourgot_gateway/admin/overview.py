"""The panel's first page, gathered from the running services."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import web

from fourgot.bus import BusError, Unavailable
from fourgot.messages import SERVICES, ServiceName
from fourgot.messages.mcp import LIST_SERVERS, McpServerInfo
from fourgot.messages.notices import Notice
from fourgot.messages.operations import DIAGNOSTICS, Heartbeat, Reload
from fourgot.messages.plugins import PluginInfo
from fourgot.messages.search import ENGINE_HEALTH, EngineHealth
from fourgot.service.diagnostics import Diagnostic
from fourgot.service.reloading import current_warnings, last_reload, reload_all
from fourgot.store import StoreError
from fourgot_gateway.admin.pages import admin_page
from fourgot_gateway.admin.plugins import plugin_states
from fourgot_gateway.context import GATEWAY, Gateway
from fourgot_gateway.pages import redirect

ASK_SECONDS = 2
DAY = 86400
START_SECONDS = 30  # so soon after the first service, one that is missing is taken to be starting
RECENT_SECONDS = 3600  # an engine's older failure says little about now


@dataclass
class Overview:
    """A part whose service does not answer stays empty: the panel matters most when something is down."""

    copies: dict[ServiceName, list[Heartbeat]]
    redis_problem: str = "Redis does not answer"
    database_problem: str = "the database is locked, or does not answer"
    reload: Reload | None = None
    warnings: list[Notice] = field(default_factory=list)
    failed_runs: int = 0  # of the last day
    diagnostics: list[Diagnostic] = field(default_factory=list)
    depths: dict[ServiceName, int] = field(default_factory=dict)
    engines: list[EngineHealth] | None = None
    plugins: list[PluginInfo] = field(default_factory=list)
    servers: list[tuple[str, McpServerInfo]] = field(default_factory=list)  # with the bridge's name

    @property
    def starting(self) -> bool:
        is_missing = not all(self.copies.values()) and not self.down
        return is_missing or any(server.starting for _, server in self.servers)

    @property
    def down(self) -> list[ServiceName]:
        starts = [beat.started for beats in self.copies.values() for beat in beats]
        if starts and time.time() - min(starts) < START_SECONDS:
            return []
        return [service for service, beats in self.copies.items() if not beats]

    @property
    def unreloaded(self) -> list[str]:
        """Those that missed the last reload, and have not started again since."""
        beats = [beat for beats in self.copies.values() for beat in beats]
        last = self.reload
        return [b.replica for b in beats if last and b.replica in last.silent and b.started < last.time]

    @property
    def failing_engines(self) -> list[str]:
        def has_just_failed(each: EngineHealth) -> bool:
            is_recent = time.time() - each.last_error_at < RECENT_SECONDS
            return each.last_outcome not in ("ok", "empty", None) and is_recent and not each.resumed

        return [each.engine for each in self.engines or () if each.suspended_seconds or has_just_failed(each)]


async def show_overview(request: web.Request) -> web.Response:
    gateway = request.app[GATEWAY]
    bus = gateway.bus
    overview = Overview({service: bus.roster.alive(service) for service in SERVICES})
    parts = (
        _add_redis,
        _add_warnings,
        _add_database,
        _add_engines,
        _add_plugins,
        _add_servers,
        _add_diagnostics,
    )
    await asyncio.gather(*(_within_time(part(overview, gateway)) for part in parts))
    return admin_page(request, "overview", overview=overview)


async def reload(request: web.Request) -> web.Response:
    bus = request.app[GATEWAY].bus
    if not bus.channels.connected:
        raise Unavailable("Redis cannot be reached")
    await reload_all(bus)
    return redirect(request, "/admin")


async def _within_time(part: Awaitable[None]) -> None:
    with suppress(BusError, TimeoutError):
        async with asyncio.timeout(ASK_SECONDS + 1):
            await part


async def _add_redis(overview: Overview, gateway: Gateway) -> None:
    try:
        await gateway.bus.check()
    except BusError as error:
        overview.redis_problem = str(error)
    else:
        overview.redis_problem = ""
    overview.depths = {service: await gateway.bus.queue_depth(service) for service in SERVICES}
    last, beats = await last_reload(gateway.bus), gateway.bus.roster.alive()
    if last and any(beat.started < last.time for beat in beats):  # else all have started again since
        overview.reload = last


async def _add_warnings(overview: Overview, gateway: Gateway) -> None:
    overview.warnings = await current_warnings(gateway.bus)


async def _add_database(overview: Overview, gateway: Gateway) -> None:
    try:
        overview.failed_runs = await gateway.runs.count_failed(time.time() - DAY)
        await gateway.database.check()
    except StoreError as error:
        overview.database_problem = str(error)
    else:
        overview.database_problem = ""


async def _add_engines(overview: Overview, gateway: Gateway) -> None:
    overview.engines = await gateway.bus.call(ENGINE_HEALTH, None, timeout=ASK_SECONDS)


async def _add_plugins(overview: Overview, gateway: Gateway) -> None:
    overview.plugins = await plugin_states(gateway.bus)


async def _add_servers(overview: Overview, gateway: Gateway) -> None:
    servers = await gateway.bus.call_each(LIST_SERVERS, None, timeout=ASK_SECONDS)
    overview.servers = [
        (bridge.replica, server)
        for bridge in overview.copies["mcp-bridge"]
        for server in servers.get(bridge.instance, ())
    ]


async def _add_diagnostics(overview: Overview, gateway: Gateway) -> None:
    replies = await gateway.bus.call_each(DIAGNOSTICS, None, timeout=ASK_SECONDS)
    overview.diagnostics = list(dict.fromkeys(each for reply in replies.values() for each in reply))
