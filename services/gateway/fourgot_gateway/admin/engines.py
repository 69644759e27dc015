"""Switching engines on and off."""

import re

from aiohttp import web
from msgspec import Struct

from fourgot.config.edit import quoted
from fourgot.errors import OperatorError
from fourgot.messages.search import ALL_ENGINES, CATEGORIES, RESUME_ENGINE, KnownEngine
from fourgot.service.logs import redact
from fourgot.setup.files import SettingsFiles, settings_are_read_only
from fourgot_gateway.admin.pages import admin_page, form_outcome, redirect_with, save_and_reload
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.forms import fields
from fourgot_gateway.i18n import _
from fourgot_gateway.pages import redirect

ASK_SECONDS = 2


class Outcome(Struct):
    error: str = ""


async def list_engines(request: web.Request) -> web.Response:
    engines = sorted(await _all_engines(request), key=lambda engine: engine.name.casefold())
    by_category: dict[str, list[KnownEngine]] = {category: [] for category in CATEGORIES}
    for engine in engines:
        if not engine.lacks:
            by_category.setdefault(engine.category, []).append(engine)
    return admin_page(
        request,
        "engines",
        by_category=by_category,
        lacking=[engine for engine in engines if engine.lacks],
        outcome=await form_outcome(request, Outcome),
        read_only=settings_are_read_only(request.app[GATEWAY].data),
    )


async def switch_engines(request: web.Request) -> web.Response:
    """Only what was changed in the form, so that an older page does not undo a newer one."""
    sent, engines = await fields(request), await _all_engines(request)
    try:
        if settings_are_read_only(data := request.app[GATEWAY].data):
            raise OperatorError(_("The data folder is read-only."))
        files = SettingsFiles(data)
        for engine in engines:
            was, wanted = sent.get(f"was:{engine.id}"), "on" if f"on:{engine.id}" in sent else "off"
            if was and was != wanted:
                _switch(files, engine, wanted == "on", sent)
        await save_and_reload(request, files)
    except OperatorError as error:
        return await redirect_with(request, "/admin/engines", Outcome(redact(str(error))))
    return await redirect_with(request, "/admin/engines", Outcome())


async def resume_engine(request: web.Request) -> web.Response:
    engine = (await fields(request)).get("engine", "")
    await request.app[GATEWAY].bus.call(RESUME_ENGINE, engine, timeout=ASK_SECONDS)
    return redirect(request, "/admin#engines")


def _switch(files: SettingsFiles, engine: KnownEngine, on: bool, sent: dict[str, str]) -> None:
    block = f"engine {quoted(engine.id)}"
    files.set(block, "enabled", on)
    if "base-url" in engine.lacks and (address := sent.get("base_url", "").strip()):
        files.set(block, "base-url", address)
    if "api-key" in engine.lacks and (key := sent.get("key", "").strip()):
        files.set_key(block, key, "engine-" + re.sub(r"\W", "-", engine.id) + "-key")


async def _all_engines(request: web.Request) -> list[KnownEngine]:
    return await request.app[GATEWAY].bus.call(ALL_ENGINES, None, timeout=ASK_SECONDS)
