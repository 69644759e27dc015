"""From SearXNG's parameters, a query's modifiers and a visitor's preferences to one search request."""

import math
from collections.abc import Mapping
from typing import get_args

from fourgot.messages.search import CATEGORIES, Category, Params, SearchRequest, TimeRange
from fourgot_gateway.directory import Engines
from fourgot_gateway.languages import locale
from fourgot_gateway.preferences import Preferences
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.search.modifiers import Modifiers

MAX_PAGE = 100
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
}


def search_request(
    sent: Mapping[str, str], modifiers: Modifiers, preferences: Preferences, engines: Engines, accepted: str
) -> SearchRequest:
    """`accepted` is the Accept-Language header."""
    categories, named = modifiers.categories, modifiers.engines
    if not (categories or named):
        categories, named = _scope(sent, engines)
    added = [
        name
        for name in preferences.engines_on
        if name in engines.by_id and engines.by_id[name].category in categories
    ]
    language = modifiers.language or _given(sent, "language") or preferences.language
    return SearchRequest(
        query=modifiers.query,
        categories=tuple(dict.fromkeys(categories)),
        engines=tuple(dict.fromkeys(named + added)),
        without_engines=tuple(name for name in preferences.engines_off if name not in named),
        params=Params(
            page=_number(sent, "pageno", range(1, MAX_PAGE + 1), 1),
            language=resolve_language(language, accepted),
            time_range=_time_range(sent),
            safesearch=_number(sent, "safesearch", range(3), preferences.safesearch),
        ),
        site_rules=preferences.sites,
        timeout=modifiers.timeout or _timeout(sent),
    )


def resolve_language(language: str, accepted: str) -> str:
    if language == "auto":
        return locale(accepted.partition(",")[0].partition(";")[0].strip()) or "all"
    if code := locale(language):
        return code
    raise Refusal(400, "language must be all, auto, or a code such as de or pt-BR.")


def _scope(sent: Mapping[str, str], engines: Engines) -> tuple[list[Category], list[str]]:
    asked = _names(sent.get("categories", ""))
    asked += [name for name in CATEGORIES if sent.get(f"category_{name}", "off") != "off"]
    categories = [category for name in asked for category in CATEGORIES if category == name]
    named = []
    for name in _names(sent.get("engines", "")):
        if engine := engines.find(name):
            named.append(engine.id)
        elif kind := KINDS.get(name.replace("_", " ").rpartition(" ")[2]):
            categories.append(kind)
    return (categories if categories or named else ["general"]), named


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.lower().split(",")]


def _given(sent: Mapping[str, str], name: str) -> str:
    """Clients write "not set" as nothing, or as Python's None."""
    value = sent.get(name, "").strip().lower()
    return "" if value == "none" else value


def _number(sent: Mapping[str, str], name: str, allowed: range, default: int) -> int:
    text = _given(sent, name) or str(default)
    if not (text.isdecimal() and len(text) < 10 and int(text) in allowed):
        raise Refusal(400, f"{name} must be a whole number from {allowed[0]} to {allowed[-1]}.")
    return int(text)


def _time_range(sent: Mapping[str, str]) -> TimeRange | None:
    text = _given(sent, "time_range")
    if text and text not in TIME_RANGES:
        raise Refusal(400, "time_range must be day, week, month or year.")
    return TIME_RANGES.get(text)


def _timeout(sent: Mapping[str, str]) -> float | None:
    if not (text := _given(sent, "timeout_limit")):
        return None
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise Refusal(400, "timeout_limit must be a number of seconds above 0.")
    return seconds
