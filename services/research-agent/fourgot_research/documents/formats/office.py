"""What the readers of word processors' and presentations' files have in common."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from fourgot.documents import Block, Definition, Heading, Inline, Item, List, Paragraph, Row, Table
from fourgot.documents.inline import one_line
from fourgot.documents.writing import plain_text

EMPTY = Inline("")
ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def with_lists(flow: Iterable[Block | Item]) -> Iterator[Block]:
    """Items that follow each other become a list. What is empty is left out."""
    filled = (each for each in flow if getattr(each, "content", None) != EMPTY)
    for _, alike in groupby(filled, key=lambda each: isinstance(each, Item)):
        group = list(alike)
        if items := tuple(each for each in group if isinstance(each, Item)):
            yield List(items)
        yield from (each for each in group if not isinstance(each, Item))


def cell_of(flow: Iterable[Block | Item]) -> Inline:
    def line(block: Block) -> Inline:
        if isinstance(block, Heading | Paragraph | Definition):
            return block.content
        if isinstance(block, List):
            return one_line((item.content for item in block.items), ", ")
        return Inline(plain_text(block).replace(" | ", " "))

    return one_line(map(line, with_lists(flow)))


def table_of(grid: Iterable[Sequence[Inline]]) -> Iterator[Block]:
    """The first row is the head, since few authors mark one. A table of one column is only a frame."""
    rows = [row for row in grid if any(cell != EMPTY for cell in row)]
    width = max((at + 1 for row in rows for at, cell in enumerate(row) if cell != EMPTY), default=0)
    rows = [[*row, *[EMPTY] * width][:width] for row in rows]
    while rows and len(set(rows[0])) == 1:  # a title across all columns
        yield Paragraph(rows.pop(0)[0])
    if rows:
        has_head = len(rows) > 1 and not any(cell.struck or cell.text.endswith(":") for cell in rows[0])
        head = tuple(cell.text for cell in rows.pop(0)) if has_head else ()
        yield Table(head, tuple(map(Row.of, rows)))


def numeral(number: int, style: str) -> str:
    """`style` is how it writes one: 1, a, A, i or I."""
    text = ""
    if style in ("a", "A") and 0 < number < 1000:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style in ("i", "I") and 0 < number < 4000:
        for letters, value in ROMAN.items():
            times, number = divmod(number, value)
            text += letters * times
    return (text.upper() if style.isupper() else text) or str(number)
