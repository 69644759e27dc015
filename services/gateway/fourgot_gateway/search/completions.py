"""`/autocompleter`: completions of a query, or of the bang or language that is being typed."""

from aiohttp import web

from fourgot.bus import BusError
from fourgot.messages.search import SUGGEST, SearchRequest, SuggestRequest
from fourgot.search.engine_list import EngineList
from fourgot.search.modifiers import read_modifiers
from fourgot.search.text_commands import may_become_command
from fourgot.text.languages import locale
from fourgot_gateway.context import GATEWAY, SNAPSHOT
from fourgot_gateway.forms import fields, typed_query
from fourgot_gateway.labels import language_names, tab_name
from fourgot_gateway.limits import limit
from fourgot_gateway.preferences import read_preferences
from fourgot_gateway.search.bangs import Bangs
from fourgot_gateway.search.engines import engines_of
from fourgot_gateway.search.parameters import resolve_language

MAX_COMPLETIONS = 10
PER_SEARCH = 10  # a client may ask this many times for each search that it is allowed
WAIT_SECONDS = 2.5

routes = web.RouteTableDef()


@routes.get("/autocompleter")
@routes.post("/autocompleter")
async def autocompleter(request: web.Request) -> web.Response:
    sent = await fields(request)
    typed = typed_query(sent)
    engines = await engines_of(request)
    described = _modifiers(typed, engines, request[SNAPSHOT].bangs)
    found = list(described) or await _suggestions(request, typed, sent.get("lang", ""), engines)
    if request.headers.get("X-Requested-With") == "XMLHttpRequest":
        return web.json_response(found)
    answer = [typed, found, list(described.values()), [], {}]
    return web.json_response(answer, content_type="application/x-suggestions+json")


def _modifiers(typed: str, engines: EngineList, bangs: Bangs) -> dict[str, str]:
    """Whole queries that complete the last word, each with what that word would do."""
    before, space, word = typed.rpartition(" ")
    prefix = word[1:].lower()
    if word.startswith(":"):
        meanings = language_names()
    elif word.startswith("!"):
        # In rising precedence, as in `read_modifiers`.
        external = {name: bangs.site(name) for name in bangs.starting_with(prefix, MAX_COMPLETIONS)}
        meanings = dict(external)
        for info in engines.by_id.values():
            meanings |= dict.fromkeys(filter(None, (info.shortcut, info.id.replace(" ", "_"))), info.name)
        meanings |= {name: tab_name(tab) for name, tab in engines.category_names.items() if " " not in name}
        meanings |= {name: site for name, site in external.items() if name in bangs.names.overriding}
    else:
        return {}
    names = sorted(name for name in meanings if name.startswith(prefix))
    return {f"{before}{space}{word[0]}{name}": meanings[name] for name in names[:MAX_COMPLETIONS]}


async def _suggestions(request: web.Request, typed: str, language: str, engines: EngineList) -> list[str]:
    gateway, preferences = request.app[GATEWAY], read_preferences(request)
    modifiers = read_modifiers(typed, engines, request[SNAPSHOT].bangs.names)
    before, found, after = typed.partition(modifiers.query or "\0")
    is_private = (
        may_become_command(modifiers.query)
        or "!library" in typed.lower()
        or (
            bool(modifiers.categories or modifiers.engines)
            and engines.are_private(modifiers.applied_to(SearchRequest("")))
        )
    )
    if is_private or not (modifiers.query and preferences.autocomplete):
        return []
    accepted = request.headers.get("Accept-Language", "")
    language = modifiers.language or locale(language) or resolve_language(preferences.language, accepted)
    try:
        allowed = PER_SEARCH * request[SNAPSHOT].config.server.searches_per_minute
        await limit(request, "completions", allowed=allowed, per_seconds=60)
        offered = await gateway.bus.call(
            SUGGEST, SuggestRequest(modifiers.query, language), timeout=WAIT_SECONDS
        )
    except BusError:
        return []  # a search box has no place for an error
    return [f"{before if found else ''}{text}{after}".strip() for text in offered]
