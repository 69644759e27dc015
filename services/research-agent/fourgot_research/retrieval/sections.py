"""What stands under each heading, and the gist of it where the whole is too long."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import regex

from fourgot.documents import Code, Definition, Heading, List, Paragraph, Table
from fourgot_research.retrieval.sentences import Sentence

FRAGMENT_CHARACTERS = 80
TITLE_LEVEL, TERM_LEVEL = 10, 11  # below all real headings

NUMBERED = regex.compile(r"(?:\p{L}+ )?#?\d{1,2}(?:[.):]| [-–—]|$)(?!\d)")  # "3." or "Step 3:"
FULL_STOP = regex.compile(r"[.!…。！۔।։።:：;,][\p{Pe}\p{Pf}\"'“]*(?:\[\d{1,3}\])*$")


@dataclass(eq=False, slots=True)
class Section:
    headings: tuple[Sentence, ...]  # from the outermost to its own; the document itself has none
    level: int
    own: list[Sentence] = field(default_factory=list)  # up to its first subsection
    subsections: list[Section] = field(default_factory=list)

    @property
    def has_steps(self) -> bool:
        """Whether its subsections are numbered."""
        return sum(bool(NUMBERED.match(part.headings[-1].text)) for part in self.subsections) > 1

    @property
    def body(self) -> list[Sentence]:
        return [*self.own, *(each for part in self.subsections for each in (part.headings[-1], *part.body))]


def split_sections(sentences: list[Sentence]) -> list[Section]:
    """All of them, in order. A table of contents is in none, so that it is never the answer."""
    sentences = [each for each in sentences if each.block.role != "contents"]
    sections = [Section((), 0)]
    path, role = sections[:], "body"
    for at, sentence in enumerate(sentences):
        if sentence.block.role != role:  # replies are not under the article's last heading
            path, role = [Section((), 0)], sentence.block.role
            sections.append(path[0])
        if level := _heading_level(sentences, at):
            while path[-1].level >= level:
                path.pop()
            section = Section((*path[-1].headings, sentence), level)
            path[-1].subsections.append(section)
            path.append(section)
            sections.append(section)
        else:
            path[-1].own.append(sentence)
    return sections


def is_fragment(sentence: Sentence) -> bool:
    """A short line that states nothing: a title, a caption, an ingredient or a question."""
    text = sentence.line.text
    is_short = len(text) <= FRAGMENT_CHARACTERS and sentence.text == text
    return isinstance(sentence.block, Paragraph) and is_short and not FULL_STOP.search(text)


def is_item(sentence: Sentence) -> bool:
    """Whether it is one of several things that stand in a row, as opposed to prose."""
    return isinstance(sentence.block, List | Table | Code | Heading) or is_fragment(sentence)


def gist(sentences: list[Sentence], section: Section, characters: int) -> list[Sentence]:
    """All of `sentences`, which are from `section`, or as many of the most telling as there is room for."""
    is_nested = (
        bool(section.subsections) and sentences[-1].position >= section.subsections[0].headings[-1].position
    )
    depths = dict(_depths(section, 0)) if is_nested else {}
    kept: list[Sentence] = []
    for sentence in sorted(sentences, key=lambda each: depths.get(each, 0) + _detail(each)):
        characters -= len(sentence.text) + (1 if sentence.start else 6)  # a line is written with marks
        if characters < 0 and kept:
            break
        kept.append(sentence)
    return sorted(kept, key=lambda each: each.position)


def _heading_level(sentences: list[Sentence], at: int) -> int:
    sentence = sentences[at]
    match sentence.block:
        case Heading(level=level):
            return max(1, min(level, TITLE_LEVEL))
        case Definition() if sentence.line.number == 0:
            return TERM_LEVEL
    # Many pages make a heading of a short line that stands alone.
    if not is_fragment(sentence) or at + 1 == len(sentences) or ": " in sentence.text:
        return 0
    following = sentences[at + 1]
    is_alone = not is_fragment(following) and not (at and is_fragment(sentences[at - 1]))
    return TITLE_LEVEL if is_alone and not isinstance(following.block, Heading) else 0


def _detail(sentence: Sentence) -> int:
    """Items, code and what announces them tell most, then how each paragraph begins, and the rest least."""
    if sentence.text.endswith((":", "：")):
        return 0
    if sentence.start == 0:
        return 0 if is_item(sentence) else 2
    return 3 if is_item(sentence) else 4


def _depths(section: Section, depth: int) -> Iterator[tuple[Sentence, int]]:
    """A subsection is told by its heading and then by its first sentence, before any more of it."""
    for part in section.subsections:
        yield part.headings[-1], depth + 1 - _detail(part.headings[-1])
        yield from ((each, depth + (3 if at else 1)) for at, each in enumerate(part.own))
        yield from _depths(part, depth + 2)
