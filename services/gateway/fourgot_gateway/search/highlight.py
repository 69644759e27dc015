"""Marking a query's words in a snippet."""

import re
from html import escape

from fourgot.text.words import COMMON_WORDS, UNSPACED_LETTERS

MAX_TERMS = 12
STEM_LENGTH = 4  # a word this long also marks those that it begins, such as its plural
SIGNS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff"  # \w lacks accents and vowel signs
LETTER = rf"(?:[^\W{UNSPACED_LETTERS}]|[{SIGNS}])"
OPERATORS = re.compile(r'(?<![^\s(])(?:-"[^"]*"|-[^\W\d]\S*|(?:site|filetype):\S+)', re.IGNORECASE)
TERM = re.compile(rf"([{UNSPACED_LETTERS}]+)|({LETTER}+(?:\+\+|#)?)")
IN_WORD = re.compile(LETTER).match
REST_OF_WORD = re.compile(f"{LETTER}*").match
BETWEEN, OPEN, CLOSE = "\x01", "\x02", "\x03"  # no result holds a control character


class Highlighter:
    """Finds words with `str.find`: compiling a pattern for each query would cost more than the page."""

    def __init__(self, query: str) -> None:
        terms = {
            unspaced or word: bool(unspaced)
            for unspaced, word in TERM.findall(OPERATORS.sub("", query).lower())
            if unspaced or (len(word) > 1 and word not in COMMON_WORDS)
        }
        self._terms = list(terms.items())[:MAX_TERMS]

    def mark_each(self, texts: list[str]) -> list[str]:
        """In one pass, which takes half the time."""
        joined = BETWEEN.join(text.replace(BETWEEN, " ") for text in texts)
        return self.mark(joined).split(BETWEEN) if texts else []

    def mark(self, text: str) -> str:
        """`text` as HTML."""
        # İ is the one letter whose lower case is longer, which would shift every place after it.
        lower = text.replace("İ", "i").lower()
        spans = []
        for term, anywhere in self._terms:
            start = lower.find(term)
            while start >= 0:
                end = start + len(term)
                if anywhere:
                    spans.append((start, end))
                elif not IN_WORD(lower[start - 1 : start]):
                    word_end = REST_OF_WORD(lower, end).end()  # type: ignore[union-attr]
                    if word_end == end or len(term) >= STEM_LENGTH:
                        spans.append((start, word_end))
                start = lower.find(term, end)
        pieces, done = [], 0
        for start, end in sorted(spans):
            if start >= done:
                pieces += [text[done:start], OPEN, text[start:end], CLOSE]
                done = end
        marked = escape("".join([*pieces, text[done:]]))
        return marked.replace(OPEN, "<mark>").replace(CLOSE, "</mark>")
