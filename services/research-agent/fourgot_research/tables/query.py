"""One computation over the rows of a sheet that pass some filters."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal, localcontext
from typing import Any, Literal, NamedTuple

from fourgot.messages.notices import notice
from fourgot.text.words import fold
from fourgot_research.tables.cells import MAGNITUDES, read_number, read_period
from fourgot_research.tables.sheets import Column, Sheet, Unclear

Operation = Literal["sum", "mean", "count", "distinct", "min", "max"]
Comparison = Literal["=", "!=", ">", ">=", "<", "<=", "contains"]

COMPARE: dict[Comparison, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "contains": operator.contains,
}
UNIT_COLUMNS = ("currency", "ccy", "unit", "wahrung", "einheit", "devise", "unite", "moneda", "unidad")
# A bare 5 among 3 kg and 4 kg is 5 kg. Beside these, it is something else.
NEVER_LEFT_OUT = {*MAGNITUDES, "cr", "dr"}
MEAN_PLACES = 2  # at least
DIGITS = 300  # enough to add any numbers that cells can hold without rounding
MAX_LISTED = 12


class Filter(NamedTuple):
    column: Column
    comparison: Comparison
    values: tuple[str, ...]  # a row passes with any of them; for "!=", with none
    label: str = ""  # shown in place of many values

    @property
    def shown_values(self) -> str:
        return self.label or " / ".join(value or '""' for value in self.values)

    def __str__(self) -> str:
        sign = {"!=": "≠", ">=": "≥", "<=": "≤", "contains": "~"}.get(self.comparison, self.comparison)
        return f"{self.column.name} {sign} {self.shown_values}"


class Query(NamedTuple):
    sheet: Sheet
    operation: Operation
    column: Column | None  # a count needs none
    filters: Sequence[Filter] = ()
    group_by: Column | None = None
    extreme: Operation | None = None  # the group is wanted whose result is the "min" or the "max"


class Result(NamedTuple):
    value: Decimal
    text: str  # the value, with its unit, written as the column writes numbers
    rows: list[int]  # the positions of those that it is computed from
    holders: list[int]  # of those that hold the least or the greatest value
    skipped: int = 0  # rows whose cell has something that is no number


def compute(query: Query) -> Result:
    with localcontext(prec=DIGITS):
        return _aggregate(query, _passing(query))


def compute_groups(query: Query) -> list[tuple[str, Result]]:
    """A result for each value of the `group_by` column, or for each month of it. The greatest first."""
    column = query.group_by
    assert column
    names = {cell: cell for cell in column.values}
    if column.kind == "date":
        readings = [
            {cell: f"{date.year or ''}-{date.month:02}".lstrip("-") for cell, date in dates.items()}
            for dates in column.date_readings
        ]
        names |= _agreed(column, readings)
    groups: defaultdict[str, list[int]] = defaultdict(list)
    for row in _with_numbers(query, _passing(query)):
        groups[fold(names.get(column.cells[row], ""))].append(row)
    with localcontext(prec=DIGITS):
        results = [(names.get(column.cells[e[0]], ""), _aggregate(query, e)) for e in groups.values()]
    return sorted(results, key=lambda group: -group[1].value)


def listed(names: Iterable[str]) -> str:
    *first, last = list(names)[: MAX_LISTED + 1] or [""]
    return ", ".join([*first, last if len(first) < MAX_LISTED else "…"])


def _passing(query: Query) -> list[int]:
    if query.sheet.is_cut:
        raise Unclear(notice("table-is-cut", sheet=query.sheet.name))
    rows = list(range(len(query.sheet.rows)))
    for each in query.filters:
        passing = _passing_cells(each)
        rows = [row for row in rows if each.column.cells[row] in passing]
    return rows


def _passing_cells(wanted: Filter) -> set[str]:
    column = wanted.column
    if wanted.comparison == "!=":
        return {"", *column.values} - _passing_cells(wanted._replace(comparison="="))
    return {cell for value in wanted.values for cell in _compared(column, wanted.comparison, value)}


def _compared(column: Column, comparison: Comparison, value: str) -> Iterable[str]:
    compare = COMPARE[comparison]
    if value and comparison != "contains" and column.kind == "date" and (period := read_period(value)):
        wanted = period.known_in(period)
        readings = [
            {cell: cell for cell, date in dates.items() if compare(date.known_in(period), wanted)}
            for dates in column.date_readings
        ]
        return _agreed(column, readings)
    if comparison != "contains" and column.kind == "number" and (number := read_number(value)):
        limits = [number.value(mark) for mark in (column.decimal_mark, ".", ",")]
        if (limit := next((each for each in limits if each is not None), None)) is not None:
            return [cell for cell, each in column.numbers.items() if compare(each, limit)]
    if comparison not in ("=", "contains"):
        raise Unclear(notice("table-cannot-compare", column=column.name, value=value))
    return [cell for cell in ("", *column.values) if compare(fold(cell), fold(value))]


def _agreed(column: Column, readings: list[dict[str, str]]) -> dict[str, str]:
    if readings[0] != readings[-1]:
        example = next(cell for cell in column.values if readings[0].get(cell) != readings[-1].get(cell))
        raise Unclear(notice("table-date-format", column=column.name, example=example))
    return readings[0]


def _with_numbers(query: Query, rows: list[int]) -> list[int]:
    column = query.column
    if not column or query.operation in ("count", "distinct"):
        return rows
    numbers = column.numbers if column.kind == "number" else {}
    if not (kept := [row for row in rows if column.cells[row] in numbers]):
        if not rows:
            raise Unclear(notice("table-no-rows", filter="; ".join(map(str, query.filters))))
        raise Unclear(notice("table-no-numbers", column=column.name))
    return kept


def _aggregate(query: Query, passing: list[int]) -> Result:
    column, operation = query.column, query.operation
    if not column or operation == "count":
        return Result(Decimal(len(passing)), str(len(passing)), passing, [])
    if operation == "distinct":
        count = len({fold(column.cells[row]) for row in passing} - {""})
        return Result(Decimal(count), str(count), passing, [])

    rows = _with_numbers(query, passing)
    values = [column.numbers[column.cells[row]] for row in rows]
    holders = []
    if operation in ("min", "max"):
        value = min(values) if operation == "min" else max(values)
        holders = [row for row, each in zip(rows, values, strict=True) if each == value]
    else:
        value = sum(values, Decimal(0))
    if operation == "mean":
        places = max(0, -int(value.as_tuple().exponent))
        exact = value / len(values)
        short = round(exact, places)
        value = short if short == exact else round(exact, max(places, MEAN_PLACES))
    skipped = sum(any(map(str.isalnum, column.cells[row])) for row in passing) - len(rows)
    return Result(value, _written(value, column, _unit(query.sheet, column, rows)), rows, holders, skipped)


def _unit(sheet: Sheet, column: Column, rows: list[int]) -> str:
    """Euros and dollars cannot be added, nor can grams and kilograms."""
    units = {column.written_numbers[column.cells[row]].unit for row in rows}
    if units == {""}:
        beside = [each for each in sheet.columns if fold(each.name) in UNIT_COLUMNS]
        # A "unit" is that of the quantity before it, and a currency that of the amounts.
        near = [each for each in beside if abs(sheet.columns.index(each) - sheet.columns.index(column)) == 1]
        currencies = [each for each in beside if not fold(each.name).startswith(("unit", "unid", "einh"))]
        for each in currencies or [e for e in near if sheet.columns.index(e) > sheet.columns.index(column)]:
            if len(named := {each.cells[row] for row in rows} - {""}) > 1:
                units = named
    kinds = {fold(unit).rstrip("s") for unit in units}
    if len(kinds if kinds & NEVER_LEFT_OUT else kinds - {""}) > 1:
        names = listed(sorted(unit or "1" for unit in units if unit or kinds & NEVER_LEFT_OUT))
        raise Unclear(notice("table-mixed-units", column=column.name, units=names))
    return max(units)


def _written(value: Decimal, column: Column, unit: str) -> str:
    digits = f"{abs(value):,f}"
    if column.decimal_mark == ",":
        digits = digits.translate(str.maketrans(",.", ".,"))
    sign = "-" * (value < 0)
    if unit.endswith(tuple("$€£¥₹")) and column.decimal_mark == ".":
        return sign + unit + digits
    return f"{sign}{digits}{' ' * (unit not in ('', '%'))}{unit}"
