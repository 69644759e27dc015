"""The words at either end of a query that say where and how to search: `!images`, `!ddg`, `:de`, `!w`."""

import re
from dataclasses import dataclass, field

from fourgot.messages.search import CATEGORIES, Category
from fourgot_gateway.directory import Engines
from fourgot_gateway.languages import LANGUAGES, locale
from fourgot_gateway.search.bangs import Bangs

CATEGORY_BANGS: dict[str, Category] = {name: name for name in CATEGORIES} | {
    "web": "general",
    "i": "images",
    "v": "videos",
    "n": "news",
    "papers": "science",
    "code": "it",
}
TIMEOUT = re.compile(r"<([1-9][0-9]{0,4})")
CONTROLS = re.compile(r"[\x00-\x1f\x7f\ufeff\ud800-\udfff]")


@dataclass
class Modifiers:
    query: str = ""  # what is left
    categories: list[Category] = field(default_factory=list)
    engines: list[str] = field(default_factory=list)
    language: str = ""
    timeout: float | None = None
    bang: str = ""


def read_modifiers(typed: str, engines: Engines, bangs: Bangs, *, for_program: bool = False) -> Modifiers:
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


def _take_language(found: Modifiers, name: str) -> bool:
    code = locale(name) or ""
    if known := code == "all" or code.partition("-")[0] in LANGUAGES:
        found.language = code
    return known


def _take_bang(found: Modifiers, name: str, engines: Engines, bangs: Bangs, for_program: bool) -> bool:
    # A program cannot use another site's page, so it is sent to one only if it insists, with `!!`.
    external = name[1:] if name.startswith("!") else "" if for_program else name
    if external not in bangs.operators:
        if name in CATEGORY_BANGS:
            found.categories.append(CATEGORY_BANGS[name])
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
