"""What the admin panel shows, gathered from the running services."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from fourgot.bus import Bus, BusError
from fourgot.messages import SERVICES, ServiceName
from fourgot.messages.mcp import LIST_SERVERS, McpServerInfo
from fourgot.messages.operations import Heartbeat
from fourgot.messages.plugins import LIST_PLUGINS, PluginInfo
from fourgot.messages.search import ENGINE_HEALTH, EngineHealth

ASK_SECONDS = 2


@dataclass
class Overview:
    """A part whose service does not answer stays empty: the panel matters most when something is down."""

    has_redis: bool
    copies: dict[ServiceName, list[Heartbeat]]
    depths: dict[ServiceName, int] = field(default_factory=dict)
    engines: list[EngineHealth] = field(default_factory=list)
    plugins: list[PluginInfo] = field(default_factory=list)
    servers: list[tuple[str, McpServerInfo]] = field(default_factory=list)  # with the bridge's name


async def gather_overview(bus: Bus) -> Overview:
    overview = Overview(bus.channels.connected, {service: bus.roster.alive(service) for service in SERVICES})
    plugins, servers = await asyncio.gather(
        bus.call_each(LIST_PLUGINS, None, timeout=ASK_SECONDS),
        bus.call_each(LIST_SERVERS, None, timeout=ASK_SECONDS),
    )
    overview.plugins = _add_up([plugin for listed in plugins.values() for plugin in listed])
    overview.servers = [
        (bridge.replica, server)
        for bridge in overview.copies["mcp-bridge"]
        for server in servers.get(bridge.instance, ())
    ]
    with suppress(BusError):
        overview.depths = {service: await bus.queue_depth(service) for service in SERVICES}
        overview.engines = await bus.call(ENGINE_HEALTH, None, timeout=ASK_SECONDS)
    return overview


def _add_up(plugins: list[PluginInfo]) -> list[PluginInfo]:
    """Each plugin once, with the counts of all runners and the state of one that has trouble."""
    totals: dict[str, PluginInfo] = {}
    for plugin in plugins:
        other = totals.get(plugin.id, PluginInfo(plugin.id, plugin.state))
        totals[plugin.id] = replace(
            other if other.error else plugin,
            calls=plugin.calls + other.calls,
            seconds=plugin.seconds + other.seconds,
            drops=plugin.drops + other.drops,
            errors=plugin.errors + other.errors,
        )
    return list(totals.values())
