"""A document as one list of sentences, from which passages, sections and quotes are all taken."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from fourgot.documents import Block, Code, Definition, Document, Heading, List, Paragraph, Table
from fourgot.text.terms import terms
from fourgot_research.language.sentences import MAX_SENTENCE_CHARACTERS, Span, split_sentences

CELL_BORDER = " | "
OMISSION = " … "


@dataclass(eq=False, slots=True)
class Line:
    """A heading, a line of a paragraph or of code, a list's item, or a table's head or row."""

    block: Block
    number: int  # in its block; a table's head is -1
    text: str


@dataclass(eq=False, slots=True)
class Sentence:
    position: int  # among the document's
    line: Line
    start: int  # in the line
    text: str
    terms: list[str]

    @property
    def block(self) -> Block:
        return self.line.block


def read_sentences(document: Document, language: str) -> list[Sentence]:
    sentences: list[Sentence] = []
    for block in document.blocks:
        for line in _lines(block):
            for start, end in _spans(line, language):
                text = line.text[start:end]
                sentences.append(Sentence(len(sentences), line, start, text, terms(text, language)))
    return sentences


def joined(sentences: Sequence[Sentence]) -> str:
    """Their text, with a mark where any are left out between them."""
    pieces = [each.text for each in sentences[:1]]
    for before, sentence in pairwise(sentences):
        if sentence.position != before.position + 1:
            pieces.append(OMISSION)
        elif sentence.line is before.line:
            pieces.append(sentence.line.text[before.start + len(before.text) : sentence.start])
        else:
            pieces.append(" ")
        pieces.append(sentence.text)
    return "".join(pieces)


def length(sentences: Sequence[Sentence]) -> int:
    return sum(len(each.text) + 1 for each in sentences)


def _lines(block: Block) -> Iterator[Line]:
    match block:
        case Heading() | Paragraph():
            texts = block.content.text.split("\n")
        case Definition():
            texts = [block.term.text, block.content.text]
        case List():
            texts = [item.content.text for item in block.items]
        case Code():
            texts = block.text.split("\n")
        case Table():
            if any(block.head):
                yield Line(block, -1, CELL_BORDER.join(block.head))
            texts = [CELL_BORDER.join(row.cells) if any(row.cells) else "" for row in block.rows]
    yield from (Line(block, number, text) for number, text in enumerate(texts) if text.strip())


def _spans(line: Line, language: str) -> Iterator[Span]:
    is_term = isinstance(line.block, Definition) and line.number == 0
    is_whole = is_term or isinstance(line.block, Heading | Code | Table)
    if is_whole and len(line.text) <= MAX_SENTENCE_CHARACTERS:
        return iter([Span(0, len(line.text))])
    return split_sentences(line.text, language)
