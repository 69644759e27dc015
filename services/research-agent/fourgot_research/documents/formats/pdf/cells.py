"""Cells of several lines. They share no baseline with their row, but are drawn one after the other."""

from collections.abc import Iterator

from fourgot_research.documents.formats.pdf.lines import MARKER, SPACE, TextSpan

MAX_LINE_GAP = 1.6  # ems between baselines, within a cell
MAX_ROW_GAP = 4

Cell = list[TextSpan]
DrawnRow = list[Cell]


def with_cells_joined(spans: list[TextSpan]) -> list[TextSpan]:
    """Each cell of a table that has such cells becomes one span, on the first baseline of its row."""
    kept = dict.fromkeys(spans)
    for table in _tables(_rows(sorted(spans, key=lambda span: span.order))):
        first, *others = table[0]
        # The lines above a table are drawn just before its first cell.
        first[:-1] = [span for span in first[:-1] if span.baseline > _top(others) - span.font.size]
        if not any(len(cell) > 1 for row in table for cell in row):
            continue
        for row in table:
            left, right = row[0][0].left, row[-1][0].right
            for cell in row:
                joined = TextSpan([word for span in cell for word in span.words], cell[0].order)
                joined.lines, joined.row = cell, (left, right)
                joined.baseline, joined.bottom = _top(row), _bottom(row)
                joined.pieces = [piece for span in cell for piece in (SPACE, *span.pieces)][1:]
                kept[joined] = None
                for span in cell:
                    del kept[span]
    return list(kept)


def _rows(spans: list[TextSpan]) -> Iterator[DrawnRow]:
    row: DrawnRow = []
    for span in spans:
        if row and _is_next_line(span, row):
            row[-1].append(span)
        elif row and span.left > row[-1][-1].right and span.baseline < _bottom(row) + span.font.size / 2:
            if len(row) == 1:
                wide = max((at for at, above in enumerate(row[0], 1) if above.right > span.left), default=0)
                del row[0][:wide]
            row.append([span])
        else:
            yield row
            row = [[span]]
    yield row


def _is_next_line(span: TextSpan, row: DrawnRow) -> bool:
    cell = row[-1]
    down = (span.baseline - cell[-1].baseline) / span.font.size
    if len(row) > 1 and len(cell) > 1 and MARKER.fullmatch(cell[-1].text) and abs(down) < 0.5:
        return True  # an item of a list within the cell
    is_in_column = len(row) == 1 or span.left > max(each.right for each in row[-2])
    is_below = any(span.left < above.right and above.left < span.right for above in cell[-2:])
    return 0.5 < down < MAX_LINE_GAP and is_in_column and is_below


def _tables(rows: Iterator[DrawnRow]) -> Iterator[list[DrawnRow]]:
    """Two rows or more, each close below the one before."""
    table: list[DrawnRow] = []
    for row in (*rows, []):
        has_cells = len(row) > 2 or (len(row) == 2 and not MARKER.fullmatch(row[0][-1].text))
        if not (
            has_cells and table and 0 < _top(row) - _bottom(table[-1]) < MAX_ROW_GAP * row[0][0].font.size
        ):
            yield from [table] if len(table) > 1 else []
            table = []
        table += [row] if has_cells else []


def _top(row: DrawnRow) -> float:
    return min(cell[0].baseline for cell in row)


def _bottom(row: DrawnRow) -> float:
    return max(cell[-1].baseline for cell in row)
