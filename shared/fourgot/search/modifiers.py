"""The words at either end of a query that say where and how to search: `!images`, `!ddg`, `:de`, `!w`."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from fourgot.messages.plugins import ON_SEARCH, OnSearch
from fourgot.messages.search import MAX_QUERY_LENGTH, Category, SearchRequest
from fourgot.search.engine_list import EngineList
from fourgot.search.hooks import Hooks
from fourgot.text.languages import LANGUAGE_CODES, locale

TIMEOUT = re.compile(r"<([1-9][0-9]{0,4})")
CONTROLS = re.compile(r"[\x00-\x1f\x7f\ufeff\ud800-\udfff]")


class BangNames(NamedTuple):
    """The bangs that lead to other sites."""

    all: Container[str] = ()
    overriding: Container[str] = ()  # those that win over a category or an engine of the same name


@dataclass
class Modifiers:
    query: str = ""  # what is left
    categories: list[Category] = field(default_factory=list)
    engines: list[str] = field(default_factory=list)
    language: str = ""
    timeout: float | None = None
    bang: str = ""

    def applied_to(self, search: SearchRequest) -> SearchRequest:
        if self.categories or self.engines:
            search = replace(
                search,
                categories=tuple(dict.fromkeys(self.categories)),
                engines=tuple(dict.fromkeys(self.engines)),
                without_engines=tuple(name for name in search.without_engines if name not in self.engines),
            )
        return replace(
            search, params=replace(search.params, language=self.language or search.params.language)
        )


def read_modifiers(
    typed: str, engines: EngineList, bangs: BangNames, *, for_program: bool = False
) -> Modifiers:
    """A word that only looks like a modifier stays in the query."""
    found, words = Modifiers(), CONTROLS.sub(" ", typed).split()

    def take(word: str) -> bool:
        if word.startswith(":"):
            return _take_language(found, word[1:])
        return word.startswith("!") and _take_bang(found, word[1:].lower(), engines, bangs, for_program)

    while words and (take(words[0]) or (for_program and _take_timeout(found, words[0]))):
        del words[0]
    while words and take(words[-1]):
        del words[-1]
    found.query = " ".join(words)
    return found


async def run_on_search(
    search: SearchRequest, hooks: Hooks, engines: EngineList, bangs: BangNames, *, for_program: bool
) -> tuple[SearchRequest, Modifiers]:
    """The search as the plugins rewrite it, and the modifiers that they put into its query."""
    asked = OnSearch(search.query, engines.category_of(search), search.params)
    text = (await hooks.run(ON_SEARCH, asked, search.query))[:MAX_QUERY_LENGTH]
    if text == search.query:
        return replace(search, rewritten=text), Modifiers(text)
    modifiers = read_modifiers(text, engines, bangs, for_program=for_program)
    return replace(modifiers.applied_to(search), rewritten=modifiers.query or search.query), modifiers


def _take_language(found: Modifiers, name: str) -> bool:
    code = locale(name) or ""
    if known := code == "all" or code.partition("-")[0] in LANGUAGE_CODES:
        found.language = code
    return known


def _take_bang(found: Modifiers, name: str, engines: EngineList, bangs: BangNames, for_program: bool) -> bool:
    # A program cannot use another site's page, so it is sent to one only if it insists, with `!!`.
    external = name[1:] if name.startswith("!") else "" if for_program else name
    if external not in bangs.overriding:
        if name in engines.category_names:
            found.categories.append(engines.category_names[name])
            return True
        if engine := engines.find(name):
            found.engines.append(engine.id)
            return True
    if external not in bangs.all or found.bang:
        return False
    found.bang = external
    return True


def _take_timeout(found: Modifiers, word: str) -> bool:
    """SearXNG's: `<3` is seconds and `<850` is milliseconds."""
    if match := TIMEOUT.fullmatch(word):
        number = int(match[1])
        found.timeout = number if number < 100 else number / 1000
    return match is not None
