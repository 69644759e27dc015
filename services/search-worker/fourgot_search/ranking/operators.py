"""The operators in a query. Engines honour them unevenly, so they are also enforced on what comes back."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from fourgot.messages.search import Lens, Result
from fourgot.text.words import UNSPACED, fold
from fourgot.web import urls
from fourgot.web.sites import Sites, site_pattern

MAX_DEPTH = 8  # of brackets; deeper ones are text
MAX_LENS_LENGTH = 400  # of a query with its lens; engines cut off longer ones
QUOTES = str.maketrans(dict.fromkeys("“”„«»＂", '"'))
# A word may hold brackets of its own, as in f(x) or site:a.example/Rust_(film).
REST_OF_WORD = r"""(?:[^\s"()]|\([^\s"()]*\))"""
TOKEN = re.compile(
    rf"""\s*(?:
        (?P<open>-?\()
      | (?P<close>\))
      | (?P<or>OR)(?![^\s()])
      | (?:
            (?P<loose_or>or|Or|\|)(?=\s+(?i:site|filetype):)     # it counts only between two limits
          | (?P<minus>-?)(?:(?i:site):(?P<site>{REST_OF_WORD}+) | (?i:filetype):\.?(?P<filetype>\w+))
          | -"(?P<excluded_phrase>[^"]+)"
          | -(?P<excluded_word>[^\W\d_]{REST_OF_WORD}*)   # a letter first, so that -5 and --force are words
        )(?![^\s)])
      | (?:"[^"]+"|{REST_OF_WORD}|["(])+
    )""",
    re.VERBOSE,
)
PHRASE = re.compile(r'(?<!\w)"([^"]+)"')
PUNCTUATION = re.compile(r"[^\w+#]+|_")
NO_LENS = Lens()

Test = Callable[[Result], bool]


class Part(NamedTuple):
    """Some of a query: a word, an operator, a group in brackets, or alternatives."""

    words: str  # what is left of it without operators
    test: Test | None = None  # None if only an engine can judge it
    limits: str = ""  # "site" or "filetype". Side by side, limits of one kind are alternatives.


class Operators:
    def __init__(self, query: str, lens: Lens = NO_LENS) -> None:
        self.typed = " ".join(query.translate(QUOTES).split())
        self._names_site = False
        words, self._test, _ = self._sequence(TOKEN.finditer(self.typed), depth=0)[0]
        self.terms = " ".join(words.split())  # the query for engines that know no operators
        if self._test:  # "tides AND site:a.example"
            self.terms = self.terms.removeprefix("AND ").removesuffix(" AND")
        if not self.terms and self.typed.startswith("-") and not self._names_site:
            self.terms, self._test = self.typed, None  # "-Wall" alone is a search for it
        self._phrases = [
            wanted for phrase in PHRASE.findall(self.terms) if (wanted := _needle(phrase)).strip()
        ]
        self._lens = lens if lens.sites or lens.without_sites else None
        self._lens_clause = self._clause(lens)
        self.full = self.typed + self._lens_clause  # the query for engines that know operators

    def admit(self, result: Result) -> bool:
        if self._lens and not self._lens.admits(result.url):
            return False
        return self._test is None or self._test(result)

    def phrases_in(self, result: Result) -> int:
        """How many of the quoted phrases a visitor can see in the result."""
        if not self._phrases:
            return 0
        title, snippet = _words(result.title), _words(result.snippet)
        return sum(phrase in title or phrase in snippet for phrase in self._phrases)

    def as_own_queries(self, suggested: Iterable[str]) -> list[str]:
        """An engine's suggestions without the lens that it was given, and without the query itself."""
        if self._lens_clause:
            suggested = (Operators(text).terms for text in suggested)
        return [text for text in suggested if text and fold(text) not in (fold(self.typed), fold(self.terms))]

    def _sequence(self, tokens: Iterator[re.Match[str]], depth: int) -> tuple[Part, bool]:
        """The parts up to a closing bracket, and whether there was one. OR binds tighter than a space."""
        groups: list[list[Part]] = []
        after_or, closed = "", False
        for token in tokens:
            if closed := bool(token["close"] and depth):
                break
            if groups and not after_or and (token["or"] or (token["loose_or"] and groups[-1][-1].limits)):
                after_or = token[0]
                continue
            part = self._bracketed(token, tokens, depth) if token["open"] else self._single(token)
            if after_or:
                groups[-1].append(part)
            else:
                groups.append([part])
            after_or = ""
        if after_or:
            groups.append([Part(after_or)])
        return _all_of([_any_of(group) for group in groups]), closed

    def _bracketed(self, token: re.Match[str], tokens: Iterator[re.Match[str]], depth: int) -> Part:
        if depth == MAX_DEPTH:
            return Part(token[0])
        (words, test, limits), closed = self._sequence(tokens, depth + 1)
        if test is None:
            return Part(token[0] + words + ")" * closed)
        if token["open"] == "-(":
            return Part("") if words.strip() else Part("", _negated(test))
        return Part(f" {words}", test, limits)

    def _single(self, token: re.Match[str]) -> Part:
        if excluded := token["excluded_phrase"] or token["excluded_word"]:
            return Part("", _negated(_mentions(excluded)))
        if token["filetype"]:
            test, kind = _has_ending(f".{token['filetype'].lower()}"), "filetype"
        elif token["site"] and (on_site := _is_on(token["site"])):
            test, kind = on_site, "site"
            self._names_site |= not token["minus"]
        else:
            return Part(token[0])
        return Part("", _negated(test)) if token["minus"] else Part("", test, kind)

    def _clause(self, lens: Lens) -> str:
        """The lens as operators, as much of it as fits."""
        room = MAX_LENS_LENGTH - len(self.typed)
        kept = [] if self._names_site else _fitting([f"site:{site}" for site in _plain(lens.sites)], room)
        clause = [f"({' OR '.join(kept)})"] if len(kept) > 1 else kept
        # A pattern with a wildcard would be cut short, and so drop too much.
        dropped = [f"-site:{site}" for site in lens.without_sites if "*" not in site]
        return "".join(f" {part}" for part in clause + _fitting(dropped, room - len("".join(clause))))


