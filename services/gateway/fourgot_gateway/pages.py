"""Rendering templates. Each sees `request`, `visitor`, `root`, `config`, `preferences` and `static()`."""

import zlib
from functools import cache
from pathlib import Path
from typing import Any

from aiohttp import web
from jinja2 import Environment, PackageLoader, StrictUndefined

from fourgot_gateway.context import SNAPSHOT, VISITOR
from fourgot_gateway.i18n import translations
from fourgot_gateway.labels import language_names, tab_name
from fourgot_gateway.notices import word
from fourgot_gateway.preferences import read_preferences

STATIC = Path(__file__).parent / "static"

templates = Environment(
    loader=PackageLoader("fourgot_gateway"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    extensions=["jinja2.ext.i18n"],
)
templates.install_gettext_callables(  # type: ignore[attr-defined]
    lambda message: translations().gettext(message),
    lambda singular, plural, count: translations().ngettext(singular, plural, count),
    newstyle=True,
)
templates.policies["ext.i18n.trimmed"] = True
templates.filters.update(word=word)
templates.globals.update(tab_name=tab_name, language_names=language_names)


def render(request: web.Request, template: str, /, **values: Any) -> str:
    visitor = request[VISITOR]
    common = {
        "request": request,
        "visitor": visitor,
        "root": visitor.root,
        "config": request[SNAPSHOT].config,
        "preferences": read_preferences(request),
        "static": lambda name: visitor.root + _versioned(name),
    }
    return templates.get_template(template).render(common | values)


def page(request: web.Request, template: str, /, *, status: int = 200, **values: Any) -> web.Response:
    body = render(request, template, **values).encode(errors="replace")
    return web.Response(body=body, status=status, content_type="text/html", charset="utf-8")


def redirect(request: web.Request, path: str, status: int = 303) -> web.Response:
    """Lead to a path of this instance, given without its root. Anything else leads home."""
    is_local = path.startswith("/") and not path.startswith("//") and "\\" not in path and path.isprintable()
    return web.Response(
        status=status, headers={"Location": request[VISITOR].root + (path if is_local else "/")}
    )


@cache
def _versioned(name: str) -> str:
    return f"/static/{name}?v={zlib.crc32((STATIC / name).read_bytes()):x}"
