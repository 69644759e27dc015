"""The panel's first page, gathered from the running services, and its buttons."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import web

from fourgot.bus import BusError, Unavailable
from fourgot.messages import SERVICES, ServiceName
from fourgot.messages.mcp import LIST_SERVERS, McpServerInfo
from fourgot.messages.operations import DIAGNOSTICS, Heartbeat, Reload
from fourgot.messages.plugins import PluginInfo
from fourgot.messages.search import ENGINE_HEALTH, RESUME_ENGINE, EngineHealth
from fourgot.service.diagnostics import Diagnostic
from fourgot.service.reloading import last_reload, reload_all
from fourgot.store import StoreError
from fourgot_gateway.admin.pages import admin_page
from fourgot_gateway.admin.plugins import plugin_states
from fourgot_gateway.context import GATEWAY, Gateway
from fourgot_gateway.forms import fields
from fourgot_gateway.pages import redirect

ASK_SECONDS = 2
DAY = 86400


@dataclass
class Overview:
    """A part whose service does not answer stays empty: the panel matters most when something is down."""

    copies: dict[ServiceName, list[Heartbeat]]
    redis_problem: str = "Redis does not answer"
    database_problem: str = "the database is locked, or does not answer"
    reload: Reload | None = None
    stepped_down: int = 0  # runs of the last day
    diagnostics: list[Diagnostic] = field(default_factory=list)
    depths: dict[ServiceName, int] = field(default_factory=dict)
    engines: list[EngineHealth] = field(default_factory=list)
    plugins: list[PluginInfo] = field(default_factory=list)
    servers: list[tuple[str, McpServerInfo]] = field(default_factory=list)  # with the bridge's name


async def show_overview(request: web.Request) -> web.Response:
    gateway = request.app[GATEWAY]
    bus = gateway.bus
    overview = Overview({service: bus.roster.alive(service) for service in SERVICES})
    parts = (_add_redis, _add_database, _add_engines, _add_plugins, _add_servers, _add_diagnostics)
    await asyncio.gather(*(_within_time(part(overview, gateway)) for part in parts))
    return admin_page(request, "overview", overview=overview, now=time.time())


async def reload(request: web.Request) -> web.Response:
    bus = request.app[GATEWAY].bus
    if not bus.channels.connected:
        raise Unavailable("Redis cannot be reached")
    await reload_all(bus)
    return redirect(request, "/admin#settings")


async def resume_engine(request: web.Request) -> web.Response:
    engine = (await fields(request)).get("engine", "")
    await request.app[GATEWAY].bus.call(RESUME_ENGINE, engine, timeout=ASK_SECONDS)
    return redirect(request, "/admin#engines")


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
    overview.reload = await last_reload(gateway.bus)


async def _add_database(overview: Overview, gateway: Gateway) -> None:
    try:
        overview.stepped_down = await gateway.runs.count_stepped_down(time.time() - DAY)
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
