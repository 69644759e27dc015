"""A quote: some of a source's sentences, and how each kind of block is written in Markdown."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

import regex

from fourgot.documents import Code, Definition, Heading, List, Paragraph, Table
from fourgot.messages.answers import Answer, Claim
from fourgot.research.markdown import escape
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.links import cite
from fourgot_research.retrieval.passages import SECTION_NUMBER
from fourgot_research.retrieval.sentences import Line, Sentence, joined

# A page's own [12] would pass for one of our citations.
FOOTNOTE = regex.compile(r"(?<=[\d%).,;:!?”\"。，])(?:\[\d{1,3}\])+")


@dataclass
class Quote:
    source: IndexedSource
    sentences: list[Sentence]  # in the source's order
    target: Sentence | None = None  # where its link leads, if not to the first
    heading: Sentence | None = None  # shown above it
    highlight: str = ""
    items: list[Sentence] = field(default_factory=list)  # the headings that are written as a list

    @property
    def terms(self) -> set[str]:
        return {term for sentence in self.sentences for term in sentence.terms}

    @property
    def markdown(self) -> str:
        start = self._list_start
        blocks = [list(block) for _, block in groupby(self.sentences[:start], lambda each: id(each.block))]
        written = [_block(block) for block in blocks]
        if listed := self.sentences[start:]:
            written.append(_heading_list(listed, self.items))
        if self.heading and self.heading not in self.sentences:
            written.insert(0, f"**{_inline(SECTION_NUMBER.sub('', self.heading.text))}**")
        return "\n\n".join(written).replace("\n", "\n> ").replace("\n> \n", "\n>\n")

    @property
    def _list_start(self) -> int:
        """At the first of `items`, unless more than prose stands below them, which one line cannot hold."""
        start = next(
            (at for at, each in enumerate(self.sentences) if each in self.items), len(self.sentences)
        )
        is_prose = all(e in self.items or isinstance(e.block, Paragraph) for e in self.sentences[start:])
        return start if is_prose else len(self.sentences)

    def append_to(self, answer: Answer) -> None:
        answer.text += "\n\n> " if answer.text else "> "
        start = len(answer.text)
        answer.text += self.markdown
        target = self.target or self.sentences[0]
        citation = cite(self.source, [each.position for each in self.sentences], [target.position])
        if self.highlight and self.highlight in citation.passage:
            citation.highlight = self.highlight
        answer.claims.append(Claim(start, len(answer.text), [citation], verdict="supported"))


def _block(sentences: list[Sentence]) -> str:
    lines = {line: joined(list(some)) for line, some in groupby(sentences, lambda each: each.line)}
    match block := sentences[0].block:
        case Heading():
            return f"**{_inline(' '.join(lines.values()))}**"
        case Definition():
            return "\n\n".join(
                _inline(text) if each.number else f"**{_inline(text)}**" for each, text in lines.items()
            )
        case List():
            return "\n".join(_items(block, lines))
        case Code():
            return _code(block, lines)
        case Table():
            return _table(block, lines)
        case _:
            return "  \n".join(map(_inline, lines.values()))


def _inline(text: str) -> str:
    return escape(FOOTNOTE.sub("", text))


def _items(block: List, lines: dict[Line, str]) -> Iterator[str]:
    depths: list[int] = []  # of the items that are open
    for line, text in lines.items():
        item = block.items[line.number]
        depths = [*(each for each in depths if each < item.depth), item.depth]
        is_numeral = regex.fullmatch(r"\d{1,9}[.)]", item.number)
        marker = item.number if is_numeral else f"- {escape(item.number)}".strip()
        more = "" if line.text.rstrip().endswith(text[-20:]) else " …"
        yield f"{'    ' * (len(depths) - 1)}{marker} {_inline(text)}{more}"


def _heading_list(sentences: list[Sentence], headings: list[Sentence]) -> str:
    items: list[list[Sentence]] = []
    for sentence in sentences:
        if sentence in headings:
            items.append([])
        items[-1].append(sentence)
    return "\n".join(
        f"- **{_inline(SECTION_NUMBER.sub('', heading.text))}** {_inline(joined(below))}".rstrip()
        for heading, *below in items
    )


def _code(block: Code, lines: dict[Line, str]) -> str:
    """A mark stands wherever lines are left out, since code that seems whole gets run."""
    source, written, at = block.text.split("\n"), [], 0
    for line, text in lines.items():
        skipped = source[at : line.number]
        written += ["…"] if any(map(str.strip, skipped)) else skipped[:1]
        written.append(text if text.strip() == line.text.strip() else f"{text} …")
        at = line.number + 1
    code = "\n".join(written + ["…"] * any(map(str.strip, source[at:])))
    fence = "`" * max([3, *(len(run) + 1 for run in regex.findall(r"`+", code))])
    return f"{fence}\n{code}\n{fence}"


def _table(block: Table, lines: dict[Line, str]) -> str:
    rows = [
        [_inline(cell) for cell in (block.rows[line.number].cells if text == line.text else [text])]
        for line, text in lines.items()
        if line.number >= 0
    ]
    if not (any(block.head) and rows):
        return "\n\n".join(": ".join(filter(None, row)) for row in rows or [list(map(_inline, block.head))])
    width = max(map(len, [block.head, *rows]))
    head = [*map(_inline, block.head), *[""] * (width - len(block.head))]
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * width, *rows])
