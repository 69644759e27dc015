"""A source's tables as columns of data, without the rows in which a table adds itself up."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import groupby
from typing import Literal

from fourgot.documents import Document, Row, Table
from fourgot.messages.answers import Source
from fourgot.messages.notices import Notice, notice
from fourgot.text.words import fold
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.tables.cells import Date, Number, decimal_marks, read_date, read_number

SAMPLE_CELLS = 200
DATE_NAME = re.compile(r"(?i)\b(?:date|datum|fecha)\b")
SERIAL_DAY_ZERO = date(1899, 12, 30)  # a date that has lost its format is a count of days
TOTAL = re.compile(
    r"\b(?:(?:grand |sub[- ]?|sous[- ])?total[se]{0,2}|totaux|sum|suma|somme|(?:gesamt|zwischen|end)?summe"
    r"|(?:ins)?gesamt(?:betrag)?|average|mean|durchschnitt|moyenne|promedio)\b",
    re.IGNORECASE,
)


class Unclear(Exception):
    """Why there is no figure. A wrong one would be worse."""

    def __init__(self, reason: Notice) -> None:
        super().__init__(str(reason))
        self.reason = reason


class Column:
    def __init__(self, name: str, cells: list[str], sheet: "Sheet") -> None:
        self.name = name
        self.cells = cells  # one for each row of the sheet
        self._sheet = sheet
        if DATE_NAME.search(name) and all(re.fullmatch(r"([2-6]\d{4})?", cell) for cell in cells):
            self.cells = [cell and str(SERIAL_DAY_ZERO + timedelta(int(cell))) for cell in cells]

    @cached_property
    def values(self) -> list[str]:
        """Its different cells, but for the empty one."""
        return [cell for cell in dict.fromkeys(self.cells) if cell]

    @cached_property
    def kind(self) -> Literal["number", "date", "text"]:
        sample = self.values[:: len(self.values) // SAMPLE_CELLS + 1]
        dates = sum(any(read_date(cell, day_first=order) for order in (True, False)) for cell in sample)
        if 2 * dates > len(sample):
            return "date"
        return "number" if 2 * sum(map(bool, map(read_number, sample))) >= len(sample) > 0 else "text"

    @cached_property
    def written_numbers(self) -> dict[str, Number]:
        return {cell: number for cell in self.values if (number := read_number(cell))}

    @cached_property
    def decimal_mark(self) -> str:
        """1,234 is read as the column's other cells show, or else as the other columns do."""
        numbers = self.written_numbers
        marks = decimal_marks(numbers.values())
        if self._sheet.is_typed and "." in marks:
            return "."
        marked = [cell for cell, number in numbers.items() if re.search("[.,]", number.digits)]
        if marked and len(marks) == 2:
            others = (each.written_numbers for each in self._sheet.columns if each.kind == "number")
            marks = decimal_marks(number for each in others for number in each.values())
            if len(marks) != 1 and re.search(r"(?<![A-Z])[$£₹]", marked[0] + self.name):
                marks = {"."}
        if marked and len(marks) != 1:
            raise Unclear(notice("table-number-format", column=self.name, example=marked[0]))
        return "," if marks == {","} else "."

    @cached_property
    def numbers(self) -> dict[str, Decimal]:
        """By cell, for those that are numbers."""
        values = ((cell, number.value(self.decimal_mark)) for cell, number in self.written_numbers.items())
        return {cell: value for cell, value in values if value is not None}

    @cached_property
    def date_readings(self) -> list[dict[str, Date]]:
        """By cell. There are two if 01/02/2024 may have its day first or its month."""
        readings = [
            {cell: day for cell in self.values if (day := read_date(cell, day_first=order))}
            for order in (True, False)
        ]
        most = max(map(len, readings))
        readings = [each for each in readings if len(each) == most]
        return readings[:1] if re.match(r"\d+\.", self.values[0]) else readings


