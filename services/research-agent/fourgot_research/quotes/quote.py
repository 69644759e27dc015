"""A quote: some of a page's blocks, or some sentences of each, and how it is written in Markdown."""

from dataclasses import dataclass, field
from itertools import pairwise

import regex

from fourgot.messages.answers import Answer, Claim
from fourgot.research.markdown import escape
from fourgot_research.language.sentences import Sentence
from fourgot_research.retrieval.blocks import BULLET, Block
from fourgot_research.retrieval.documents import Document
from fourgot_research.retrieval.fragments import citation
from fourgot_research.retrieval.old.passages import HEADER_RULE, SECTION_NUMBER, cells, split_table

# A page's own [12] would pass for one of our citations.
FOOTNOTE = regex.compile(r"(?<=[\d%).,;:!?”\"。，])(?:\[\d{1,3}\])+")
SITE_NAME = regex.compile(r"(?<=.{12}) [-|–—·] .*")
OMISSION = " … "


@dataclass
class Quote:
    document: Document
    target: Sentence  # where its link leads
    parts: dict[Block, list[Sentence]] = field(default_factory=dict)
    heading: str = ""  # shown above it

    def add(self, block: Block, sentences: list[Sentence]) -> None:
        if sentences:
            self.parts[block] = sorted({*self.parts.get(block, []), *sentences}, key=lambda each: each.start)

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for block in self.blocks for sentence in self.parts[block]]

    @property
    def length(self) -> int:
        return sum(len(sentence.text) + 3 for sentence in self.sentences)

    @property
    def terms(self) -> set[str]:
        return {term for sentence in self.sentences for term in sentence.terms}

    @property
    def blocks(self) -> list[Block]:
        return sorted(self.parts, key=lambda block: block.start)

    def touches(self, other: "Quote") -> bool:
        """Whether they share a block, or one goes on where the other ends."""
        if self.document is not other.document:
            return False
        first, second = sorted([self, other], key=lambda quote: quote.blocks[0].start)
        last, following = first.blocks[-1], second.blocks[0]
        between = self.document.text[first.sentences[-1].end : second.sentences[0].start]
        is_next = last.next is following and not any(map(str.isalpha, between))
        return is_next or not self.parts.keys().isdisjoint(other.parts)

    def append_to(self, answer: Answer) -> None:
        written = [WRITERS[block.kind](block, self.parts[block]) for block in self.blocks]
        if self.heading:
            written.insert(0, f"**{_inline(self.heading)}**")
        if self.blocks[-1].kind in ("code", "table"):  # a citation mark cannot stand in either
            title = SITE_NAME.sub("", SECTION_NUMBER.sub("", self.document.source.title))
            written.append(f"— {escape(title or 'Source')}")
        answer.text += "\n\n> " if answer.text else "> "
        start = len(answer.text)
        answer.text += "\n\n".join(written).replace("\n", "\n> ")
        passage = " ".join(_plain(block, self.parts[block]) for block in self.blocks)
        cited = citation(self.document, passage, [self.target])
        answer.claims.append(Claim(start, len(answer.text), [cited], verdict="supported"))


def _plain(block: Block, sentences: list[Sentence]) -> str:
    pieces = [sentences[0].text]
    for before, sentence in pairwise(sentences):
        between = block.between(before, sentence)
        pieces += [OMISSION if any(map(str.isalnum, between)) else between, sentence.text]
    return "".join(pieces)


def _inline(text: str) -> str:
    return escape(FOOTNOTE.sub("", text))


def _paragraph(block: Block, sentences: list[Sentence]) -> str:
    return _inline(_plain(block, sentences))


def _definition(block: Block, sentences: list[Sentence]) -> str:
    term = block.text.partition("\n")[0]
    described = [each for each in sentences if each.start > block.start + len(term)]
    return f"**{_inline(term)}**\n\n{_paragraph(block, described) if described else ''}".strip()


def _list(block: Block, sentences: list[Sentence]) -> str:
    lines: dict[int, list[Sentence]] = {}  # by where each begins
    for sentence in sentences:
        lines.setdefault(block.text.rfind("\n", 0, sentence.start - block.start) + 1, []).append(sentence)
    written, indents = [], [-1]
    for start, line in lines.items():
        marked = BULLET.match(block.text, start)
        marker = marked[0] if marked else "- "
        indent = len(marker) - len(marker.lstrip())
        indents = [*(each for each in indents if each < indent), indent]
        bullet = marker.strip() if marker.strip()[0].isdigit() else "-"
        written.append(
            f"{'    ' * (len(indents) - 2)}{bullet} {_inline(BULLET.sub('', _plain(block, line)))}"
        )
    return "\n".join(written)


def _outline(block: Block, sentences: list[Sentence]) -> str:
    written = ""
    for each in sentences:
        if block.starts_item(each):
            number = BULLET.match(each.text)
            written += f"\n{number[0] if number else '- '}**{_inline(BULLET.sub('', each.text))}**"
        else:
            written += f" {_inline(each.text)}"
    return written.strip()


def _code(block: Block, lines: list[Sentence]) -> str:
    code = block.text[lines[0].start - block.start : lines[-1].end - block.start]
    fence = "`" * max([3, *(len(run) + 1 for run in regex.findall(r"`+", code))])
    is_cut = block.text[lines[-1].end - block.start :].strip("`\n ")
    return "\n".join([fence, code, *["…"] * bool(is_cut), fence])


def _table(block: Block, rows: list[Sentence]) -> str:
    header, _ = split_table(block)
    body = [
        [_inline(cell) for cell in cells(row.text)]
        for row in rows
        if row != header and not HEADER_RULE.fullmatch(row.text)
    ]
    if header is None:
        return "\n\n".join(": ".join(filter(None, row)) for row in body)
    names = [_inline(cell) for cell in cells(header.text)]
    width = max(map(len, [names, *body]))
    names += [""] * (width - len(names))
    return "\n".join(f"| {' | '.join(row)} |" for row in [names, ["---"] * width, *body])


WRITERS = {
    "paragraph": _paragraph,
    "definition": _definition,
    "list": _list,
    "outline": _outline,
    "code": _code,
    "table": _table,
}
