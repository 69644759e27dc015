"""From SearXNG's parameters, a query's modifiers and a visitor's preferences to one search request."""

import math
from collections.abc import Collection, Mapping
from datetime import date
from typing import get_args

from aiohttp import web

from fourgot.config.preferences import LensSettings
from fourgot.messages.search import IMAGE_FILTERS, LIBRARY, Category, Lens, Params, SearchRequest, TimeRange
from fourgot.search.engine_list import EngineList
from fourgot.search.modifiers import Modifiers, read_modifiers
from fourgot.text.languages import locale
from fourgot_gateway import i18n
from fourgot_gateway.context import SNAPSHOT, VISITOR
from fourgot_gateway.forms import is_true, typed_query
from fourgot_gateway.i18n import _
from fourgot_gateway.limits import client_of
from fourgot_gateway.preferences import lenses_of, read_preferences
from fourgot_gateway.preferences.locks import locked
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.search.engines import engines_of, refuse_private

MAX_PAGE = 100
NOT_SET = ("", "none", "null")  # as clients write it
NO_LENS = LensSettings()
TIME_RANGES: dict[str, TimeRange] = {name: name for name in get_args(TimeRange)}

# Clients ask for SearXNG's engines by name and with no category. One that we lack stands for its kind.
KINDS: dict[str, Category] = {
    "images": "images",
    "videos": "videos",
    "youtube": "videos",
    "news": "news",
    "scholar": "science",
    "arxiv": "science",
    "pubmed": "science",
    "github": "it",
    "stackoverflow": "it",
    LIBRARY: LIBRARY,  # the engine that its results name
}


async def read_search(request: web.Request, sent: Mapping[str, str], *, for_program: bool) -> SearchRequest:
    """The search that `/search` would make of these fields. Its query may be empty."""
    engines, bangs = await engines_of(request), request[SNAPSHOT].bangs
    modifiers = read_modifiers(typed_query(sent), engines, bangs.names, for_program=for_program)
    return search_request(request, sent, modifiers, engines)


def search_request(
    request: web.Request, sent: Mapping[str, str], modifiers: Modifiers, engines: EngineList
) -> SearchRequest:
    """A modifier overrides a parameter, that the lens, and that a preference. A lock overrides all."""
    preferences = read_preferences(request)
    lens_name, lens = _lens(request, sent)
    categories, named = modifiers.categories, modifiers.engines
    if not (categories or named):
        categories, named = _scope(request, sent, engines)
    # What was meant for a private engine must not go to the web instead.
    if "!" in modifiers.query:
        words = modifiers.query.lower().split()
        refuse_private(request, (word[1:] for word in (words[0], words[-1]) if word.startswith("!")))
    if lens.engines and not engines.by_id.keys() & lens.engines:
        refuse_private(request, lens.engines)
    added = [
        name
        for name in preferences.engines_on
        if name in engines.by_id and engines.by_id[name].category in categories and not lens.engines
    ]
    language = modifiers.language or _text(sent, "language") or lens.language or preferences.language
    safesearch = preferences.safesearch if lens.safesearch is None else lens.safesearch
    since, until = _dates(sent)
    time_range = TIME_RANGES.get(_choice(sent, "time_range", (*TIME_RANGES, "any")) or lens.time_range or "")
    pictures = {name: _choice(sent, name, choices) for name, choices in IMAGE_FILTERS.items()}
    person = request[VISITOR].person
    search = SearchRequest(
        query=modifiers.query,
        categories=tuple(dict.fromkeys(categories)),
        engines=tuple(dict.fromkeys(named + added)),
        without_engines=tuple(name for name in preferences.engines_off if name not in named),
        params=Params(
            page=_number(sent, "pageno", range(1, MAX_PAGE + 1), 1),
            language=resolve_language(language, request.headers.get("Accept-Language", "")),
            time_range=None if since or until else time_range,
            safesearch=_number(sent, "safesearch", range(3), safesearch),
            since=since,
            until=until,
            newest=_choice(sent, "sort", ("relevance", "newest")) == "newest",
            **pictures,
        ),
        site_rules=preferences.sites,
        timeout=modifiers.timeout or _timeout(sent),
        lens=Lens(lens_name, lens.sites, lens.without_sites, lens.engines),
        tier=request[VISITOR].tier,
        person=person.id if person else "",
        client=client_of(request),
        locale=_reader(request),
        web=is_true(sent.get("web", "")),
    )
    return locked(request, search)


