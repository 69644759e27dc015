"""The HTTP application. A part that needs setting up adds to `cleanup_ctx` in its own `mount`."""

from aiohttp import web

from fourgot_gateway import monitoring, pages
from fourgot_gateway.accounts import routes as accounts
from fourgot_gateway.admin import routes as admin
from fourgot_gateway.admission import HEADER_SECONDS, MAX_IN_FLIGHT, Room
from fourgot_gateway.context import GATEWAY, Gateway
from fourgot_gateway.library import routes as library
from fourgot_gateway.middleware import Front, add_headers
from fourgot_gateway.preferences import routes as preferences
from fourgot_gateway.programs import routes as programs
from fourgot_gateway.research import routes as research
from fourgot_gateway.search import routes as search
from fourgot_gateway.templating import STATIC

MAX_BODY_BYTES = 128 * 1024
# The longest query, percent-encoded, must reach the handler that explains the limit.
MAX_LINE_BYTES = 32 * 1024


def build_app(gateway: Gateway, room: int = MAX_IN_FLIGHT) -> web.Application:
    app = web.Application(
        middlewares=[Front(Room(room)).handle],
        client_max_size=MAX_BODY_BYTES,
        handler_args={
            "max_line_size": MAX_LINE_BYTES,
            "max_field_size": MAX_LINE_BYTES,
            "keepalive_timeout": HEADER_SECONDS,
        },
    )
    app[GATEWAY] = gateway
    app.on_response_prepare.append(add_headers)
    app.add_routes([*monitoring.routes, *pages.routes, web.static("/static", STATIC)])
    for part in (accounts, search, research, programs, library, preferences, admin):
        part.mount(app)
    return app
