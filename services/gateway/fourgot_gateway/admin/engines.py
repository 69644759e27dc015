"""Switching engines on and off, and giving one its key or address."""

import re

from aiohttp import web
from msgspec import Struct

from fourgot.config.edit import quoted
from fourgot.config.engines import EngineSettings
from fourgot.errors import OperatorError
from fourgot.messages.search import ALL_ENGINES, CATEGORIES, RESUME_ENGINE, KnownEngine
from fourgot.service.logs import redact
from fourgot.setup.files import SettingsFiles, settings_are_read_only
from fourgot_gateway.admin.pages import (
    admin_page,
    form_outcome,
    redirect_with,
    save_and_reload,
    without_password,
)
from fourgot_gateway.context import GATEWAY, SNAPSHOT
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
        with_settings=[
            (engine, settings, without_password(settings.base_url))
            for engine in engines
            if (settings := _settings(request, engine)).api_key or settings.base_url or engine.lacks
        ],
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
        given = [engine for engine in engines if engine.id == sent.get("engine")]
        for engine in given:
            _give(files, engine, _settings(request, engine), sent)
        for engine in engines:
            was, wanted = sent.get(f"was:{engine.id}"), "on" if f"on:{engine.id}" in sent else "off"
            if was and was != wanted:
                files.set(_block(engine), "enabled", wanted == "on")
        await save_and_reload(request, files)
        for engine in given:  # a wrong key has had it suspended
            await request.app[GATEWAY].bus.call(RESUME_ENGINE, engine.id, timeout=ASK_SECONDS)
    except OperatorError as error:
        return await redirect_with(request, "/admin/engines", Outcome(redact(str(error))))
    return await redirect_with(request, "/admin/engines", Outcome())


async def resume_engine(request: web.Request) -> web.Response:
    engine = (await fields(request)).get("engine", "")
    await request.app[GATEWAY].bus.call(RESUME_ENGINE, engine, timeout=ASK_SECONDS)
    return redirect(request, "/admin#engines")


def _settings(request: web.Request, engine: KnownEngine) -> EngineSettings:
    return request[SNAPSHOT].config.engine.get(engine.id) or EngineSettings()


def _block(engine: KnownEngine) -> str:
    return f"engine {quoted(engine.id)}"


def _give(files: SettingsFiles, engine: KnownEngine, before: EngineSettings, sent: dict[str, str]) -> None:
    address, key = sent.get("base_url", "").strip(), sent.get("key", "").strip()
    is_moved = address not in ("", without_password(before.base_url))  # as the form showed it
    if is_moved and before.header:  # any may hold a secret, and the form cannot ask for it again
        raise OperatorError(
            _("This engine has headers, which may be secret. Change its address in 4got.kdl.")
        )
    if before.api_key and not key:  # or the key could be read at the new address
        raise OperatorError(_("Enter the API key again."))
    files.set(_block(engine), "enabled", True)
    if is_moved:
        files.set(_block(engine), "base-url", address)
    if key:
        files.set_key(_block(engine), key, "engine-" + re.sub(r"\W", "-", engine.id) + "-key")


async def _all_engines(request: web.Request) -> list[KnownEngine]:
    return await request.app[GATEWAY].bus.call(ALL_ENGINES, None, timeout=ASK_SECONDS)
