"""Lists that a page writes as headings: "Step 1", "Step 2", or the ten of "The 10 best walks"."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import regex

from fourgot_research.language.sentences import Sentence, split_sentences
from fourgot_research.retrieval.blocks import BLOCK, Block
from fourgot_research.retrieval.questions import Question

MIN_ITEMS = 3
NUMBERED = regex.compile(r"(?:(?P<word>\p{L}+) )?#?(?P<number>\d{1,2})\b(?!\.\d)")


@dataclass
class Section:
    heading: str
    level: int
    start: int
    end: int  # of its own text, before any subsection
    subsections: "list[Section]" = field(default_factory=list)


def split_outlines(text: str, title: str) -> Iterator[Block]:
    sections = [_outermost_section(text, title)]
    for section in sections:
        sections += section.subsections
        is_announced = text.endswith((":", "："), 0, section.end)
        if section.subsections and len(items := _items(section, is_announced=is_announced)) >= MIN_ITEMS:
            start, end = items[0].start, items[-1].end
            yield Block("outline", start, text[start:end], (section.heading,), is_reply=False)


def outline_sentences(outline: Block) -> Iterator[Sentence]:
    """Each item's heading, and the sentence below it."""
    marks, is_below_heading = outline.text[: outline.text.index(" ") + 1], False
    for found in BLOCK.finditer(outline.text):
        at = outline.start + found.start()
        if is_below_heading and found.lastgroup == "paragraph":
            start, end = next(split_sentences(found[0]), (0, 0))
            yield Sentence(at + start, found[0][start:end])
        if is_below_heading := found[0].startswith(marks):
            yield Sentence(at + len(marks), found[0].removeprefix(marks))


def _outermost_section(text: str, title: str) -> Section:
    open_sections = [Section(title, 0, 0, 0)]
    for found in BLOCK.finditer(text):
        if found.lastgroup == "heading":
            marks, heading = found[0].split(" ", 1)
            while open_sections[-1].level >= len(marks):
                open_sections.pop()
            section = Section(heading, len(marks), *found.span())
            open_sections[-1].subsections.append(section)
            open_sections.append(section)
        open_sections[-1].end = found.end()
    return open_sections[0]


def _items(section: Section, *, is_announced: bool) -> list[Section]:
    """Numbers alone do not make a list, since a manual numbers its chapters too."""
    numbered = [(each, found) for each in section.subsections if (found := NUMBERED.match(each.heading))]
    items = [each for each, _ in numbered] or section.subsections
    is_counted = str(len(items)) in section.heading.split()
    is_series = [int(found["number"]) for _, found in numbered] == [*range(1, len(items) + 1)] and (
        all(found["word"] for _, found in numbered) or Question(section.heading).shape in ("steps", "list")
    )
    return items if is_announced or is_counted or is_series else []
