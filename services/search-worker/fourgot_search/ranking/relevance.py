"""Noticing that an engine answered some other query, or only its first word.

Words alone would also condemn the good answer to a translated query, so the other engines get a say.
"""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches

from fourgot.messages.search import Result
from fourgot.text.words import COMMON_WORDS, UNSPACED, fold
from fourgot.web.urls import identity

MAX_TERMS = 12
MAX_RESULTS = 20
ENOUGH = 0.2  # of a batch must mention the query
SIMILARITY = 0.75  # between a misspelt word and its correction
SHARED_LINKS = 3
WORD = re.compile(r"[^\W_]+")


def looks_related(terms: str, results: Sequence[Result]) -> bool:
    wanted = _evidence(fold(terms))
    if not wanted or not results:
        return True
    texts = [fold(f"{result.title} {result.snippet} {result.url}") for result in results[:MAX_RESULTS]]

    def mentioned(by: Callable[[str, str], bool]) -> bool:
        return sum(any(by(term, text) for term in wanted) for text in texts) >= ENOUGH * len(texts)

    return mentioned(_holds) or mentioned(_holds_correction)


def is_confirmed(
    terms: str, language: str, doubted: Sequence[Result], others: Sequence[Sequence[Result]]
) -> bool:
    """Whether a batch that does not look related is the right answer after all."""
    if not others:  # nobody to ask: trust it where a translation is likely
        foreign = any(letter.isalpha() and not letter.isascii() for letter in terms)
        return foreign or not language.startswith(("all", "en"))
    known = {identity(result.url) for batch in others for result in batch}
    if sum(identity(result.url) in known for result in doubted) >= min(SHARED_LINKS, len(doubted)):
        return True
    return 2 * sum(not looks_related(terms, batch) for batch in others) >= len(others)


def _evidence(query: str) -> list[str]:
    """What a related result would mention. The first word proves nothing when there are others."""
    pairs = [run[at : at + 2] for run in UNSPACED.findall(query) for at in range(max(1, len(run) - 1))]
    first, _, rest = UNSPACED.sub(" ", query).strip().partition(" ")
    for part in (rest, first):
        words = [word for word in WORD.findall(part) if len(word) > 1 and word not in COMMON_WORDS]
        if words:
            break
    return words[:MAX_TERMS] + pairs[:MAX_TERMS]


def _holds(term: str, text: str) -> bool:
    if term not in text:
        return False
    return len(term) > 3 or bool(UNSPACED.match(term)) or term in WORD.findall(text)


def _holds_correction(term: str, text: str) -> bool:
    if len(term) <= 3:
        return _holds(term, text)
    words = WORD.findall(text)
    if term in "".join(words):  # "rustlang" for "rust-lang"
        return True
    # Few misspellings change the first letter, and leaving out the rest keeps this quick.
    candidates = {word for word in words if word[0] == term[0]}
    return bool(get_close_matches(term, candidates, 1, SIMILARITY))
