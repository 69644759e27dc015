"""What a visitor can choose, and the operator can choose for them: preferences and lenses."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import force_setattr

from fourgot.config.values import Section
from fourgot.messages.search import TimeRange
from fourgot.text.languages import locale
from fourgot.web.sites import site_pattern

MAX_INSTRUCTIONS = 2000

SafeSearch = Annotated[int, Meta(ge=0, le=2)]  # off, moderate, strict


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


def _language(written: str) -> str:
    if not (code := "auto" if written.lower() == "auto" else locale(written)):
        raise ValueError('`language` must be "all", "auto", or a code such as "de" or "pt-BR"')
    return code


def _one_language(setting: str, written: str) -> str:
    if (code := "auto" if written.lower() == "auto" else locale(written)) in (None, "", "all"):
        raise ValueError(f'`{setting}` must be "auto", or a code such as "de"')
    return str(code)
