"""From a model's Markdown to an answer whose sentences are tied to their sources."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from fourgot.messages.answers import Answer, Claim
from fourgot_research.evidence.attribution import attribute
from fourgot_research.evidence.documents import Document
from fourgot_research.evidence.fragments import cite
from fourgot_research.evidence.markdown import LINE_START, Block, split_blocks
from fourgot_research.evidence.marks import CODE, REMOVED, Marks, cited_numbers, unpin
from fourgot_research.evidence.matching import QUOTATION, Statement
from fourgot_research.evidence.sentences import Span, split_sentences

MAX_ANSWER_CHARACTERS = 100_000
MAX_CLAIMS = 200
CLAIM_TERMS = 3  # an uncited sentence with fewer is too slight to doubt
TOO_LONG = f"Only the first {MAX_CLAIMS} sentences were compared with the sources."

CELL_BORDER = regex.compile(r"(?<!\\)\|")
LINK_TARGET = regex.compile(r"(?<=\])\([^\s()]*\)|<https?://[^\s<>]*>")
UNBROKEN = regex.compile(rf"{CODE}|\[[^\[\]]*+\]|{QUOTATION.pattern}")
CLAIMS_NOTHING = regex.compile(r"(?s).*[:：?？][*_]*|\*\*[^*]*[^*.。]\*\*")  # a lead-in, a question, a title


@dataclass
class Sentence:
    start: int
    end: int
    says: str
    cited: set[int]
    is_claim: bool


def check_citations(markdown: str, documents: list[Document]) -> Answer:
    """The model's answer without its citation marks, each sentence tied to its matching passage."""
    answer = Answer("", sources=[document.source for document in documents])
    marks = Marks(documents)
    sentences: list[Sentence] = []
    for block in split_blocks(markdown[:MAX_ANSWER_CHARACTERS], answer.sources):
        if block.kind == "code":
            answer.text += "\n".join(block.lines) + "\n"
        else:
            answer.text += _take_prose(block, marks, len(answer.text), sentences) + "\n"
    answer.text = answer.text.rstrip()

    claimed = [sentence for sentence in sentences if sentence.cited or sentence.is_claim]
    answer.claims = list(filter(None, (_check(sentence, documents) for sentence in claimed[:MAX_CLAIMS])))
    if len(claimed) > MAX_CLAIMS:
        answer.note = TOO_LONG
    return answer


def _take_prose(block: Block, marks: Marks, offset: int, sentences: list[Sentence]) -> str:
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
        says = LINK_TARGET.sub("", unpin(whole)).replace(REMOVED, "")
        if regex.search(r"[^\W_]", says):
            first, last = len(text) - len(text.lstrip()), len(text.rstrip())
            is_claim = block.kind != "heading" and not CLAIMS_NOTHING.fullmatch(says)
            here = offset + len(shown)
            sentences.append(
                Sentence(here + min(first, last), here + last, says, cited_numbers(whole), is_claim)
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


def _check(sentence: Sentence, documents: list[Document]) -> Claim | None:
    statement = Statement(regex.sub(CODE, lambda code: code[0].replace('"', " "), sentence.says))
    matches, doubt = attribute(statement, sentence.cited, documents)
    citations = [cite(each.document, each.passage) for each in matches]
    if not matches:
        if not (sentence.cited or statement.figures or len(statement.terms) >= CLAIM_TERMS):
            return None
        citations = [cite(each, []) for each in documents if each.source.number in sentence.cited]
    return Claim(sentence.start, sentence.end, sorted(citations, key=lambda each: each.source), doubt)
