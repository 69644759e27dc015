"""The units that are ranked: a few sentences, items or lines, or one row, each with its context."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import regex

from fourgot_research.evidence.blocks import Block, split_blocks
from fourgot_research.evidence.sentences import Sentence, split_sentences
from fourgot_research.evidence.words import terms

PASSAGE_CHARACTERS = 600
LINE_CHARACTERS = 800  # a longer item, row or line of code is cut
CONTEXT_CHARACTERS = 200

LINE = regex.compile(rf"(?m)^(?!```)[^\n]{{1,{LINE_CHARACTERS}}}")
HEADER_RULE = regex.compile(r"[|: ]*+-[-|: ]*")
CELL_BORDER = regex.compile(r"(?<!\\)\|")


@dataclass(frozen=True, eq=False)
class Passage:
    block: Block
    sentences: list[Sentence]  # of code, its lines; of a table, one row
    lead: Sentence | None = None  # the sentence that introduces the block
    header: Sentence | None = None  # a table's

    @cached_property
    def text(self) -> str:
        """As the ranker reads it: a row's cells are named by the table's header."""
        if self.block.kind != "table":
            return " ".join(each.text for each in (self.lead, *self.sentences) if each)
        row = cells(self.sentences[0].text)
        names = cells(self.header.text) if self.header else []
        if len(names) == len(row):
            row = [f"{name}: {cell}" for name, cell in zip(names, row, strict=True) if cell]
        return f"{self.lead.text[:CONTEXT_CHARACTERS] if self.lead else ''} {'; '.join(row)}".strip()

    @cached_property
    def heading(self) -> str:
        return ": ".join(self.block.headings[-2:])[-CONTEXT_CHARACTERS:]

    @cached_property
    def terms(self) -> list[str]:
        return [term for sentence in self.sentences for term in sentence.terms]

    @cached_property
    def context_terms(self) -> set[str]:
        introduced = (term for each in (self.lead, self.header) if each for term in each.terms)
        return {*terms(self.heading), *introduced}


def split_passages(text: str) -> Iterator[Passage]:
    for block in split_blocks(text):
        lead = last_sentence(block.lead) if block.lead else None
        if block.kind == "table":
            header, rows = split_table(block)
            yield from (Passage(block, [row], lead, header) for row in rows)
        else:
            yield from (Passage(block, group, lead) for group in _in_groups(sentences_of(block)))


def sentences_of(block: Block) -> Iterator[Sentence]:
    if block.kind in ("code", "table"):
        spans = (line.span() for line in LINE.finditer(block.text))
        return (Sentence(block.start + start, block.text[start:end]) for start, end in spans)
    return (
        Sentence(block.start + start, block.text[start:end]) for start, end in split_sentences(block.text)
    )


def last_sentence(block: Block) -> Sentence | None:
    tail = max(0, len(block.text) - LINE_CHARACTERS)
    spans = list(split_sentences(block.text[tail:]))
    return (
        Sentence(block.start + tail + spans[-1].start, block.text[tail + spans[-1].start :])
        if spans
        else None
    )


def split_table(block: Block) -> tuple[Sentence | None, Iterator[Sentence]]:
    """Its header and its other rows. Two columns with no marked header are names and values."""
    first, second = next(pairwise(sentences_of(block)), (None, None))
    rows = (row for row in sentences_of(block) if not HEADER_RULE.fullmatch(row.text))
    if first and second and (HEADER_RULE.fullmatch(second.text) or len(cells(first.text)) > 2):
        return next(rows, None), rows
    return None, rows


def cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in CELL_BORDER.split(row.strip().strip("|"))]


def _in_groups(sentences: Iterator[Sentence]) -> Iterator[list[Sentence]]:
    group: list[Sentence] = []
    for sentence in sentences:
        if group and sentence.end - group[0].start > PASSAGE_CHARACTERS:
            yield group
            group = []
        group.append(sentence)
    if group:
        yield group
