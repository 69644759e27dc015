"""Rendering templates. Each sees `request`, `visitor`, `root`, `config`, `preferences` and `static()`."""

import zlib
from functools import cache
from pathlib import Path
from typing import Any

from aiohttp import web
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fourgot_gateway import labels
from fourgot_gateway.context import SNAPSHOT, VISITOR
from fourgot_gateway.i18n import language, translations
from fourgot_gateway.notices import word
from fourgot_gateway.preferences import read_preferences

STATIC = Path(__file__).parent / "static"


def _translate(message: str, /, **values: object) -> Markup:
    """In place of Jinja's own `_`, which would take a tenth of a results page's time."""
    return _markup(language.get(), message) % values if values else _plain(language.get(), message)


@cache
def _markup(code: str, message: str) -> Markup:
    return Markup(translations().gettext(message))


@cache
def _plain(code: str, message: str) -> Markup:
    return _markup(code, message) % {}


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
templates.globals["_"] = _translate
templates.policies["ext.i18n.trimmed"] = True
templates.filters.update(
    word=word,
    number=labels.number,
    day=labels.day,
    ago=labels.ago,
    duration=labels.duration,
    listed=labels.listed,
)
templates.globals.update(
    tab_name=labels.tab_name,
    language_names=labels.language_names,
    interface_names=labels.interface_names,
    interface_language=language.get,
    text_direction=labels.text_direction,
    icon=templates.get_template("icons.html").module.icon,  # type: ignore[attr-defined]
)

routes = web.RouteTableDef()


@routes.get("/manifest.webmanifest")
async def manifest(request: web.Request) -> web.Response:
    """Lets a phone install 4got."""
    root = request[VISITOR].root
    described = {
        "name": request[SNAPSHOT].config.server.name,
        "start_url": f"{root}/",
        "display": "minimal-ui",  # results lead to other sites, so Back must stay
        "background_color": "#fdfdfc",
        "theme_color": "#0b7261",
        "icons": [
            {"src": root + _versioned("icon.svg"), "sizes": "any", "type": "image/svg+xml"},
            {"src": root + _versioned("icon.png"), "sizes": "512x512", "purpose": "any maskable"},
        ],
    }
    return web.json_response(described, content_type="application/manifest+json")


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
