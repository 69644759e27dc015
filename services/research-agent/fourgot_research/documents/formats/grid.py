"""Finds the tables in a grid of cells, and the titles and notes around them."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise, zip_longest
from statistics import median_high

from fourgot.documents import Block, Inline, Paragraph, Place, Row, Table

SAMPLED_ROWS = 50
FIGURE = re.compile(r"\W{0,3}\d[\d\W]*(?:[A-Z]{3})?")  # a number, an amount or a date
UNIT = re.compile(r"|[$€£¥%]|°[CF]|EUR|USD|GBP|[km]?g|[kcm]m|kWh|\(\D{1,12}\)|\[\D{1,12}]")  # under a name
PERIOD = re.compile(r"(?:19|20)\d\d(?:-\d\d-01)?")  # a year or a month, which may name a column


def grid_blocks(rows: list[Row], place: Place | None = None, *, typed: bool = False) -> Iterator[Block]:
    """Empty rows divide two tables only where a new header follows them."""
    for band in _stacked([row for row in rows if any(row.cells)]):
        for side in _side_by_side(band):
            for table in _stacked(side):
                yield from _blocks(table, place, typed)


def _stacked(rows: list[Row]) -> Iterator[list[Row]]:
    start = 0
    for at, (above, row) in enumerate(pairwise(rows), 1):
        if row.number != (above.number or 0) + 1 and _starts_a_table(
            rows[start : min(at, start + SAMPLED_ROWS)], rows[at : at + 4]
        ):
            yield rows[start:at]
            start = at
    if rows:
        yield rows[start:]


def _starts_a_table(above: list[Row], below: list[Row]) -> bool:
    """Whether a header follows, perhaps under a title: words where the table above has figures or nothing."""
    data = above[_header_at(above) + 1 :]
    header = next((row for row in below if _filled(row) > 1), None)
    if not data or header is None or header is below[-1] or not _is_header(header):
        return False
    if header is below[0] and header.cells == above[_header_at(above)].cells:  # only printed again
        return False
    columns = zip_longest(header.cells, *(row.cells for row in data), fillvalue="")
    changed = [
        not any(cells) or all(FIGURE.fullmatch(cell) for cell in cells if cell)
        for name, *cells in columns
        if name and not FIGURE.fullmatch(name)
    ]
    return any(changed)


def _side_by_side(rows: list[Row]) -> Iterator[list[Row]]:
    """Columns on both sides of an empty one are two tables, unless they have the same rows."""
    used = [any(column) for column in zip_longest(*(row.cells for row in rows), fillvalue="")]
    groups = [list(group) for is_used, group in groupby(range(len(used)), used.__getitem__) if is_used]
    if groups == [list(range(len(used)))] and all(len(row.cells) == len(used) for row in rows):
        yield rows
        return
    tables: list[tuple[list[int], set[int | None]]] = []
    for columns in groups:
        numbers = {row.number for row in rows if any(row.cells[columns[0] : columns[-1] + 1])}
        if tables and (len(columns) == 1 or len(tables[-1][0]) == 1 or len(numbers ^ tables[-1][1]) < 2):
            tables[-1] = (tables[-1][0] + columns, tables[-1][1] | numbers)
        else:
            tables.append((columns, numbers))
    for columns, numbers in tables:
        yield [
            Row(tuple(row.cells[at] if at < len(row.cells) else "" for at in columns), row.number)
            for row in rows
            if row.number in numbers
        ]


def _blocks(rows: list[Row], place: Place | None, typed: bool) -> Iterator[Block]:
    first, end = _header_at(rows), len(rows)
    for at in range(len(rows) - 1, first + 1, -1):  # notes: words alone on their rows, below an empty row
        if _filled(rows[first]) < 2 or _filled(rows[at]) > 1 or FIGURE.fullmatch("".join(rows[at].cells)):
            break
        if rows[at].number != (rows[at - 1].number or 0) + 1:
            end = at
    head: tuple[str, ...] = ()
    body = rows[first:end]
    if _is_header(body[0]):
        head = body.pop(0).cells
        is_grouped = any(name and name == beside for name, beside in pairwise(head))
        if is_grouped and len(body) > 1 and _is_header(body[0]) and not _is_header(body[1]):
            pairs = zip(head, body.pop(0).cells, strict=True)
            head = tuple(name if name == group else f"{group} {name}".strip() for group, name in pairs)
        if len(body) > 1 and all(UNIT.fullmatch(cell) for cell in body[0].cells) and not _is_header(body[1]):
            pairs = zip(head, body.pop(0).cells, strict=True)
            head = tuple(f"{name} ({unit.strip('()[]')})" if unit else name for name, unit in pairs)
    lines = [
        Paragraph(Inline(" ".join(filter(None, row.cells))), place=place) for row in rows[:first] + rows[end:]
    ]
    yield from lines[:first]
    yield Table(head, tuple(row for row in body if row.cells != head), typed, place=place)
    yield from lines[first:]


def _header_at(rows: list[Row]) -> int:
    """The first row that is about as wide as those below it."""
    sample = rows[:SAMPLED_ROWS]
    wide = [row for row in sample if _filled(row) > 1]
    if not wide or (len(wide) == 1 and len(sample) > 3 and wide[0] is not sample[0]):
        return 0
    filled, reach = median_high(map(_filled, wide)), median_high(map(_reach, wide))
    return next(
        at
        for at, row in enumerate(sample)
        if _filled(row) >= filled or (2 * _filled(row) > filled and _reach(row) >= reach and _is_header(row))
    )


def _is_header(row: Row) -> bool:
    return not any(FIGURE.fullmatch(cell) and not PERIOD.fullmatch(cell) for cell in row.cells)


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _reach(row: Row) -> int:
    return max(at for at, cell in enumerate(row.cells) if cell)