class Sheet:
    def __init__(self, source: Source, parts: Sequence[Table], *, is_cut: bool) -> None:
        """`parts` are one table, on the pages that it runs over."""
        self.source, self.place, self.is_typed = source, parts[0].place, parts[0].typed
        self.is_cut = is_cut
        self.name = (self.place and (self.place.sheet or self.place.attachment)) or source.title
        self._head = [name.strip() or f"#{number}" for number, name in enumerate(parts[0].head, 1)]
        rows = [row for part in parts for row in part.rows if any(row.cells) and row.cells != part.head]
        self._hold(rows)
        totals = set(self._total_rows())
        self.total_rows = len(totals)
        if totals:
            self._hold([row for at, row in enumerate(rows) if at not in totals])

    def _hold(self, rows: list[Row]) -> None:
        self.rows = rows
        self.columns = [
            Column(name, [row.cells[at].strip() if at < len(row.cells) else "" for row in rows], self)
            for at, name in enumerate(self._head)
        ]

    def _total_rows(self) -> Iterator[int]:
        """A label alone is not enough, since Total is also a petrol station."""
        texts = [column for column in self.columns if column.kind != "number"]
        sums = [_Sums(column) for column in self.columns if column.kind == "number"]
        labels = {
            cell for each in self.columns for cell in each.values if len(cell) < 60 and TOTAL.search(cell)
        }
        for at, row in enumerate(self.rows):
            words = [cell for column in texts if (cell := column.cells[at])]
            label = next((cell for cell in row.cells if cell.strip() in labels), "").strip()
            is_last, is_alone = at == len(self.rows) - 1, set(words) <= {label}
            if label:
                is_plain = bool(TOTAL.fullmatch(fold(label).rstrip(" :")) or (is_last and TOTAL.match(label)))
                is_total = (is_alone and (is_plain or len(texts) > 1)) or any(e.add_up_to(at) for e in sums)
            else:
                is_total = bool(texts) and not words and any(each.add_up_to(at) for each in sums)
            if is_total:
                for each in sums:
                    each.leave_out(at)
                yield at


class _Sums:
    """A column's running sums, by which a row is known to be the total of others."""

    def __init__(self, column: Column) -> None:
        self._column = column
        self._totals = [-1]  # the rows that were found to be totals

    def leave_out(self, row: int) -> None:
        self._totals.append(row)

    def add_up_to(self, row: int) -> bool:
        """Whether the cell is the sum of the rows since the last total, of all above, or of all below."""
        before, value = self._running[row], self._value(row)
        since_last = before - self._running[self._totals[-1] + 1]
        sums = [since_last, self._running[-1] - before - value]
        if value > since_last >= 0:
            sums.append(before - sum(map(self._value, self._totals[1:])))
        return value != 0 and value in sums and len(self._column.cells) > 2

    @cached_property
    def _running(self) -> list[Decimal]:
        sums = [Decimal(0)]
        for row in range(len(self._column.cells)):
            sums.append(sums[-1] + self._value(row))
        return sums

    def _value(self, row: int) -> Decimal:
        number = self._column.written_numbers.get(self._column.cells[row])
        return (number and (number.value(self._mark) or number.value(",") or number.value("."))) or Decimal(0)

    @cached_property
    def _mark(self) -> str:
        return max(decimal_marks(self._column.written_numbers.values()), default=".")


def has_table(sources: Sequence[IndexedSource]) -> bool:
    return any(_tables(each.document) for each in sources)


def sheets_of(read: IndexedSource) -> list[Sheet]:
    def identity(table: Table) -> object:
        """A PDF's table goes on over the next page, under the same head."""
        return table.head if table.place and table.place.page else id(table)

    groups = [list(parts) for _, parts in groupby(_tables(read.document), identity)]
    ends_early = read.document.cut and groups and groups[-1][-1] is read.document.blocks[-1]
    return [Sheet(read.source, parts, is_cut=bool(ends_early) and parts is groups[-1]) for parts in groups]


def _tables(document: Document) -> list[Table]:
    return [each for each in document.blocks if isinstance(each, Table) and each.head and each.rows]
