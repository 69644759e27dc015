"""What a visitor can choose, and the operator can choose for them: preferences and lenses."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta, ValidationError, convert
from msgspec.structs import force_setattr

from fourgot.config.values import Section
from fourgot.messages.search import Lens, TimeRange
from fourgot.text.languages import locale
from fourgot.web.sites import site_pattern

MAX_INSTRUCTIONS = 2000
MAX_LOCKED_SITES = 1000

# By name, the preferences that someone cannot change; also a "lens", and the sites to "block".
Locks = dict[str, Any]
SafeSearch = Annotated[int, Meta(ge=0, le=2)]
SAFE_SEARCH = {"off": 0, "moderate": 1, "strict": 2}


class PreferenceSettings(Section, frozen=True):
    theme: Literal["auto", "light", "dark"] = "auto"
    interface: str = "auto"  # the pages' language
    language: str = "all"  # that of results
    safesearch: SafeSearch = 1
    double_search: bool = True
    question_research: bool = False
    autocomplete: bool = True
    new_tab: bool = False
    answer_language: str = "auto"  # which is the question's
    instructions: Annotated[str, Meta(max_length=MAX_INSTRUCTIONS)] = ""

    def __post_init__(self) -> None:
        force_setattr(self, "language", _language(self.language))
        for name in ("interface", "answer_language"):
            force_setattr(self, name, _one_language(name.replace("_", "-"), getattr(self, name)))


class LensSettings(Section, frozen=True):
    sites: tuple[str, ...] = ()
    without_sites: tuple[str, ...] = ()
    engines: tuple[str, ...] = ()
    language: str | None = None
    time_range: TimeRange | None = None
    safesearch: SafeSearch | None = None

    def __post_init__(self) -> None:
        force_setattr(self, "sites", tuple(map(site_pattern, self.sites)))
        force_setattr(self, "without_sites", tuple(map(site_pattern, self.without_sites)))
        force_setattr(self, "language", self.language and _language(self.language))


def read_setting(name: str, value: object) -> Any:
    """One preference, from JSON or from text. Raises ValueError."""
    if name not in PreferenceSettings.__struct_fields__:
        raise ValueError(f"there is no preference {name[:80]}")
    try:
        return getattr(convert({name.replace("_", "-"): value}, PreferenceSettings, strict=False), name)
    except ValidationError as error:
        raise ValueError(f"{name}: {str(error).partition(' - at ')[0]}") from None


def read_lock(name: str, text: str, lenses: Collection[str]) -> Any:
    """The value that a lock holds. Raises ValueError."""
    if name == "block":
        sites = list(dict.fromkeys(map(site_pattern, text.replace(",", " ").split())))
        if not 0 < len(sites) <= MAX_LOCKED_SITES:
            raise ValueError(f"block takes 1 to {MAX_LOCKED_SITES:,} sites")
        return sites
    if name == "lens":
        if lens := next((lens for lens in lenses if lens.casefold() == text.casefold()), None):
            return lens
        raise ValueError(f"the settings have no lens “{text[:80]}”")
    if name == "safesearch" and text.lower() not in (*SAFE_SEARCH, "0", "1", "2"):
        raise ValueError("safesearch is 0 (off), 1 (moderate) or 2 (strict)")
    return read_setting(name, SAFE_SEARCH.get(text.lower(), text) if name == "safesearch" else text)


def locked_sites(locks: Locks, lenses: Mapping[str, LensSettings]) -> Lens:
    """The sites that someone is kept to. `lenses` are the operator's, and one that is gone admits nothing."""
    name = locks.get("lens", "")
    lens = lenses.get(name, LensSettings(sites=(".invalid",))) if name else LensSettings()
    return Lens(name, lens.sites, (*lens.without_sites, *locks.get("block", ())), lens.engines)


def _language(written: str) -> str:
    if not (code := "auto" if written.lower() == "auto" else locale(written)):
        raise ValueError('`language` must be "all", "auto", or a code such as "de" or "pt-BR"')
    return code


def _one_language(setting: str, written: str) -> str:
    if (code := "auto" if written.lower() == "auto" else locale(written)) in (None, "", "all"):
        raise ValueError(f'`{setting}` must be "auto", or a code such as "de"')
    return str(code)
