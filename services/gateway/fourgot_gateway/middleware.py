"""What happens around every request: identity, access, errors, headers and metrics."""

import logging
import secrets
import time
from collections.abc import Mapping

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import Counter, Histogram

from fourgot.bus import BusError
from fourgot.service.logs import request_id
from fourgot.store import StoreError
from fourgot.store.database import SQLITE_CAUSES
from fourgot_gateway.access import is_cross_site, require
from fourgot_gateway.accounts.identify import identify
from fourgot_gateway.admission import RETRY_SECONDS, Room, watch_body
from fourgot_gateway.context import GATEWAY, SNAPSHOT, VISITOR
from fourgot_gateway.forms import fields
from fourgot_gateway.i18n import _, choose_language, language
from fourgot_gateway.pages import redirect
from fourgot_gateway.preferences import read_preferences
from fourgot_gateway.refusals import API_PATHS, Refusal

log = logging.getLogger(__name__)

UNGUARDED = ("/healthz", "/readyz", "/static", "/manifest.webmanifest")  # no sign-in, so no database
OWN_RULES = ("/login", "/login/oidc", "/login/oidc/callback", "/logout", "/metrics")
READING_POSTS = ("/", "/search", "/autocompleter")  # these change nothing, so any site may send them

FOREIGN_HOST = (
    "This 4got does not answer to that host name. If the name is yours, add it to `hosts` in 4got.kdl:\n\n"
    'server {\n    hosts "search.example.org"\n}\n'
)

HEADERS = {
    # Inline styles are allowed so that plugins can inject them; they can load nothing from elsewhere.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "connect-src 'self'; manifest-src 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # Nothing goes to other sites. With no-referrer, browsers would also blank Origin on our own forms.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex, nofollow",
    "Cache-Control": "no-store",
}

REQUESTS = Counter("fourgot_http_requests", "HTTP requests", ["route", "code"])
DURATION = Histogram("fourgot_http_request_duration_seconds", "Time to the end of the response", ["route"])


class Front:
    def __init__(self, room: Room) -> None:
        self._room = room

    @web.middleware
    async def handle(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        with request.app[GATEWAY].snapshots.hold() as request[SNAPSHOT]:
            return await self._handle(request, handler)

    async def _handle(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        started = time.perf_counter()
        request_id.set(secrets.token_hex(8))
        if not request[SNAPSHOT].proxies.accepts_host(request):
            REQUESTS.labels("unmatched", 403).inc()
            return web.Response(status=403, text=FOREIGN_HOST)
        request[VISITOR] = request[SNAPSHOT].proxies.visitor(request)
        resource = request.match_info.route.resource
        route = resource.canonical if resource else "unmatched"
        language.set("en")  # until the visitor is known; a connection's requests may share one context
        watch_body(request)
        try:
            response = await (
                handler(request) if route in UNGUARDED else self._admit(request, handler, route)
            )
        except Exception as error:
            response = _answer_to(error, request, route)
        REQUESTS.labels(route, response.status).inc()
        DURATION.labels(route).observe(time.perf_counter() - started)
        return response

    async def _admit(self, request: web.Request, handler: Handler, route: str) -> web.StreamResponse:
        with self._room.enter(request[VISITOR].network):
            await identify(request)
            _set_language(request, await fields(request) if route in READING_POSTS else request.query)
            if route not in OWN_RULES:
                require(request, request[SNAPSHOT].config.server.require)
            if (
                request.method not in ("GET", "HEAD")
                and route not in READING_POSTS
                and is_cross_site(request)
            ):
                raise Refusal(403, _("Another site sent this request, so nothing was changed."))
            return await handler(request)


def _set_language(request: web.Request, sent: Mapping[str, str]) -> None:
    if request.path.startswith(API_PATHS) or sent.get("format", "").strip().lower() not in ("", "html"):
        language.set("en")  # programs match on what they are told
    else:
        preferred = read_preferences(request).interface
        language.set(choose_language(preferred, request.headers.get("Accept-Language", "")))


def _answer_to(error: Exception, request: web.Request, route: str) -> web.StreamResponse:
    match error:
        case Refusal():
            refusal = error
        case web.HTTPNotFound():
            # A client whose base URL ends in a slash asks for //search.
            path, mark, query = request.raw_path.partition("?")
            if (tidy := "/" + "/".join(filter(None, path.split("/")))) != path:
                return redirect(request, tidy + mark + query, 308)
            refusal = Refusal(404, _("There is no such page."))
        case web.HTTPMethodNotAllowed():
            methods = sorted(error.allowed_methods)
            response = Refusal(
                405, _("This address takes only %(methods)s.", methods=", ".join(methods))
            ).response(request)
            response.headers["Allow"] = ", ".join(methods)
            return response
        case web.HTTPException():
            refusal = Refusal(error.status, error.text or error.reason)
        case BusError():
            refusal = Refusal(
                503,
                _("Not available now: %(cause)s. Try again in a moment.", cause=error),
                retry_after=RETRY_SECONDS,
            )
        case StoreError():
            log.error("the database failed: %s", error)
            cause = str(error) if str(error) in SQLITE_CAUSES.values() else "the database cannot be reached"
            refusal = Refusal(
                503,
                _("Not available now: %(cause)s. Try again later.", cause=cause),
                retry_after=RETRY_SECONDS,
            )
        case ConnectionError():
            return web.Response(status=499)  # the client left; nginx's code for that
        case _:
            log.error("a request failed", exc_info=error, extra={"route": route})
            refusal = Refusal(
                500,
                _("Something went wrong. The operator's log has it as request %(id)s.", id=request_id.get()),
            )
    if request.writer.output_size and request.transport:
        request.transport.close()  # a response has begun, and a second one would be read as part of it
    return refusal.response(request)


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    """Defaults: a handler that sets one of these headers itself keeps its own."""
    if request.path.startswith("/static/") and "v" in request.query and response.status == 200:
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    response.headers["X-Request-Id"] = request_id.get()
    response.headers["Server"] = "4got"
