"""`/autocompleter`: completions of a query, or of the bang or language that is being typed."""

from aiohttp import web

from fourgot.bus import BusError
from fourgot.messages.search import SUGGEST, SuggestRequest
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.directory import DIRECTORY, Engines
from fourgot_gateway.forms import fields, typed_query
from fourgot_gateway.languages import LANGUAGES, locale
from fourgot_gateway.limits import limit
from fourgot_gateway.pages import TABS
from fourgot_gateway.preferences import read_preferences
from fourgot_gateway.search.bangs import BANGS, Bangs
from fourgot_gateway.search.modifiers import CATEGORY_BANGS, read_modifiers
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
    engines = await request.app[DIRECTORY].last_known()
    described = _modifiers(typed, engines, request.app[BANGS])
    found = list(described) or await _suggestions(request, typed, sent.get("lang", ""), engines)
    if request.headers.get("X-Requested-With") == "XMLHttpRequest":
        return web.json_response(found)
    answer = [typed, found, list(described.values()), [], {}]
    return web.json_response(answer, content_type="application/x-suggestions+json")


def _modifiers(typed: str, engines: Engines, bangs: Bangs) -> dict[str, str]:
    """Whole queries that complete the last word, each with what that word would do."""
    before, space, word = typed.rpartition(" ")
    if word.startswith(":"):
        meanings = LANGUAGES
    elif word.startswith("!"):
        # In rising precedence, as in `read_modifiers`.
        meanings = {name: bangs.site(name) for name in bangs.all}
        for info in engines.by_id.values():
            meanings |= dict.fromkeys(filter(None, (info.shortcut, info.id.replace(" ", "_"))), info.name)
        meanings |= {name: TABS[category] for name, category in CATEGORY_BANGS.items()}
        meanings |= {name: bangs.site(name) for name in bangs.operators}
    else:
        return {}
    names = sorted(name for name in meanings if name.startswith(word[1:].lower()))
    return {f"{before}{space}{word[0]}{name}": meanings[name] for name in names[:MAX_COMPLETIONS]}


async def _suggestions(request: web.Request, typed: str, language: str, engines: Engines) -> list[str]:
    gateway, preferences = request.app[GATEWAY], read_preferences(request)
    modifiers = read_modifiers(typed, engines, request.app[BANGS])
    before, found, after = typed.partition(modifiers.query or "\0")
    if not (modifiers.query and preferences.autocomplete):
        return []
    accepted = request.headers.get("Accept-Language", "")
    language = modifiers.language or locale(language) or resolve_language(preferences.language, accepted)
    try:
        allowed = PER_SEARCH * gateway.config.server.searches_per_minute
        await limit(request, "completions", allowed=allowed, per_seconds=60)
        offered = await gateway.bus.call(
            SUGGEST, SuggestRequest(modifiers.query, language), timeout=WAIT_SECONDS
        )
    except BusError:
        return []  # a search box has no place for an error
    return [f"{before if found else ''}{text}{after}".strip() for text in offered]
