"""The panel's plugin pages. The runners read the registries and change their own folders."""

import asyncio
import shlex
from dataclasses import dataclass
from urllib.parse import quote

from aiohttp import web
from msgspec import ValidationError, convert
from msgspec.structs import replace

from fourgot.bus import Bus
from fourgot.messages.plugins import (
    BROWSE_PLUGINS,
    CHANGE_PLUGIN,
    LIST_PLUGINS,
    Change,
    Listing,
    PluginInfo,
)
from fourgot_gateway.admin.pages import admin_page
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.forms import fields
from fourgot_gateway.i18n import _
from fourgot_gateway.pages import redirect
from fourgot_gateway.refusals import Refusal

LIST_SECONDS = 2
BROWSE_SECONDS = 8  # a runner gives up on a registry before this
CHANGE_SECONDS = 90  # to download a plugin and load it


@dataclass(frozen=True)
class Row:
    info: PluginInfo
    listing: Listing | None  # None: it did not come from a registry


async def list_plugins(request: web.Request) -> web.Response:
    return await _list(request)


async def review(request: web.Request) -> web.Response:
    """What a plugin asks for, before it is installed or updated."""
    catalogue = await request.app[GATEWAY].bus.call(BROWSE_PLUGINS, None, timeout=BROWSE_SECONDS)
    wanted = request.query.get("name"), request.query.get("registry")
    listing = next((each for each in catalogue.listings if (each.name, each.registry) == wanted), None)
    if not listing or not listing.version:
        raise Refusal(404, " ".join([_("No registry offers this plugin now."), *catalogue.problems]))
    argument = shlex.quote(f"{listing.registry}/{listing.name}")
    return admin_page(request, "plugin", listing=listing, read_only=catalogue.read_only, argument=argument)


async def change(request: web.Request) -> web.Response:
    try:
        wanted = convert(await fields(request), Change, strict=False)
    except ValidationError as error:
        raise Refusal(400, _("The form cannot be used: %(problem)s", problem=error)) from None
    bus = request.app[GATEWAY].bus
    if not (runners := bus.roster.alive("plugin-runner")):
        raise Refusal(503, _("The service %(name)s is not running.", name="plugin-runner"))
    changes = (bus.call(CHANGE_PLUGIN, wanted, timeout=CHANGE_SECONDS, instance=r.instance) for r in runners)
    if errors := sorted({reply.error for reply in await asyncio.gather(*changes) if reply.error}):
        return await _list(request, errors)
    return redirect(request, f"/admin/plugins#plugin-{quote(wanted.name)}")


async def plugin_states(bus: Bus) -> list[PluginInfo]:
    """Each plugin once, with the counts of all runners and the state of one that has trouble."""
    totals: dict[str, PluginInfo] = {}
    for plugins in (await bus.call_each(LIST_PLUGINS, None, timeout=LIST_SECONDS)).values():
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


async def _list(request: web.Request, errors: list[str] | None = None) -> web.Response:
    bus = request.app[GATEWAY].bus
    catalogue = await bus.call(BROWSE_PLUGINS, None, timeout=BROWSE_SECONDS)
    installed = {each.name: each for each in catalogue.listings if each.installed}
    search = request.query.get("q", "")
    return admin_page(
        request,
        "plugins",
        status=409 if errors else 200,
        errors=errors or [],
        catalogue=catalogue,
        rows=[Row(info, installed.get(info.id)) for info in await plugin_states(bus)],
        available=[each for each in catalogue.listings if not each.installed and each.matches(search)],
        search=search,
    )
