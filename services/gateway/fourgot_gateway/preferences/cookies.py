"""Preferences, and the text that holds them in a cookie or a link: `theme:dark|off:bing:yahoo`."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Literal
from urllib.parse import quote, unquote

from aiohttp import web
from msgspec import Meta, Struct, ValidationError, convert

from fourgot.messages.search import SiteRule
from fourgot_gateway.context import set_cookie
from fourgot_gateway.preferences.sites import RULES, SITE

SETTINGS_COOKIE = "4got_preferences"
SITES_COOKIE = "4got_sites"
KEEP_SECONDS = 400 * 86400  # the longest that browsers allow
# Browsers drop a cookie over 4 KB in silence, and nginx allows that much for all of a response's headers.
MAX_BYTES = 3200


class Preferences(Struct, frozen=True):
    theme: Literal["auto", "light", "dark"] = "auto"
    language: Annotated[str, Meta(pattern=r"^(auto|[a-z]{2,3}(-[A-Z]{2})?)\Z")] = "all"
    safesearch: Literal[0, 1, 2] = 1
    double_search: bool = True
    autocomplete: bool = True
    new_tab: bool = False
    # Only where the visitor differs from the operator, so that engines added later are asked.
    engines_on: tuple[str, ...] = ()
    engines_off: tuple[str, ...] = ()
    sites: dict[str, SiteRule] = {}


DEFAULTS = Preferences()
CHOICES = ("theme", "language", "safesearch")
SWITCHES = ("double_search", "autocomplete", "new_tab")
READ = web.RequestKey("preferences", Preferences)


class CookiesFull(Exception):
    def __init__(self) -> None:
        super().__init__(
            "Your preferences live in cookies, and those are full, so nothing was changed. "
            "Remove some site rules in Preferences to make room."
        )


def read_preferences(request: web.Request) -> Preferences:
    if READ not in request:
        cookies = request.cookies
        request[READ] = unpack(cookies.get(SETTINGS_COOKIE, ""), cookies.get(SITES_COOKIE, ""))
    return request[READ]


def save_preferences(request: web.Request, response: web.StreamResponse, preferences: Preferences) -> None:
    texts = pack(preferences)
    if sum(map(len, texts)) > MAX_BYTES:
        raise CookiesFull
    for name, text in zip((SETTINGS_COOKIE, SITES_COOKIE), texts, strict=True):
        set_cookie(request, response, name, text, KEEP_SECONDS if text else 0)


def pack(preferences: Preferences) -> tuple[str, str]:
    """The settings that differ from the defaults, and the site rules."""
    settings = {
        name: [str(getattr(preferences, name))]
        for name in CHOICES + SWITCHES
        if getattr(preferences, name) != getattr(DEFAULTS, name)
    }
    engines = {"on": preferences.engines_on, "off": preferences.engines_off}
    sites = {rule: [site for site, own in preferences.sites.items() if own == rule] for rule in RULES}
    return _join({**settings, **engines}.items()), _join(sites.items())


def unpack(settings: str, sites: str) -> Preferences:
    """What `pack` wrote. A part that makes no sense is left at its default."""
    if not (settings or sites):
        return DEFAULTS
    groups, ruled = _split(settings), _split(sites)
    return preferences_from(
        {name: values[0] for name, values in groups.items() if values},
        engines_on=tuple(groups.get("on", ())),
        engines_off=tuple(groups.get("off", ())),
        sites={site: rule for rule in RULES for site in ruled.get(rule, ()) if SITE.fullmatch(site)},
    )


def preferences_from(written: Mapping[str, str], **rest: object) -> Preferences:
    """The valid choices and switches in `written`, with the fields in `rest`."""
    for name in written.keys() & {*CHOICES, *SWITCHES}:
        with suppress(ValidationError):
            rest[name] = getattr(convert({name: written[name]}, Preferences, strict=False), name)
    return convert(rest, Preferences)


def _join(groups: Iterable[tuple[str, Iterable[str]]]) -> str:
    return "|".join(
        ":".join([name, *(quote(value, safe="") for value in values)]) for name, values in groups if values
    )


def _split(text: str) -> dict[str, list[str]]:
    groups = (group.split(":") for group in text.split("|") if group.isascii())
    return {name: [unquote(value) for value in values] for name, *values in groups}
