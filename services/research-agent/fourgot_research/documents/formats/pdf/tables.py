"""Tables: lines whose spans keep to the same columns. Cells are placed by position."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from statistics import mean

from fourgot.documents import Block, Inline, Paragraph, Row, Table
from fourgot.documents.inline import one_line
from fourgot_research.documents.formats.grid import FIGURE, PERIOD
from fourgot_research.documents.formats.pdf.cells import MAX_ROW_GAP, Cell
from fourgot_research.documents.formats.pdf.lines import MARKER, TextLine, TextSpan

MAX_WRAP_GAP = 1.45  # ems between baselines
MAX_SINGLE_LINES = 2  # in a row, such as the name of a group of rows
LEADER = re.compile(r"(?: ?[.·]){5,} ?|(?: \.){2,} (?=\d+$)")
CAPTION = re.compile(r"(?:Tab(?:le|elle|leau|la)|Figure|Example) \d")

Column = tuple[float, float]  # left and right


def table_length(lines: list[TextLine], start: int) -> int:
    """How many lines from `start` are one table. None may be."""
    if not _has_cells(lines[start]):
        return 0
    rows, end = [lines[start]], start + 1
    for at in range(start + 1, len(lines)):
        line, gap = lines[at], (lines[at].baseline - lines[at - 1].bottom) / lines[at].size
        if gap > MAX_ROW_GAP or at - end > MAX_SINGLE_LINES:
            break
        if _has_cells(line):
            if len(_covered([span for row in (*rows[-2:], line) for span in row.spans])) < 2:
                break
            rows.append(line)
            end = at + 1
        elif sum(_overlap((line.left, line.right), (s.left, s.right)) > 0 for s in rows[-1].spans) > 1:
            break
        elif end == at and gap < MAX_WRAP_GAP and line.left > rows[-1].spans[0].right:
            end = at + 1
    return end - start if len(rows) > 1 else 0


def table_blocks(lines: list[TextLine], read: Callable[[list[TextLine]], Inline]) -> Iterator[Block]:
    """`read` joins the lines of a cell."""
    columns = _columns(lines)
    rows = _rows(lines, columns)
    cells = [
        [
            one_line([read([TextLine([each]) for span in cell for each in span.lines or [span]])])
            for cell in row
        ]
        for row in rows
    ]
    if 2 * sum(line.is_right_to_left for line in lines) > len(lines):
        cells = [row[::-1] for row in cells]
    if len(columns) < 2 or 2 * sum(row[0].text.endswith(":") for row in cells) > len(cells):  # a form
        yield from (Paragraph(one_line(row)) for row in cells)
        return
    head = tuple(cell.text for cell in cells.pop(0)) if _has_head(rows, cells) else ()
    yield Table(head, tuple(map(Row.of, cells)))


def _has_head(rows: list[list[Cell]], texts: list[list[Inline]]) -> bool:
    """A first row of words that no other row repeats, unless it is only the first term of a glossary."""
    bold = [all(span.font.bold for cell in row for span in cell) for row in rows]
    figures = [any(FIGURE.fullmatch(c.text) and not PERIOD.fullmatch(c.text) for c in row) for row in texts]
    repeats = any(a.text and a == b for row in texts[1:] for a, b in zip(texts[0], row, strict=True))
    if len(rows) < 2 or figures[0] or repeats:
        return False
    return (bold[0] and not bold[-1]) or len(rows[0]) > 2 or all(figures[1:])


def _has_cells(line: TextLine) -> bool:
    """A bullet before a line, or a page number after dots, is no cell."""
    if len(line.spans) < 2 or LEADER.search(line.text) or CAPTION.match(line.text):
        return False
    return len(line.spans) > 2 or not MARKER.fullmatch(line.spans[-line.is_right_to_left].text)


def _columns(lines: list[TextLine]) -> list[Column]:
    """A span that lies over two spans of a nearby line is a merged cell, and does not count."""
    rows = [line for line in lines if len(line.spans) > 1]

    def is_merged(span: TextSpan, at: int) -> bool:
        nearby = rows[max(0, at - 3) : at + 4]
        return any(sum(s.left < span.right and span.left < s.right for s in row.spans) > 1 for row in nearby)

    spans = [span for at, row in enumerate(rows) for span in row.spans if not is_merged(span, at)]
    columns = _covered(spans) or [(lines[0].left, lines[0].right)]
    # A name and its figures may be aligned differently, and so not overlap.
    while True:
        used = [
            {at for at, row in enumerate(rows) if any(_overlap(c, (s.left, s.right)) > 0 for s in row.spans)}
            for c in columns
        ]
        halves = [
            (columns[at + 1][0] - columns[at][1], at)
            for at, (one, other) in enumerate(pairwise(used))
            if {0} in (one, other) and not one & other
        ]
        if not halves:
            return columns
        at = min(halves)[1]
        columns[at : at + 2] = [(columns[at][0], columns[at + 1][1])]


def _rows(lines: list[TextLine], columns: list[Column]) -> list[list[Cell]]:
    """A line may only go on with the cells of the row above it."""
    rows: list[list[Cell]] = []
    for at, line in enumerate(lines):
        cells: list[Cell] = [[] for _ in columns]
        for span in line.spans:
            overlaps = [_overlap(column, (span.left, span.right)) for column in columns]
            cells[overlaps.index(max(overlaps))].append(span)
        is_second_head_line = len(rows) == 1 and _is_head(lines[: at + 1], lines[at + 1 :])
        is_centred = bool(rows) and line.baseline - lines[at - 1].bottom < 0.8 * line.size  # across two rows
        fills_gaps = is_centred and not any(a and b for a, b in zip(rows[-1], cells, strict=True))
        if rows and (is_second_head_line or fills_gaps or _only_wraps(cells)):
            rows[-1] = [above + cell for above, cell in zip(rows[-1], cells, strict=True)]
        else:
            rows.append(cells)
    return rows


def _only_wraps(cells: list[Cell]) -> bool:
    filled = [cell for cell in cells if cell]
    return len(filled) == 1 and not cells[0] and not FIGURE.fullmatch(filled[0][0].text)


def _is_head(lines: list[TextLine], below: list[TextLine]) -> bool:
    """Close lines of words, above lines of figures."""

    def figures(chosen: list[TextLine]) -> float:
        return mean(bool(FIGURE.fullmatch(span.text)) for line in chosen for span in line.spans)

    is_close = lines[-1].baseline - lines[-2].bottom < MAX_WRAP_GAP * lines[-1].size
    return is_close and len(below) > 1 and figures(lines[-1:]) < 0.2 and figures(below[:5]) > 0.4


def _covered(spans: list[TextSpan]) -> list[Column]:
    found: list[Column] = []
    for span in sorted(spans, key=lambda span: span.left):
        if found and span.left < found[-1][1] + span.font.size / 3:
            found[-1] = found[-1][0], max(found[-1][1], span.right)
        else:
            found.append((span.left, span.right))
    return found


def _overlap(one: Column, other: Column) -> float:
    """Below zero, it is the gap between them."""
    return min(one[1], other[1]) - max(one[0], other[0])
