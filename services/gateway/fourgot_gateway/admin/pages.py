"""What the panel's pages share."""

import asyncio
import secrets
from datetime import UTC, datetime
from typing import Any, TypeVar

from aiohttp import web
from yarl import URL

from fourgot import keys
from fourgot.bus import reaching_redis
from fourgot.bus.wire import decode, encode
from fourgot.errors import OperatorError
from fourgot.service.reloading import reload_all
from fourgot.setup.files import SettingsFiles
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.pages import page, redirect

T = TypeVar("T")

PAGE_SIZE = 50
OUTCOME_SECONDS = 120


def admin_page(request: web.Request, name: str, **values: Any) -> web.Response:
    return page(request, f"admin/{name}.html", tab=name, when=_when, **values)


async def redirect_with(request: web.Request, path: str, outcome: object) -> web.Response:
    """Ends a form with a page that Reload and Back can show again without sending the form again."""
    name = secrets.token_hex(8)
    with reaching_redis():
        await request.app[GATEWAY].bus.redis.set(
            keys.form_outcome(path, name), encode(outcome), ex=OUTCOME_SECONDS
        )
    return redirect(request, f"{path}?outcome={name}")


async def form_outcome(request: web.Request, kind: type[T]) -> T | None:
    if not (name := request.query.get("outcome")):
        return None
    with reaching_redis():
        stored = await request.app[GATEWAY].bus.redis.get(keys.form_outcome(request.path, name))
    return decode(stored, kind) if stored else None


async def save_and_reload(request: web.Request, files: SettingsFiles) -> None:
    """Raises OperatorError, with the files as they were, if a service refuses them."""
    bus = request.app[GATEWAY].bus
    files.load()
    await asyncio.to_thread(files.save)
    if errors := (await reload_all(bus)).errors:
        await asyncio.to_thread(files.undo)
        await reload_all(bus)  # so that the overview does not go on reporting the refusal
        raise OperatorError("; ".join(errors))


def _when(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d %H:%M}"


def without_password(url: str | None) -> str:
    try:
        return str(URL(url).with_user(None)) if url and "@" in url else url or ""
    except ValueError:
        return ""
