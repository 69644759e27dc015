"""The columns that a question names, and the filters that it sets on a sheet's rows."""

import re
from collections.abc import Iterator

from fourgot.messages.notices import notice
from fourgot.text.terms import stop_words
from fourgot.text.words import fold
from fourgot_research.tables import vocabulary as known
from fourgot_research.tables.cells import months, read_number, read_period
from fourgot_research.tables.query import Comparison, Filter, listed
from fourgot_research.tables.sheets import Column, Sheet, Unclear
from fourgot_research.tables.words import QuestionWord, Words

MAX_DATE_WORDS = 3


class Mentions:
    """Each `find` places some words, and leaves the rest to the next."""

    def __init__(self, words: Words, sheet: Sheet) -> None:
        self._words, self._columns = words, sheet.columns
        self.named: dict[int, list[Column]] = {}  # by the position of the name's last word
        self.filters: list[Filter] = []
        self.doubts: list[Unclear] = []

    def find_columns(self) -> None:
        names = {each: self._words.stems(re.sub(r"\(.*\)|\[.*\]", "", each.name)) for each in self._columns}
        for start, end in self._words.free_spans():
            stems = [word.stem for word in self._words[start:end]]
            if found := [column for column, name in names.items() if name == stems]:
                self._words.place(start, end)
                self.named[end - 1] = found

    def find_parts_of_columns(self) -> None:
        """As "price" for "Unit price". A second word tells "net price" from "gross price"."""
        for at, word in enumerate(self._words):
            found = [each for each in self._columns if word.stem in self._words.stems(each.name)]
            if found and not (word.is_placed or word.folded in stop_words(self._words.language)):
                shared = [each for columns in self.named.values() for each in columns if each in found]
                for columns in self.named.values():
                    columns[:] = [each for each in columns if each in found] or columns
                word.is_placed, self.named[at] = True, shared or found

    def find_values(self) -> None:
        words = self._words
        cells: dict[Column, dict[tuple[str, ...], list[str]]] = {}
        for column in (each for each in self._columns if each.kind != "date"):
            for cell in _cells_like(column, words, r"^\W*"):
                cells.setdefault(column, {}).setdefault(tuple(words.stems(cell)), []).append(cell)
        for start, end in words.free_spans():
            stems, before = tuple(word.stem for word in words[start:end]), self.named.get(start - 1, [])
            found = [column for column in cells if stems in cells[column]]
            # "It", "a" and "7" are values only after their column's name, or written as the cell is.
            if all(
                words.is_idle(e) or e.folded in known.MEANINGFUL or e.text[-1].isdigit()
                for e in words[start:end]
            ):
                text = words.written(start, end)
                is_code = start > 0 and text[0].isupper()
                is_noun = text.lower().removesuffix("s") in known.FILLERS  # such as a kind "Expense"
                found = [e for e in found if e in before or is_noun or (is_code and text in cells[e][stems])]
            found = [each for each in found if each in before] or found
            if found and not any(e.fullmatch(words.folded(start, end)) for e in known.OPERATIONS.values()):
                self._add(found, "=", cells[found[0]][stems], start, end)

    def find_parts_of_values(self) -> None:
        """As "Acme" for "Acme Ltd"."""
        for at, word in enumerate(self._words):
            if word in self._words.unknown() and word.folded not in known.MEANINGFUL:
                found = {
                    column: cells
                    for column in self._columns
                    if column.kind == "text"
                    if (
                        cells := [e for e in _cells_like(column, [word]) if word.stem in self._words.stems(e)]
                    )
                }
                if found:
                    self._add(list(found), "=", next(iter(found.values())), at, at + 1, f"…{word.text}…")

    def find_comparisons(self) -> None:
        words = self._words
        for start, end in words.spans_of(known.RANGE_START):
            for middle, after in words.spans_of(known.RANGE_MIDDLE):
                low = words.written(end, middle)
                is_time = bool(read_period(low) and self.date_columns())
                if (is_time or read_number(low)) and self._compare("<=", middle, after, is_time=is_time):
                    self._add([self.filters[-1].column], ">=", [low], start, middle)
        for comparison, pattern in known.COMPARISONS.items():
            for start, end in words.spans_of(pattern):
                is_time = bool(known.OF_TIME.fullmatch(words.folded(start, end)))
                if not words[start].is_placed:
                    self._compare(comparison, start, end, is_time=is_time)

    def find_periods(self) -> None:
        words = self._words
        for start, end in words.free_spans():
            text = words.written(start, end)
            is_verb = text == "may" and words.folded(start - 1, start) not in known.BEFORE_MONTH
            is_whole = all(word.folded in months() or word.text[0].isdigit() for word in words[start:end])
            if is_whole and not is_verb and (period := read_period(text)):
                years = [each for each in self._columns if known.YEAR.search(fold(each.name))]
                columns = years if years and not period.month else self.date_columns()
                dates = (date for each in columns for date in each.date_readings[0].values())
                if columns and (columns is years or not period.year or any(date.year for date in dates)):
                    self._add(columns, "=", [text], start, end)
                    for word in words[max(0, start - 2) : start]:  # "the month of March"
                        word.is_placed |= any(each.match(word.folded) for each in (known.MONTH, known.YEAR))

    def find_states(self) -> None:
        """As "unpaid", where a column "Paid" has yes and no, or a column has "paid" among its values."""
        for at, word in enumerate(self._words):
            is_denial = word.folded.startswith("un") and not word.is_placed
            denied = self._words.stems(word.folded[2:]) if is_denial else []
            for column in self._columns:
                denies_column = bool(denied) and denied[0] in self._words.stems(column.name)
                if (denies_column or column in self.named.get(at, [])) and (noes := _noes(column)):
                    self.named.pop(at, None)
                    self._add([column], "=" if denies_column else "!=", noes, at, at + 1)
                elif denied and not word.is_placed:
                    cells = [cell for cell in column.values[:100] if self._words.stems(cell) == denied]
                    if cells:
                        self._add([column], "!=", cells, at, at + 1)

    def amount_columns(self) -> list[Column]:
        columns = [each for each in self._columns if each.kind == "number"]
        return [each for each in columns if not known.IDENTIFIER.search(fold(each.name))]

    def date_columns(self) -> list[Column]:
        columns = [each for each in self._columns if each.kind == "date"]
        asked = {word.stem for word in self._words} - {"date"}
        named = [each for each in columns if asked.intersection(self._words.stems(each.name))]
        return named or [each for each in columns if fold(each.name) in known.DATE_NAMES] or columns

    def _compare(self, comparison: Comparison, start: int, end: int, *, is_time: bool) -> bool:
        """With the date or the number that follows these words, if one does."""
        for stop in range(min(end + (MAX_DATE_WORDS if is_time else 1), len(self._words)), end, -1):
            value = self._words.written(end, stop)
            if read_period(value) if is_time else read_number(value):
                columns = self.date_columns() if is_time else self._compared_columns(start, stop)
                if columns:
                    self._add(columns, comparison, [value], start, stop)
                return bool(columns)
        return False

    def _compared_columns(self, start: int, end: int) -> list[Column]:
        """The one that is named beside the comparison, or else all that may be meant."""
        for at in (start - 1, end, start - 2, start - 3):
            if columns := [each for each in self.named.get(at, []) if each.kind == "number"]:
                if len(self.named) > 1 or known.OPERATIONS["count"].search(self._words.folded()):
                    del self.named[at]  # it is not what is added up
                return columns
        return self.amount_columns()

    def _add(
        self,
        columns: list[Column],
        comparison: Comparison,
        values: list[str],
        start: int,
        end: int,
        label: str = "",
    ) -> None:
        words, column = self._words, columns[0]
        if len(columns) > 1:
            names = listed(each.name for each in columns)
            self.doubts.append(
                Unclear(notice("table-which-filter", words=words.written(start, end), columns=names))
            )
        words.place(start, end)
        for word in reversed(words[max(0, start - 3) : start]):
            if word.folded in known.NEGATIONS and not word.is_placed:
                word.is_placed, comparison = True, known.OPPOSITES[comparison]
            if not (word.is_placed or words.is_idle(word)):
                break
        new = Filter(column, comparison, tuple(values), label)
        for at, other in enumerate(self.filters):
            if comparison == "=" and other.comparison in ("=", "!=") and _are_alternatives(new, other):
                label = f"{other.shown_values} / {new.shown_values}"
                self.filters[at] = other._replace(values=(*other.values, *values), label=label)
                words.place_all(known.OR)
                return
        self.filters.append(new)


def _are_alternatives(first: Filter, second: Filter) -> bool:
    """As "North and South" are, and "March" and "2024" are not."""
    periods = [read_period(each.values[0]) for each in (first, second)]
    return first.column is second.column and len({bool(each.month) for each in periods if each}) < 2


def _cells_like(column: Column, words: list[QuestionWord], before: str = r"\b") -> Iterator[str]:
    """A quick first choice, as stemming 100,000 cells takes seconds."""
    starts = (re.escape(word.folded if word.text[0].isdigit() else word.folded[:3]) for word in words)
    pattern = re.compile(f"{before}(?:{'|'.join(starts)})")
    return (cell for cell in column.values if pattern.search(fold(cell)))


def _noes(column: Column) -> list[str]:
    """The cells that say no, if the column says yes or no: in words, or by a date being there."""
    if column.kind == "date":
        return [""] if "" in column.cells and fold(column.name) not in known.DATE_NAMES else []
    if len(column.values) > 8 or not {*map(fold, column.values)} <= known.YES | known.NO:
        return []
    return [cell for cell in dict.fromkeys(column.cells) if not cell or fold(cell) in known.NO] or [""]
