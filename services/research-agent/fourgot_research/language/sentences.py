"""Where sentences begin and end, in any script."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from fourgot_research.language.detection import language_of

MAX_SENTENCE_CHARACTERS = 800

# A line, with those that it was wrapped onto in mid-sentence.
LINE = regex.compile(r"[^\n]++(?:(?<=[\p{L},])\n[ ]{0,8}\p{Ll}[^\n]*+)*+")
# What the library leaves to the next sentence: closing emphasis, citation marks, and a Japanese "he said".
TAIL = regex.compile(r"(?:[*_]++(?!\w)|[ ]?\[\d{1,3}\]|[ ]?\p{Co})*+")
# Words that the library takes for abbreviations, though they more often end a sentence.
NO_ABBREVIATION = regex.compile(r"\b(?:May|art|ill|etc|min|sec)(?=\. \p{Lu})")
QUOTED_BY = regex.compile(r"(?<=[」』])\p{Hiragana}")
BULLET = regex.compile(r"[\s|•]*+(?:(?:[-*>:]|#{1,6})\s+)?")
PAUSE = regex.compile(r"(?r)[\s,，、;；]")


class Span(NamedTuple):
    start: int
    end: int


def split_sentences(
    text: str, language: str | None = None, max_characters: int = MAX_SENTENCE_CHARACTERS
) -> Iterator[Span]:
    """In order, without the space and bullets around them. An endless sentence is cut at a pause."""
    start = 0
    for end in _ends(text, language or language_of(text) or "en"):
        while (start := _after(BULLET, text, start, end)) < end:
            cut = end if end - start <= max_characters else _pause(text, start, start + max_characters)
            yield Span(start, start + len(text[start:cut].rstrip()))
            start = cut
        start = end


def _ends(text: str, language: str) -> Iterator[int]:
    from sentencex import get_sentence_boundaries

    for line in LINE.finditer(text):
        unwrapped = line[0].replace("\n", " ").encode(errors="replace").decode()
        for sentence in get_sentence_boundaries(language, NO_ABBREVIATION.sub("xxx", unwrapped))[:-1]:
            end = line.start() + sentence["start_index"] + len(sentence["text"].rstrip())
            if not QUOTED_BY.match(text, end):
                yield _after(TAIL, text, end, line.end())
        yield line.end()


def _after(pattern: regex.Pattern[str], text: str, start: int, end: int) -> int:
    found = pattern.match(text, start, end)
    return found.end() if found else start


def _pause(text: str, start: int, limit: int) -> int:
    pause = PAUSE.search(text, (start + limit) // 2, limit)
    return pause.end() if pause else limit
