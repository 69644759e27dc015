"""The home page and `/search`."""

from collections.abc import Mapping

from aiohttp import web

from fourgot.search.hooks import Hooks
from fourgot.search.modifiers import Modifiers, read_modifiers, run_on_search
from fourgot.search.text_commands import local_oracle
from fourgot_gateway import images
from fourgot_gateway.context import GATEWAY, SNAPSHOT, VISITOR
from fourgot_gateway.forms import fields, typed_query
from fourgot_gateway.i18n import _
from fourgot_gateway.library import search as library
from fourgot_gateway.notices.oracles import sky_name, weekday
from fourgot_gateway.pages import page
from fourgot_gateway.preferences.locks import locked, refuse_locked_bang
from fourgot_gateway.refusals import WANTS_JSON, Refusal
from fourgot_gateway.search import completions, descriptions, icons
from fourgot_gateway.search.engines import KNOWN_ENGINES, KnownEngines, engines_of
from fourgot_gateway.search.formats import FORMATS
from fourgot_gateway.search.jobs import is_only_library, search_allowance, whole_search
from fourgot_gateway.search.parameters import search_request
from fourgot_gateway.search.results import results_page
from fourgot_gateway.search.view import View
from fourgot_gateway.templating import environment

routes = web.RouteTableDef()


@routes.get("/", allow_head=False)
@routes.post("/")
@routes.get("/search", allow_head=False)
@routes.post("/search")
async def search(request: web.Request) -> web.StreamResponse:
    sent = await fields(request)
    write = FORMATS.get(sent.get("format", "").strip().lower())
    for_program = request[WANTS_JSON] = write is not None
    typed = typed_query(sent)
    if not (typed.strip() or for_program):
        return _home(request, sent)

    engines, bangs = await engines_of(request), request[SNAPSHOT].bangs.names
    modifiers = read_modifiers(typed, engines, bangs, for_program=for_program)
    if modifiers.bang:
        return _follow_bang(request, modifiers)
    if not modifiers.query:
        if for_program:
            raise Refusal(400, "No query", on_page=_("No query"))
        return _home(request, sent)

    asked = search_request(request, sent, modifiers, engines)
    hooks = Hooks(request.app[GATEWAY].bus, request[SNAPSHOT].config.plugins)
    async with search_allowance(request):
        # Here and not in the worker, because a bang that a plugin adds may change the page, or lead away.
        if not (is_only_library(asked) or local_oracle(asked, request[SNAPSHOT].config)):
            asked, modifiers = await run_on_search(asked, hooks, engines, bangs, for_program=for_program)
        if modifiers.bang:
            return _follow_bang(request, modifiers)
        asked = locked(request, asked)
        if write:
            return write(request, asked, await whole_search(request, asked))
        view = View(request, asked, engines)
        if is_only_library(asked):
            return await library.results_page(request, view)
        return await results_page(request, view, hooks)


@routes.head("/")
async def head(request: web.Request) -> web.Response:
    return _home(request, {})


def _home(request: web.Request, sent: Mapping[str, str]) -> web.Response:
    return page(request, "search/home.html", view=None, lens=sent.get("lens", ""))


def _follow_bang(request: web.Request, modifiers: Modifiers) -> web.Response:
    url = request[SNAPSHOT].bangs.destination(modifiers.bang, modifiers.query)
    if not url.startswith("/"):
        refuse_locked_bang(request, url)
    root = request[VISITOR].root if url.startswith("/") else ""
    return web.Response(status=302, headers={"Location": root + url})


def mount(app: web.Application) -> None:
    app[KNOWN_ENGINES] = KnownEngines(app[GATEWAY].bus)
    app.add_routes([*routes, *completions.routes, *descriptions.routes])
    images.mount(app)
    icons.mount(app)
    environment.globals["sky_name"], environment.filters["weekday"] = sky_name, weekday
