"""The units that are ranked: a few sentences, items or lines, or one row, each with its context."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

import regex

from fourgot_research.language.sentences import Sentence, split_sentences
from fourgot_research.language.words import NAME, terms
from fourgot_research.retrieval.blocks import BULLET, Block, split_blocks
from fourgot_research.retrieval.outlines import outline_sentences, split_outlines

PASSAGE_CHARACTERS = 600
LINE_CHARACTERS = 800  # a longer item, row or line of code is cut
ITEMS_CHARACTERS = 300
LEAD_CHARACTERS = 350
CODE_CHARACTERS = 150
HEADING_CHARACTERS = 100
OUTLINE_ITEMS = 15

LINE = regex.compile(rf"(?m)^(?!```)[^\n]{{1,{LINE_CHARACTERS}}}")
HEADER_RULE = regex.compile(r"[|: ]*+-[-|: ]*")
SECTION_NUMBER = regex.compile(r"^(?:\d+\.)+\s*")
CELL_BORDER = regex.compile(r"(?<!\\)\|")


@dataclass(frozen=True, eq=False)
class Passage:
    block: Block
    sentences: list[Sentence]  # of code, its lines; of a table, one row
    lead: list[Sentence]  # what introduces the block or, within a paragraph, the sentence before
    header: Sentence | None = None  # a table's

    @cached_property
    def text(self) -> str:
        """As the ranker reads it. It makes little of code, and of a row without the table's header."""
        own = " ".join(each.text for each in self.sentences)
        if self.block.kind == "code":
            own = " ".join(own.split())[:CODE_CHARACTERS]
        elif self.block.kind == "table":
            row, names = cells(own), cells(self.header.text) if self.header else []
            if len(names) == len(row):
                row[1:] = [f"{name} is {cell}" for name, cell in zip(names[1:], row[1:], strict=True) if cell]
            own = f"{row[0]}: {', '.join(row[1:])}."
        return " ".join([*(each.text for each in self.lead), own])

    @cached_property
    def headings(self) -> list[str]:
        """The nearest two."""
        return [SECTION_NUMBER.sub("", each)[:HEADING_CHARACTERS] for each in self.block.headings[-2:]]

    @cached_property
    def terms(self) -> list[str]:
        return [term for sentence in self.sentences for term in sentence.terms]

    @cached_property
    def names(self) -> dict[str, str]:
        """The words that have a capital in mid-sentence, by their terms."""
        return {
            term: name for each in self.sentences for name in NAME.findall(each.text) for term in terms(name)
        }

    @cached_property
    def context_terms(self) -> set[str]:
        lead = [] if self.block.is_prose else self.lead
        introduced = (term for each in (*lead, self.header) if each for term in each.terms)
        return {*terms(" ".join(self.headings)), *introduced}


def split_passages(text: str, title: str) -> Iterator[Passage]:
    for block in split_blocks(text):
        lead = lead_of(block)
        if block.kind == "table":
            header, rows = split_table(block)
            yield from (Passage(block, [row], lead[-1:], header) for row in rows)
        else:
            for group in _in_groups(block):
                yield Passage(block, group, lead)
                is_introduced = block.kind == "list" and lead and lead[-1].text.endswith(":")
                lead = lead[-1:] if is_introduced else group[-1:] if block.is_prose else []
    for outline in split_outlines(text, title):
        yield Passage(
            outline, [*islice(filter(outline.starts_item, sentences_of(outline)), OUTLINE_ITEMS)], []
        )


def sentences_of(block: Block) -> Iterator[Sentence]:
    if block.kind == "outline":
        return outline_sentences(block)
    if block.kind in ("code", "table"):
        spans = (line.span() for line in LINE.finditer(block.text))
        return (Sentence(block.start + start, block.text[start:end]) for start, end in spans)
    return (
        Sentence(block.start + start, block.text[start:end]) for start, end in split_sentences(block.text)
    )


def lead_of(block: Block) -> list[Sentence]:
    """The last sentences of its lead."""
    if block.lead is None:
        return []
    text = block.lead.text[-2 * PASSAGE_CHARACTERS :]
    if block.lead.kind == "list":
        text = BULLET.split(text)[-1]
    offset = block.lead.end - len(text)
    sentences = [Sentence(offset + start, text[start:end]) for start, end in split_sentences(text)]
    near = [each for each in sentences[:-1] if block.start - each.start <= LEAD_CHARACTERS]
    return sentences[-1:] if block.is_prose else near + sentences[-1:]


def split_table(block: Block) -> tuple[Sentence | None, Iterator[Sentence]]:
    """Its header and its other rows. Two columns with no marked header are names and values."""
    first, second = next(pairwise(sentences_of(block)), (None, None))
    rows = (row for row in sentences_of(block) if not HEADER_RULE.fullmatch(row.text))
    if first and second and (HEADER_RULE.fullmatch(second.text) or len(cells(first.text)) > 2):
        return next(rows, None), rows
    return None, rows


def cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in CELL_BORDER.split(row.strip().strip("|"))]


def _in_groups(block: Block) -> Iterator[list[Sentence]]:
    """A list is parted between its items, where they are short enough."""
    group: list[Sentence] = []
    for sentence in sentences_of(block):
        is_item = group and block.kind == "list" and "\n" in block.between(group[-1], sentence)
        if group and sentence.end - group[0].start > (ITEMS_CHARACTERS if is_item else PASSAGE_CHARACTERS):
            yield group
            group = []
        group.append(sentence)
    if group:
        yield group
