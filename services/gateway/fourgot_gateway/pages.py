"""Rendering pages. Each template sees `request`, `visitor`, `root`, `config` and `preferences`."""

from typing import Any

from aiohttp import web

from fourgot_gateway.context import SNAPSHOT, VISITOR
from fourgot_gateway.preferences import read_preferences
from fourgot_gateway.templating import static, template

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
            {"src": root + static("icon.svg"), "sizes": "any", "type": "image/svg+xml"},
            {"src": root + static("icon.png"), "sizes": "512x512", "purpose": "any maskable"},
        ],
    }
    return web.json_response(described, content_type="application/manifest+json")


def render(request: web.Request, name: str, /, **values: Any) -> str:
    visitor = request[VISITOR]
    common = {
        "request": request,
        "visitor": visitor,
        "root": visitor.root,
        "config": request[SNAPSHOT].config,
        "preferences": read_preferences(request),
    }
    return template(name).render(common | values)


def page(request: web.Request, name: str, /, *, status: int = 200, **values: Any) -> web.Response:
    body = render(request, name, **values).encode(errors="replace")
    return web.Response(body=body, status=status, content_type="text/html", charset="utf-8")


def redirect(request: web.Request, path: str, status: int = 303) -> web.Response:
    """Lead to a path of this instance, given without its root. Anything else leads home."""
    is_local = path.startswith("/") and not path.startswith("//") and "\\" not in path and path.isprintable()
    return web.Response(
        status=status, headers={"Location": request[VISITOR].root + (path if is_local else "/")}
    )