def _any_of(parts: list[Part]) -> Part:
    if len(parts) == 1:
        return parts[0]
    words = " OR ".join(part.words.strip() for part in parts if part.words.strip())
    tests = [part.test for part in parts if part.test]
    if not tests:
        return Part(" OR".join(part.words for part in parts))
    if len(tests) < len(parts):  # a word may be in the page, though not in what we see of it
        return Part(f" {words}", lambda _: True)
    limits = parts[0].limits if all(part.limits == parts[0].limits for part in parts) else ""
    return Part(f" {words}", lambda result: any(test(result) for test in tests), limits)


def _all_of(parts: list[Part]) -> Part:
    by_limit = {kind: [part for part in parts if part.limits == kind] for kind in ("site", "filetype")}
    required = [part for part in parts if not part.limits] + [
        _any_of(same) for same in by_limit.values() if same
    ]
    tests = [part.test for part in required if part.test]
    words = "".join(part.words for part in parts)
    if not tests:
        return Part(words)
    limits = required[0].limits if len(required) == 1 else ""
    return Part(words, lambda result: all(test(result) for test in tests), limits)


def _negated(test: Test) -> Test:
    return lambda result: not test(result)


def _is_on(written: str) -> Test | None:
    try:
        pattern = site_pattern(written)
    except ValueError:
        return None
    site = Sites([f"{pattern}*" if "/" in pattern else pattern])  # engines take a path as a prefix
    return lambda result: site.match(result.url) is not None


def _has_ending(ending: str) -> Test:
    def test(result: Result) -> bool:
        files = [urls.split(link)[1].lower() for link in (result.url, result.image)]
        return any(file.endswith(ending) for file in files) or (ending == ".pdf" and bool(result.pdf))

    return test


def _mentions(text: str) -> Test:
    wanted = _needle(text)

    def test(result: Result) -> bool:
        seen = _words(f"{result.title} {result.snippet} {''.join(urls.split(result.url)[:2])}")
        return bool(wanted.strip()) and wanted in seen

    return test


def _plain(patterns: Iterable[str]) -> list[str]:
    """Patterns as `site:` takes them, which is without wildcards."""
    whole_hosts = (pattern for pattern in patterns if "*" not in pattern.partition("/")[0])
    return list(dict.fromkeys(pattern.partition("*")[0].rstrip("/") for pattern in whole_hosts))


def _fitting(operators: list[str], room: int) -> list[str]:
    return [operator for operator in operators if (room := room - len(f"{operator} OR ")) >= 0]


def _words(text: str) -> str:
    """`text` with one space around each word, so that `in` matches whole words."""
    return f" {PUNCTUATION.sub(' ', fold(text)).strip()} "


def _needle(text: str) -> str:
    return _words(text).strip() if UNSPACED.search(text) else _words(text)
