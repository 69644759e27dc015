"""Preferences, and their JSON, which the API speaks and an account keeps."""

from collections.abc import Mapping
from typing import Any

from msgspec import ValidationError, convert, to_builtins
from msgspec.structs import asdict, replace

from fourgot.config.preferences import MAX_INSTRUCTIONS, LensSettings, PreferenceSettings, read_setting
from fourgot.messages.search import SiteRule
from fourgot_gateway.i18n import _, languages
from fourgot_gateway.labels import number
from fourgot_gateway.preferences.sites import one_site

SETTINGS = PreferenceSettings.__struct_fields__

MAX_SITE_RULES = 10_000
MAX_WILDCARDS = 500  # each is tried against every result
MAX_LENSES = 20
MAX_LENS_SITES = 500
MAX_NAME_LENGTH = 40


class Preferences(PreferenceSettings, frozen=True):
    # Only where the visitor differs from the operator, so that engines added later are asked.
    engines_on: tuple[str, ...] = ()
    engines_off: tuple[str, ...] = ()
    sites: dict[str, SiteRule] = {}
    lenses: dict[str, LensSettings] = {}


def check_limits(preferences: Preferences) -> None:
    """Raises ValueError."""
    sites, lenses = preferences.sites, preferences.lenses
    if len(preferences.instructions) > MAX_INSTRUCTIONS:
        raise ValueError(_("Instructions can have %(most)s characters.", most=number(MAX_INSTRUCTIONS)))
    if len(sites) > MAX_SITE_RULES or sum("*" in site for site in sites) > MAX_WILDCARDS:
        limits = {"rules": number(MAX_SITE_RULES), "wildcards": MAX_WILDCARDS}
        raise ValueError(
            _("The limit is %(rules)s site rules, of which %(wildcards)s may have a *.", **limits)
        )
    if len(lenses) > MAX_LENSES or any(
        len(each.sites + each.without_sites) > MAX_LENS_SITES for each in lenses.values()
    ):
        limits = {"lenses": MAX_LENSES, "sites": MAX_LENS_SITES}
        raise ValueError(_("The limit is %(lenses)s lenses, each of %(sites)s sites.", **limits))
    if not all(name.isprintable() and 0 < len(name) <= MAX_NAME_LENGTH for name in lenses):
        raise ValueError(_("Give each lens a name of at most %(most)s characters.", most=MAX_NAME_LENGTH))


def to_json(preferences: Preferences) -> dict[str, Any]:
    lenses = {name: to_builtins(asdict(lens)) for name, lens in preferences.lenses.items()}
    return asdict(preferences) | {"lenses": lenses}


def changed(preferences: Preferences, sent: Mapping[str, object]) -> Preferences:
    """With the values of a program's JSON. Raises ValueError."""
    return replace(preferences, **{name: _read(name, value) for name, value in sent.items()})


def _read(name: str, value: object) -> object:
    try:
        match name:
            case "engines_on" | "engines_off":
                return convert(value, tuple[str, ...])
            case "sites":
                return {one_site(site): rule for site, rule in convert(value, dict[str, SiteRule]).items()}
            case "lenses":
                return {
                    lens: _lens(fields) for lens, fields in convert(value, dict[str, dict[str, Any]]).items()
                }
            case "interface" if value not in ("auto", *languages()):
                raise ValueError(f"interface must be one of auto, {', '.join(languages())}")
    except ValidationError as error:
        raise ValueError(f"{name}: {error}") from None
    return read_setting(name, value)


def _lens(fields: dict[str, Any]) -> LensSettings:
    if unknown := {name.replace("-", "_") for name in fields} - set(LensSettings.__struct_fields__):
        raise ValueError(f"a lens has no {min(unknown)[:80]}")
    return convert({name.replace("_", "-"): value for name, value in fields.items()}, LensSettings)
