"""The preferences form: its fields from preferences, and preferences from its fields."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from msgspec import convert
from msgspec.structs import asdict

from fourgot.config.preferences import LensSettings, PreferenceSettings
from fourgot.messages.search import SiteRule
from fourgot.search.engine_list import EngineList
from fourgot_gateway.i18n import _
from fourgot_gateway.preferences.cookies import settings_from
from fourgot_gateway.preferences.model import MAX_LENSES, SETTINGS, Preferences
from fourgot_gateway.preferences.sites import RULES, as_list, listed_sites

Value = TypeVar("Value")

SWITCHES = [name for name, value in asdict(PreferenceSettings()).items() if isinstance(value, bool)]


class LensRow(NamedTuple):
    """A lens as it is typed. Its fields are `lens:NUMBER:FIELD`."""

    name: str = ""
    sites: str = ""
    without_sites: str = ""
    engines: str = ""
    language: str = ""
    time_range: str = ""


class Typed(NamedTuple):
    """What is typed rather than chosen, and so is shown again as it was if it has a mistake."""

    lists: dict[SiteRule, str]
    lenses: list[LensRow]

    @classmethod
    def of(cls, preferences: Preferences) -> "Typed":
        rules = preferences.sites.items()
        return cls(
            {rule: as_list(site for site, own in rules if own == rule) for rule in RULES},
            [
                LensRow(
                    name,
                    as_list(lens.sites),
                    as_list(lens.without_sites),
                    ", ".join(lens.engines),
                    lens.language or "",
                    lens.time_range or "",
                )
                for name, lens in preferences.lenses.items()
            ],
        )

    @classmethod
    def sent(cls, form: Mapping[str, str]) -> "Typed":
        rows = [
            LensRow(*(form.get(f"lens:{number}:{field}", "").strip() for field in LensRow._fields))
            for number in range(MAX_LENSES)
            if f"lens:{number}:remove" not in form
        ]
        return cls({rule: form.get(rule, "") for rule in RULES}, [row for row in rows if any(row)])

    def read(self, engines: EngineList, before: Preferences) -> dict[str, Any]:
        """Its fields of Preferences. Raises ValueError."""
        rules: dict[str, SiteRule] = {}
        for rule, text in self.lists.items():
            for site in listed_sites(text):
                if rules.setdefault(site, rule) != rule:
                    raise ValueError(_("%(site)s is in two of the lists. Keep it in one.", site=site))
        lenses: dict[str, LensSettings] = {}
        for row in self.lenses:
            if row.name.casefold() in map(str.casefold, lenses):
                raise ValueError(_("Two lenses are called “%(name)s”. Rename one.", name=row.name))
            lenses[row.name] = _lens(row, engines, before)
        return {"sites": rules, "lenses": lenses}


def chosen(
    form: Mapping[str, str], engines: EngineList, before: Preferences, defaults: PreferenceSettings
) -> Preferences:
    # A browser sends nothing for a box that is not ticked, so the form also says which engines it showed.
    shown = {name: info for name, info in engines.by_id.items() if f"shown:{name}" in form}
    ticked = {name for name in shown if f"engine:{name}" in form}
    on = [name for name in shown if name in ticked and not shown[name].default]
    off = [name for name in shown if name not in ticked and shown[name].default]
    settings = settings_from({**form, **{name: str(name in form) for name in SWITCHES}}, defaults)
    # As typed, so that a text which is too long is refused and not dropped.
    settings["instructions"] = form.get("instructions", "").replace("\r\n", "\n").strip()
    return Preferences(
        **settings,
        engines_on=(*on, *(name for name in before.engines_on if name not in shown)),
        engines_off=(*off, *(name for name in before.engines_off if name not in shown)),
    )


def merge(opened: Preferences, saved: Preferences, current: Preferences) -> Preferences:
    """`current` with the changes from `opened` to `saved`, so that what another tab did meanwhile stays."""
    versions = (opened, saved, current)
    return Preferences(
        **_merge(*({name: getattr(one, name) for name in SETTINGS} for one in versions)),
        engines_on=tuple(_merge(*(dict.fromkeys(one.engines_on, True) for one in versions))),
        engines_off=tuple(_merge(*(dict.fromkeys(one.engines_off, True) for one in versions))),
        sites=_merge(*(one.sites for one in versions)),
        lenses=_merge(*(one.lenses for one in versions)),
    )


def _merge(opened: dict[str, Value], saved: dict[str, Value], current: dict[str, Value]) -> dict[str, Value]:
    kept = {key: value for key, value in current.items() if key in saved or key not in opened}
    return kept | {key: value for key, value in saved.items() if value != opened.get(key)}


def _lens(row: LensRow, engines: EngineList, before: Preferences) -> LensSettings:
    named = []
    for written in filter(None, (name.strip(" !") for name in row.engines.split(","))):
        if engine := engines.find(written):
            named.append(engine.id)
        elif any(written in lens.engines for lens in before.lenses.values()):  # it may only be away for now
            named.append(written)
        else:
            raise ValueError(
                _("There is no engine “%(name)s”. Put commas between the names.", name=written[:80])
            )
    fields = {
        "sites": listed_sites(row.sites),
        "without-sites": listed_sites(row.without_sites),
        "engines": named,
        "language": row.language or None,
        "time-range": row.time_range or None,
    }
    return convert(fields, LensSettings)
