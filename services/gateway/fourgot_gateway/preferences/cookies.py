"""The texts that hold preferences in cookies or a link: `theme:dark|off:bing:yahoo`."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from aiohttp import web
from msgspec import ValidationError, convert, to_builtins
from msgspec.structs import asdict

from fourgot.config.preferences import LensSettings, PreferenceSettings, read_setting
from fourgot_gateway.context import LONGEST_COOKIE_SECONDS, SNAPSHOT, set_cookie
from fourgot_gateway.i18n import _
from fourgot_gateway.preferences.model import SETTINGS, Preferences
from fourgot_gateway.preferences.sites import RULES, is_site

# Browsers drop a cookie over 4 KB in silence, and nginx allows that much for all of a response's headers.
MAX_BYTES = 3200


class Packed(NamedTuple):
    settings: str
    sites: str
    lenses: str


COOKIES = Packed("4got_preferences", "4got_sites", "4got_lenses")


def read_cookies(request: web.Request) -> Preferences:
    packed = Packed(*(request.cookies.get(name, "") for name in COOKIES))
    return unpack(packed, request[SNAPSHOT].config.preferences)


def write_cookies(request: web.Request, response: web.StreamResponse, preferences: Preferences) -> None:
    packed = pack(preferences, request[SNAPSHOT].config.preferences)
    if sum(map(len, packed)) > MAX_BYTES:
        raise ValueError(
            _("Your cookies are full, so nothing was changed. Remove some site rules or lenses, or sign in.")
        )
    for name, text in zip(COOKIES, packed, strict=True):
        set_cookie(request, response, name, text, LONGEST_COOKIE_SECONDS if text else 0)


def pack(preferences: Preferences, defaults: PreferenceSettings) -> Packed:
    """Of the settings, only those that differ from the operator's defaults."""
    settings = [
        (name, [str(getattr(preferences, name))])
        for name in SETTINGS
        if getattr(preferences, name) != getattr(defaults, name)
    ]
    engines = [("on", preferences.engines_on), ("off", preferences.engines_off)]
    sites = [(rule, [site for site, own in preferences.sites.items() if own == rule]) for rule in RULES]
    lenses = []
    for name, lens in preferences.lenses.items():
        fields = {"lens": name, **to_builtins(lens)}.items()
        lenses += [
            (key, value if isinstance(value, tuple) else [str(value)])
            for key, value in fields
            if value is not None
        ]
    return Packed(_join([*settings, *engines]), _join(sites), _join(lenses))


def unpack(packed: Packed, defaults: PreferenceSettings) -> Preferences:
    """What `pack` wrote. A part that makes no sense is left at its default."""
    groups, ruled = dict(_split(packed.settings)), dict(_split(packed.sites))
    return Preferences(
        **settings_from({name: values[0] for name, values in groups.items()}, defaults),
        engines_on=tuple(groups.get("on", ())),
        engines_off=tuple(groups.get("off", ())),
        sites={site: rule for rule in RULES for site in ruled.get(rule, ()) if is_site(site)},
        lenses=_lenses(packed.lenses),
    )


def settings_from(written: Mapping[str, str], defaults: PreferenceSettings) -> dict[str, Any]:
    """The valid settings in `written`, and the defaults for the rest."""
    settings = asdict(defaults)
    for name in written.keys() & settings.keys():
        with suppress(ValueError):
            settings[name] = read_setting(name, written[name])
    return settings


def _lenses(text: str) -> dict[str, LensSettings]:
    """Each lens is a group `lens:NAME`, and the groups that follow it."""
    written: dict[str, dict[str, object]] = {}
    fields: dict[str, object] = {}
    for key, values in _split(text):
        if key == "lens":
            fields = written[values[0]] = {}
        else:
            fields[key] = values if key in ("sites", "without-sites", "engines") else values[0]
    lenses = {}
    for name, fields in written.items():
        with suppress(ValidationError):
            lenses[name] = convert(fields, LensSettings, strict=False)
    return lenses


def _join(groups: Iterable[tuple[str, Iterable[str]]]) -> str:
    return "|".join(
        ":".join([name, *(quote(value, safe="") for value in values)]) for name, values in groups if values
    )


def _split(text: str) -> Iterator[tuple[str, list[str]]]:
    groups = (group.split(":") for group in text.split("|") if group.isascii())
    return ((name, [unquote(value) for value in values]) for name, *values in groups if values)
