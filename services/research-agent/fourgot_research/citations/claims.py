"""A model's Markdown as it will be shown, and the sentences in it, each with the sources that it cites."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from fourgot.research.markdown import FORMULA
from fourgot_research.citations.markdown import LINE_START, Lines, split_blocks
from fourgot_research.citations.marks import CODE, REMOVED, Marks, cited_numbers, unpin
from fourgot_research.citations.matching import QUOTATION
from fourgot_research.language.sentences import Span, split_sentences
from fourgot_research.retrieval.index import IndexedSource

MAX_ANSWER_CHARACTERS = 100_000

CELL_BORDER = regex.compile(r"(?<!\\)\|")
LINK_TARGET = regex.compile(r"(?<=\])\([^\s()]*\)|<https?://[^\s<>]*>")
UNBROKEN = regex.compile(rf"{CODE}|(?x:{FORMULA.pattern})|\[[^\[\]]*+\]|{QUOTATION.pattern}")
CLAIMS_NOTHING = regex.compile(r"(?s).*[:：?？][*_]*|\*\*[^*]*[^*.。]\*\*")  # a lead-in, a question, a title


@dataclass
class WrittenSentence:
    start: int
    end: int
    says: str
    cited: set[int]
    is_claim: bool
    is_row: bool
    has_formula: bool


def read_answer(markdown: str, sources: list[IndexedSource]) -> tuple[str, list[WrittenSentence]]:
    """The text without its citation marks, and the sentences that cite or claim something."""
    text, marks = "", Marks(markdown[:MAX_ANSWER_CHARACTERS], sources)
    sentences: list[WrittenSentence] = []
    for block in split_blocks(markdown[:MAX_ANSWER_CHARACTERS], [each.source for each in sources]):
        if block.kind == "code":
            text += "\n".join(block.lines) + "\n"
        else:
            text += _take_prose(block, marks, len(text), sentences) + "\n"
    return text.rstrip(), [sentence for sentence in sentences if sentence.cited or sentence.is_claim]


def _take_prose(block: Lines, marks: Marks, offset: int, sentences: list[WrittenSentence]) -> str:
    """The block as it will be shown, at `offset` in the answer. Its sentences are added to `sentences`."""
    in_table = block.kind in ("row", "heading")
    cells = (CELL_BORDER.split(line) if in_table else [line] for line in block.lines)
    pinned = "\n".join("|".join(map(marks.pin, line)) for line in cells)
    shown, position = "", 0
    for start, end in _row_span(pinned) if block.kind == "row" else _sentence_spans(pinned):
        shown += unpin(pinned[position:start])
        text = unpin(pinned[start:end])
        # A row is one statement, though its citation has to stand in one of the cells.
        whole = LINE_START.sub("", pinned) if block.kind == "row" else pinned[start:end]
        says = _plain_words(unpin(whole))
        if regex.search(r"[^\W_]", says):
            first, last = len(text) - len(text.lstrip()), len(text.rstrip())
            is_claim = block.kind != "heading" and not CLAIMS_NOTHING.fullmatch(says)
            here = offset + len(shown)
            span = here + min(first, last), here + last
            is_row, has_formula = block.kind == "row", bool(FORMULA.search(whole))
            sentences.append(
                WrittenSentence(*span, says, cited_numbers(whole), is_claim, is_row, has_formula)
            )
        elif sentences:  # marks on a line of their own
            sentences[-1].cited |= cited_numbers(whole)
        shown += text
        position = end
    return shown + unpin(pinned[position:])


def _sentence_spans(pinned: str) -> Iterator[Span]:
    """No sentence ends inside code, a link or a quotation, or begins with a list's number."""
    masked = LINE_START.sub(lambda start: " " * len(start[0]), pinned)
    masked = UNBROKEN.sub(lambda span: regex.sub(r"[.!?…。！？](?=..)", "x", span[0]), masked)
    return split_sentences(regex.sub(r"(?m)\|(?=\s*$)", " ", masked), max_characters=len(masked))


def _row_span(pinned: str) -> Iterator[Span]:
    """The last cell that has a mark, or else the last that has anything."""
    cells = list(regex.finditer(r"(?:\\\||[^|\s])(?:(?:\\\||[^|])*(?:\\\||[^|\s]))?", pinned))
    for cell in ([cell for cell in cells if cited_numbers(cell[0])] or cells)[-1:]:
        yield Span(*cell.span())


def _plain_words(text: str) -> str:
    """Without what no page would have in the same form: formulas, links' targets and code's quotes."""
    text = FORMULA.sub("", LINK_TARGET.sub("", text).replace(REMOVED, ""))
    return regex.sub(CODE, lambda code: code[0].replace('"', " "), text)
