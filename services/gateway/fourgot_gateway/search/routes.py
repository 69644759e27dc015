"""The home page and `/search`."""

import time

from aiohttp import web
from msgspec import json
from msgspec.structs import replace

from fourgot.messages.search import SEARCH, SearchRequest
from fourgot_gateway import images
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.directory import DIRECTORY, Directory
from fourgot_gateway.forms import fields, typed_query
from fourgot_gateway.limits import limit
from fourgot_gateway.pages import page
from fourgot_gateway.preferences import read_preferences
from fourgot_gateway.refusals import WANTS_JSON, Refusal
from fourgot_gateway.search import completions, descriptions, searxng
from fourgot_gateway.search.bangs import BANGS, Bangs
from fourgot_gateway.search.modifiers import read_modifiers
from fourgot_gateway.search.parameters import resolve_language, search_request
from fourgot_gateway.search.results import FIRST_RESULTS, patience, results_page
from fourgot_gateway.search.view import View

routes = web.RouteTableDef()


@routes.get("/", allow_head=False)
@routes.post("/")
@routes.get("/search", allow_head=False)
@routes.post("/search")
async def search(request: web.Request) -> web.StreamResponse:
    sent = await fields(request)
    output = sent.get("format", "").lower()
    wants_json = request[WANTS_JSON] = output == "json"
    typed = typed_query(sent)
    if output in ("csv", "rss"):
        raise Refusal(403, "This instance answers in html or json. Set format to one of those.")
    if not (typed.strip() or wants_json):
        return await home(request)

    engines, bangs = await request.app[DIRECTORY].last_known(), request.app[BANGS]
    modifiers = read_modifiers(typed, engines, bangs, for_program=wants_json)
    if modifiers.bang:
        return web.Response(
            status=302, headers={"Location": bangs.destination(modifiers.bang, modifiers.query)}
        )
    if not modifiers.query:
        if wants_json:
            raise Refusal(400, "No query")
        return await home(request)

    preferences, accepted = read_preferences(request), request.headers.get("Accept-Language", "")
    asked = search_request(sent, modifiers, preferences, engines, accepted)
    await limit(
        request, "searches", allowed=request.app[GATEWAY].config.server.searches_per_minute, per_seconds=60
    )
    if wants_json:
        return await _json(request, asked)
    usual = replace(preferences, language=resolve_language(preferences.language, accepted))
    return await results_page(request, View(asked, engines, usual))


@routes.head("/")
async def home(request: web.Request) -> web.Response:
    return page(request, "search/home.html", view=None)


async def _json(request: web.Request, asked: SearchRequest) -> web.Response:
    gateway, started = request.app[GATEWAY], time.perf_counter()
    update = await gateway.bus.call(SEARCH, asked, timeout=patience(gateway.config))
    if update.hits:
        FIRST_RESULTS.labels("json").observe(time.perf_counter() - started)
    body = json.encode(searxng.response(asked.query, update))
    return web.Response(body=body, content_type="application/json")


def mount(app: web.Application) -> None:
    app[DIRECTORY] = Directory(app[GATEWAY].bus)
    app[BANGS] = Bangs(app[GATEWAY].config.search.bang)
    app.add_routes([*routes, *completions.routes, *descriptions.routes])
    images.mount(app)
