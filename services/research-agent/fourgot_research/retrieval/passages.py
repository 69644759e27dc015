"""The units that are ranked: a few sentences, items or lines, one row, or a whole list or section."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import regex

from fourgot.documents import Code, List, Table
from fourgot_research.retrieval.sections import Section, gist, is_fragment
from fourgot_research.retrieval.sentences import Sentence, length

Kind = Literal["prose", "list", "code", "row", "section"]

PASSAGE_CHARACTERS = 500
ITEMS_CHARACTERS = 300  # a list is parted sooner, since its items are about different things
CODE_CHARACTERS = 150  # that the ranker reads; it makes little of code
HEADING_CHARACTERS = 100

OTHER_WAY = regex.compile(r"(?:To|If|Or|Alternatively|Instead|Another|You can also|Um|Pour|Para)\b")
SECTION_NUMBER = regex.compile(r"^(?:\d+\.)+\s*")


@dataclass(eq=False, slots=True)
class Passage:
    kind: Kind
    sentences: list[Sentence]  # of a section, its gist
    section: Section
    lead: list[Sentence]  # the sentence before it or, in a list, code or table, what introduces that
    whole: list[Sentence]  # the block or the section that it is taken from

    @property
    def is_prose(self) -> bool:
        return self.kind == "prose"

    @property
    def headings(self) -> list[str]:
        """The nearest two, the outer one first."""
        return [SECTION_NUMBER.sub("", each.text)[:HEADING_CHARACTERS] for each in self.section.headings[-2:]]

    @property
    def text(self) -> str:
        """As the models read it."""
        lead = [each.text for each in self.lead if not isinstance(each.block, Table)]
        own = " ".join(" ".join(map(_spoken, self.sentences)).split())
        return " ".join([*lead, own[:CODE_CHARACTERS] if self.kind == "code" else own])


def split_passages(sections: list[Section]) -> Iterator[Passage]:
    for section in sections:
        parts = list(_parts(section))
        yield from parts
        for whole in _procedures(section) or [section.body] * _is_one_whole(section, len(parts)):
            yield Passage("section", gist(whole, section, PASSAGE_CHARACTERS), section, [], whole)


def _is_one_whole(section: Section, parts: int) -> bool:
    """Subsections that have code are different procedures, unless they are numbered as steps."""
    if section.subsections and not section.has_steps:
        inner = section.body[len(section.own) :]
        return parts + len(section.subsections) > 1 and not any(isinstance(e.block, Code) for e in inner)
    return parts + len(section.subsections) > 1


def _procedures(section: Section) -> list[list[Sentence]]:
    """Each way of doing something, where a section goes on from one that has code to another."""
    ways: list[list[Sentence]] = [[]]
    has_code = False
    for sentence in section.own:
        if has_code and OTHER_WAY.match(sentence.text):
            ways.append([])
            has_code = False
        ways[-1].append(sentence)
        has_code |= isinstance(sentence.block, Code)
    return ways if len(ways) > 1 else []


def _parts(section: Section) -> Iterator[Passage]:
    lead: list[Sentence] = []
    for block in _blocks(section.own):
        match block[0].block:
            case Table():
                head = [each for each in block if each.line.number < 0]
                groups = [[row] for row in block[len(head) :]] or [head]
                context = lead + head[:1]
                yield from (Passage("row", row, section, context, block) for row in groups)
            case Code():
                groups = _in_groups(block, PASSAGE_CHARACTERS)
                yield from (Passage("code", group, section, lead, block) for group in groups)
            case List():
                groups = _in_groups(block, ITEMS_CHARACTERS)
                yield from (Passage("list", group, section, lead, block) for group in groups)
            case _:
                groups = []
                for group in _in_groups(block, PASSAGE_CHARACTERS):
                    yield Passage("prose", group, section, lead if len(lead) == 1 else [], block)
                    lead = group[-1:]
        if len(groups) > 1 and len(block) < len(section.own):
            yield Passage("section", gist(block, section, PASSAGE_CHARACTERS), section, lead, block)
        lead = [] if isinstance(block[0].block, Table | Code) else block[-1:]


def _blocks(sentences: list[Sentence]) -> Iterator[list[Sentence]]:
    """Short lines that follow each other count as one block: many pages write a list that way."""
    blocks = (list(block) for _, block in groupby(sentences, lambda each: id(each.block)))
    for are_fragments, alike in groupby(blocks, lambda block: all(map(is_fragment, block))):
        if are_fragments:
            yield [sentence for block in alike for sentence in block]
        else:
            yield from alike


def _in_groups(sentences: list[Sentence], between_lines: int) -> list[list[Sentence]]:
    groups: list[list[Sentence]] = [[]]
    for sentence in sentences:
        limit = PASSAGE_CHARACTERS if sentence.start else between_lines
        if groups[-1] and length(groups[-1]) + len(sentence.text) > limit:
            groups.append([])
        groups[-1].append(sentence)
    return groups


def _spoken(sentence: Sentence) -> str:
    """The models have learnt from prose, so a row is put as a sentence."""
    table, line = sentence.block, sentence.line
    if not isinstance(table, Table) or line.number < 0 or sentence.text != line.text:
        return sentence.text
    name, *values = table.rows[line.number].cells
    if len(table.head) == len(values) + 1:
        name = f"{table.head[0]} {name}".strip() if name[:1].isdigit() else name  # "Week 3"
        values = [f"{column} is {cell}" for column, cell in zip(table.head[1:], values, strict=True) if cell]
    return f"{name}: {', '.join(values)}."
