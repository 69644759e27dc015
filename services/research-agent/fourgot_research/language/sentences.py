"""Where sentences begin and end, in any script."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import regex

from fourgot_research.citations.figures import Figure, stated_figures
from fourgot_research.language.words import terms

MAX_SENTENCE_CHARACTERS = 800

# Closing quotes, brackets and emphasis belong to the sentence, and so do footnote marks.
CLOSERS = r"(?:[\p{Pe}\p{Pf}\"'“*_]|\[\d{1,3}\]|[ ]?\p{Co}){0,40}+"
ENDING = regex.compile(
    rf"""
    [.!?…؟۔।॥։።]{CLOSERS}(?=\s++[\p{{Ps}}\p{{Pi}}"'*_]{{0,4}}+(?!\p{{Ll}}+\b|[.,;]))
    | [。！？](?![」』”）]\p{{Hiragana}}){CLOSERS}
    | (?<![\p{{L}},])\n | \n(?![ ]{{0,8}}\p{{Ll}})  # but not a line that was wrapped in mid-sentence
    """,
    regex.VERBOSE,
)
ABBREVIATION = regex.compile(
    r"""(?<=
        (?<![\w°'’])(?:
            \p{Lu} | \p{L}\.\p{L} | [cdpvzг]
            | Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Sra|Mme|Rev|Gen|Col|Lt|Sgt|Capt|Gov|Sen|Rep
            | Jan|Feb|Aug|Sept?|Oct|Nov|Dec|No|Nr|[Vv]ol|[Ff]ig|pp|vs|cf|ca|al|approx|bzw|ул|им
        )
        | (?m:^)[ ]{0,8}\d{1,2}  # the number of a list item
    )\.[^\S\n]
    | (?<=\b\d{1,2})\.\ (?:Januar|Februar|März|April|Mai|Ju[nl]i|August|\w+ber|Jahrhunderts?)\b
    """,
    regex.VERBOSE,
)
BULLET = regex.compile(r"[\s|•]*+(?:(?:[-*>:]|#{1,6})\s+)?")
REFERS_BACK = regex.compile(
    r"(?:It|Its|This|That|These|Those|They|Their|He|His|She|Her|Such|Both|But|However)\b"
)
PAUSE = regex.compile(r"(?r)[\s,，、;；]")


class Span(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True)
class Sentence:
    start: int  # in the page's text
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def refers_back(self) -> bool:
        return bool(REFERS_BACK.match(self.text))

    @cached_property
    def terms(self) -> list[str]:
        return terms(self.text)

    @cached_property
    def figures(self) -> list[Figure]:
        return stated_figures(self.text)


def split_sentences(text: str, max_characters: int = MAX_SENTENCE_CHARACTERS) -> Iterator[Span]:
    """In order, without the space and bullets around them. An endless sentence is cut at a pause."""
    start = 0
    for end in _ends(text):
        while (start := _skip_bullet(text, start, end)) < end:
            cut = end if end - start <= max_characters else _pause(text, start, start + max_characters)
            yield Span(start, start + len(text[start:cut].rstrip()))
            start = cut
        start = end


def _ends(text: str) -> Iterator[int]:
    for ending in ENDING.finditer(text):
        if not ABBREVIATION.match(text, ending.start()):
            yield ending.end()
    yield len(text)


def _skip_bullet(text: str, start: int, end: int) -> int:
    bullet = BULLET.match(text, start, end)
    return bullet.end() if bullet else start


def _pause(text: str, start: int, limit: int) -> int:
    pause = PAUSE.search(text, (start + limit) // 2, limit)
    return pause.end() if pause else limit