def resolve_language(language: str, accepted: str) -> str:
    if language == "auto":
        return locale(accepted.partition(",")[0].partition(";")[0].strip()) or "all"
    if code := locale(language):
        return code
    raise Refusal(400, _("language must be all, auto, or a code such as de or pt-BR."))


def _lens(request: web.Request, sent: Mapping[str, str]) -> tuple[str, LensSettings]:
    if not (wanted := sent.get("lens", "").strip()):
        return "", NO_LENS
    lenses = lenses_of(request)
    for name in reversed(lenses):  # the visitor's own come last
        if name.casefold() == wanted.casefold():
            return name, lenses[name]
    if not _text(sent, "lens"):
        return "", NO_LENS
    # To search without it would bring the very sites that it was meant to keep out.
    choice = _("Choose from %(names)s.", names=", ".join(lenses)) if lenses else _("Make one in Preferences.")
    raise Refusal(400, _("There is no lens “%(name)s”.", name=wanted[:80]) + f" {choice}")


def _scope(
    request: web.Request, sent: Mapping[str, str], engines: EngineList
) -> tuple[list[Category], list[str]]:
    asked = _names(sent.get("categories", ""))
    ticked = (name for name, value in sent.items() if name.startswith("category_") and value != "off")
    asked += [name.removeprefix("category_") for name in ticked]
    categories = [engines.category_names[name] for name in asked if name in engines.category_names]
    named, wanted = [], _names(sent.get("engines", ""))
    for name in wanted:
        if engine := engines.find(name):
            named.append(engine.id)
        elif kind := KINDS.get(name.replace("_", " ").rpartition(" ")[2]):
            categories.append(kind)
    if categories or named:
        return categories, named
    refuse_private(request, asked + wanted)
    return ["general"], []


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.lower().split(",") if name]


def _given(sent: Mapping[str, str], name: str) -> str:
    value = sent.get(name, "").strip().lower()
    return "" if value in NOT_SET else value


def _text(sent: Mapping[str, str], name: str) -> str:
    """Of a parameter for which 0 is no value."""
    value = _given(sent, name)
    return "" if value == "0" else value


def _choice(sent: Mapping[str, str], name: str, choices: Collection[str]) -> str:
    if (value := _text(sent, name)) and value not in choices:
        raise Refusal(400, _("%(name)s must be one of %(choices)s.", name=name, choices=", ".join(choices)))
    return value


def _number(sent: Mapping[str, str], name: str, allowed: range, default: int) -> int:
    text = (_given(sent, name) if 0 in allowed else _text(sent, name)) or str(default)
    if not (text.isdecimal() and len(text) < 10 and int(text) in allowed):
        raise Refusal(
            400,
            _(
                "%(name)s must be a whole number from %(least)s to %(most)s.",
                name=name,
                least=allowed[0],
                most=allowed[-1],
            ),
        )
    return int(text)


def _dates(sent: Mapping[str, str]) -> tuple[str, str]:
    try:
        since, until = (
            text and str(date.fromisoformat(text)) for text in (_text(sent, "since"), _text(sent, "until"))
        )
    except ValueError:
        raise Refusal(400, _("since and until must be dates such as 2026-03-31.")) from None
    if since and until and since > until:
        raise Refusal(400, _("The range of dates ends before it begins."))
    return since, until


def _reader(request: web.Request) -> str:
    """The browser's locale, unless the interface was set to another language."""
    browser = resolve_language("auto", request.headers.get("Accept-Language", ""))
    if read_preferences(request).interface in ("auto", browser.partition("-")[0]):
        return "" if browser == "all" else browser
    return i18n.language.get()


def _timeout(sent: Mapping[str, str]) -> float | None:
    if (text := _given(sent, "timeout_limit")) in ("", "0", "0.0"):
        return None
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise Refusal(400, _("timeout_limit must be a number of seconds above 0."))
    return seconds
