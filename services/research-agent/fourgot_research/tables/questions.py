"""A plain question as a query of a sheet. Every word must find its place, or there is no figure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fourgot.messages.notices import notice
from fourgot.text.terms import stem, stop_words
from fourgot.text.words import fold
from fourgot_research.language.detection import language_of
from fourgot_research.tables import vocabulary as known
from fourgot_research.tables.cells import LANGUAGES, months, read_number, read_period
from fourgot_research.tables.query import Comparison, Filter, Operation, Query, listed
from fourgot_research.tables.sheets import Column, Sheet, Unclear

MAX_WORDS = 40
MAX_VALUE_WORDS = 8
WORD = re.compile(r"\d+(?:[-/.,]\d+)*(?:st|nd|rd|th)?(?![^\W_])|[^\W_]+|[<>]=?")


@dataclass
class Word:
    text: str
    folded: str
    stem: str
    is_placed: bool = False


def asks_for_figure(question: str) -> bool:
    words = " ".join(WORD.findall(fold(question)))
    return len(words.split()) <= MAX_WORDS and any(each.search(words) for each in known.OPERATIONS.values())


class Reading:
    """What a question's words are in one sheet. Each step places some, and leaves the rest to the next."""

    def __init__(self, question: str, sheet: Sheet) -> None:
        language = language_of(question)
        self._language = language if language and language in LANGUAGES else "en"
        self._sheet = sheet
        self._words = [self._word(text) for text in WORD.findall(question.replace("n't", " not"))]
        self._common = stop_words("en") | stop_words(self._language) | known.FILLERS
        self._filters: list[Filter] = []
        self._named: dict[int, list[Column]] = {}  # by the position of the name's last word
        self._doubts: list[Unclear] = []

        asked = [name for name, words in known.OPERATIONS.items() if words.search(self._text())]
        self._place_columns(whole=True)
        self._place_values()
        self._place_comparisons()
        self.operations = [name for name, words in known.OPERATIONS.items() if self._place(words)]
        if not self.operations and "sum" in asked:  # the column is called "Total"
            self.operations = ["sum"]
        self._place_periods()
        self._place_columns(whole=False)
        self._place_states()
        self.score = sum(word.is_placed for word in self._words) + 2 * self._place_sheet_name()
        self._place_parts_of_values()

    @property
    def unknown(self) -> list[str]:
        words = [word for word in self._words if not word.is_placed]
        return [each.text for each in words if each.folded in known.NEGATIONS or not self._is_common(each)]

    @property
    def names_something(self) -> bool:
        return bool(self._named or self._filters)

    def query(self) -> Query:
        """Raises Unclear."""
        if self._doubts:
            raise self._doubts[0]
        named = [columns for _, columns in sorted(self._named.items())]
        numbers = [each for columns in named for each in columns if each.kind == "number"]
        amounts = [each for each in numbers if not known.IDENTIFIER.search(fold(each.name))]
        labels = [each for columns in named for each in columns if each not in amounts]
        group_by = self._group_by()
        operation: Operation = self.operations[0]
        if operation == "count" and not amounts:
            self._refuse_unknown(but_for=self._counted())
            filtered = [each.column for each in self._filters]
            repeating = [
                e for e in labels if e not in (group_by, *filtered) and _repeats(e) and len(labels) == 1
            ]
            column = repeating[0] if repeating else None
            return Query(self._sheet, "distinct" if column else "count", column, self._filters, group_by)
        self._refuse_unknown()
        candidates = list(dict.fromkeys(amounts or self._implied_columns()))
        if len(candidates) != 1:
            names = listed(each.name for each in candidates or self._sheet.columns)
            raise Unclear(notice("table-which-column", columns=names))
        self._refuse_direction(candidates[0], operation)
        if operation in ("min", "max") and not group_by:  # "Which region has the highest sales?"
            filtered = [each.column for each in self._filters]
            group_by = next((each for each in labels if each not in filtered and _repeats(each)), None)
        return Query(
            self._sheet, "sum" if operation == "count" else operation, candidates[0], self._filters, group_by
        )

    def _place_columns(self, *, whole: bool) -> None:
        """By the whole name, the longest first; later by any word of a name, as "price" for "Unit price"."""
        names = {
            column: self._stems(re.sub(r"\(.*\)|\[.*\]", "", column.name)) for column in self._sheet.columns
        }
        for start, end in self._free_spans():
            stems = [word.stem for word in self._words[start:end]]
            if whole:
                found = [column for column, name in names.items() if name == stems]
            else:
                is_apt = end - start == 1 and self._words[start].folded not in stop_words(self._language)
                found = [column for column in names if is_apt and stems[0] in self._stems(column.name)]
                named = [column for columns in self._named.values() for column in columns]
                for columns in self._named.values():  # a second word tells "net price" from "gross price"
                    columns[:] = [each for each in columns if each in found] or columns
                found = [each for each in found if each in named] or found
            if found:
                self._take(start, end)
                self._named[end - 1] = found

    def _place_values(self) -> None:
        cells = {
            column: self._cells_by_stems(column) for column in self._sheet.columns if column.kind != "date"
        }
        for start, end in self._free_spans():
            words = self._words[start:end]
            stems, before = tuple(word.stem for word in words), self._named.get(start - 1, [])
            found = [column for column in cells if stems in cells[column]]
            # "It", "a" and "7" are values only after their column's name, or written as the cell is.
            if all(word.folded in self._common or word.text[0].isdigit() for word in words):
                text = " ".join(word.text for word in words)
                is_code = start > 0 and text[0].isupper()
                found = [e for e in found if e in before or (is_code and text in cells[e][stems])]
            found = [each for each in found if each in before] or found
            if found and not any(
                each.fullmatch(self._text(start, end)) for each in known.OPERATIONS.values()
            ):
                self._filter(self._one_of(found, start, end), "=", cells[found[0]][stems], start, end)

    def _place_comparisons(self) -> None:
        for comparison, pattern in known.COMPARISONS.items():
            for start, end in list(self._spans_of(pattern)):
                for stop in range(min(end + 3, len(self._words)), end, -1):
                    value = " ".join(word.text for word in self._words[end:stop])
                    is_time = bool(known.OF_TIME.fullmatch(self._text(start, end)))
                    if (read_period(value) if is_time else stop == end + 1 and read_number(value)) and (
                        columns := self._date_columns() if is_time else self._compared_columns(start, stop)
                    ):
                        self._filter(self._one_of(columns, start, stop), comparison, [value], start, stop)
                        break

    def _place_periods(self) -> None:
        for start, end in self._free_spans():
            words = self._words[start:end]
            text = " ".join(word.text for word in words)
            is_verb = text.lower() == "may" and self._text(max(0, start - 1), start) not in known.BEFORE_MONTH
            is_whole = all(word.folded in months() or word.text[0].isdigit() for word in words)
            if is_whole and not is_verb and (period := read_period(text)):
                years = [each for each in self._sheet.columns if known.YEAR.search(fold(each.name))]
                columns = years if years and not period.month else self._date_columns()
                has_years = any(date.year for each in columns for date in each.date_readings[0].values())
                if columns and (has_years or not period.year or columns is years):
                    self._filter(self._one_of(columns, start, end), "=", [text], start, end)
                    for word in self._words[max(0, start - 2) : start]:  # "the month of March"
                        word.is_placed |= any(each.match(word.folded) for each in (known.MONTH, known.YEAR))

    def _place_states(self) -> None:
        """ "Paid" and "unpaid", where a column "Paid" has yes and no, or has "paid" and other values."""
        for at, word in enumerate(self._words):
            opposite = self._word(word.folded.removeprefix("un")).stem if not word.is_placed else None
            for column in self._sheet.columns:
                is_opposite = opposite != word.stem and opposite in self._stems(column.name)
                if (is_opposite or column in self._named.get(at, [])) and (noes := _noes(column)):
                    self._named.pop(at, None)
                    self._filter(column, "=" if is_opposite else "!=", noes, at, at + 1)
                elif opposite and opposite != word.stem and column.kind == "text" and not word.is_placed:
                    cells = [cell for cell in column.values[:100] if self._stems(cell) == [opposite]]
                    if cells:
                        self._filter(column, "!=", cells, at, at + 1)

    def _place_sheet_name(self) -> int:
        """How many words name this sheet rather than another. Those of the file's name are placed too."""
        place = self._sheet.place
        own, title = self._stems((place and place.sheet) or ""), self._stems(self._sheet.source.title)
        for word in self._words:
            word.is_placed |= word.stem in own or (word.stem in title and word.folded not in months())
        return sum(word.stem in own for word in self._words)

    def _place_parts_of_values(self) -> None:
        """ "Acme" for "Acme Ltd"."""
        for at, word in enumerate(self._words):
            if not (word.is_placed or self._is_common(word) or word.folded in known.NEGATIONS):
                texts = [column for column in self._sheet.columns if column.kind == "text"]
                found = {
                    column: cells
                    for column in texts
                    if (cells := [e for e in self._cells_like(column, [word]) if word.stem in self._stems(e)])
                }
                if found:
                    column = self._one_of(list(found), at, at + 1)
                    self._filter(column, "=", found[column], at, at + 1, label=f"…{word.text}…")
                    self.score += 1

    def _filter(
        self, column: Column, comparison: Comparison, values: list[str], start: int, end: int, label: str = ""
    ) -> None:
        self._take(start, end)
        for word in reversed(self._words[max(0, start - 3) : start]):
            if word.folded in known.NEGATIONS and not word.is_placed:
                word.is_placed, comparison = True, known.OPPOSITES[comparison]
            if not word.is_placed and not self._is_common(word):
                break
        for at, other in enumerate(self._filters):  # "North and South"
            if other.column is column and comparison == "=" and other.comparison in ("=", "!=") and not label:
                self._filters[at] = other._replace(values=(*other.values, *values))
                return
        self._filters.append(Filter(column, comparison, tuple(values), label))

    def _group_by(self) -> Column | None:
        for start, end in list(self._spans_of(known.BY)):
            after = [columns[0] for at, columns in sorted(self._named.items()) if end <= at <= end + 2]
            if known.MONTH.fullmatch(self._text(end, end + 1)) and (dates := self._date_columns()):
                after = after or [self._one_of(dates, end, end + 1)]
            if after and after[0].kind != "number" and all(e.column is not after[0] for e in self._filters):
                self._take(start, end + 1)
                return after[0]
        return None

    def _counted(self) -> str:
        """The word for the rows: "how many invoices"."""
        following = known.COUNTED.search(self._text())
        return following[1] if following else ""

    def _refuse_unknown(self, but_for: str = "") -> None:
        if unknown := [word for word in self.unknown if fold(word) != but_for or not self._filters]:
            names = listed(column.name for column in self._sheet.columns)
            raise Unclear(notice("table-unknown-words", words=" ".join(unknown), columns=names))

    def _refuse_direction(self, column: Column, operation: Operation) -> None:
        """Where most amounts are negative, "spent" and "the largest expense" do not mean all the rows."""
        words = {word.folded.removesuffix("s") for word in self._words if not word.is_placed}
        is_statement = 2 * sum(value < 0 for value in column.numbers.values()) > len(column.numbers)
        is_chosen = any(each.column.kind == "text" for each in self._filters) and operation == "sum"
        if words & known.DIRECTIONS and is_statement and not is_chosen:
            raise Unclear(notice("table-which-sign", column=column.name))

    def _implied_columns(self) -> list[Column]:
        columns = [each for each in self._sheet.columns if each.kind == "number"]
        return [each for each in columns if not known.IDENTIFIER.search(fold(each.name))]

    def _compared_columns(self, start: int, end: int) -> list[Column]:
        """The one that is named beside the comparison, or else all that may be meant."""
        for at in (start - 1, end, start - 2):
            if columns := [each for each in self._named.get(at, []) if each.kind == "number"]:
                if len(self._named) > 1 or known.OPERATIONS["count"].search(self._text()):
                    del self._named[at]  # it is not what is added up
                return columns
        return self._implied_columns()

    def _date_columns(self) -> list[Column]:
        columns = [each for each in self._sheet.columns if each.kind == "date"]
        asked = {word.stem for word in self._words}
        named = [each for each in columns if asked & ({*self._stems(each.name)} - {"date"})]
        return named or [each for each in columns if fold(each.name) in known.DATE_NAMES] or columns

    def _one_of(self, columns: list[Column], start: int, end: int) -> Column:
        if len(columns) > 1:
            words, names = " ".join(e.text for e in self._words[start:end]), listed(e.name for e in columns)
            self._doubts.append(Unclear(notice("table-which-filter", words=words, columns=names)))
        return columns[0]

    def _cells_by_stems(self, column: Column) -> dict[tuple[str, ...], list[str]]:
        found: dict[tuple[str, ...], list[str]] = {}
        for cell in self._cells_like(column, self._words, at_start=True):
            found.setdefault(tuple(self._stems(cell)), []).append(cell)
        return found

    def _cells_like(self, column: Column, words: list[Word], *, at_start: bool = False) -> Iterator[str]:
        """A quick first choice, as stemming 100,000 cells takes seconds."""
        starts = (re.escape(word.folded if word.text[0].isdigit() else word.folded[:3]) for word in words)
        pattern = re.compile(("^\\W*" if at_start else "\\b") + f"(?:{'|'.join(starts)})")
        return (cell for cell in column.values if pattern.search(fold(cell)))

    def _free_spans(self) -> Iterator[tuple[int, int]]:
        """The longest first. Each is yielded only if none of its words has been placed by then."""
        for length in range(MAX_VALUE_WORDS, 0, -1):
            for start in range(len(self._words) - length + 1):
                if not any(word.is_placed for word in self._words[start : start + length]):
                    yield start, start + length

    def _spans_of(self, pattern: re.Pattern[str]) -> Iterator[tuple[int, int]]:
        return (span for span in self._free_spans() if pattern.fullmatch(self._text(*span)))

    def _place(self, pattern: re.Pattern[str]) -> bool:
        spans = list(self._spans_of(pattern))
        for span in spans:
            self._take(*span)
        return bool(spans)

    def _take(self, start: int, end: int) -> None:
        for word in self._words[start:end]:
            word.is_placed = True

    def _text(self, start: int = 0, end: int | None = None) -> str:
        return " ".join(word.folded for word in self._words[start:end])

    def _is_common(self, word: Word) -> bool:
        is_common = word.folded in self._common or word.folded.removesuffix("s") in known.FILLERS
        return is_common and word.folded not in known.MEANINGFUL and not word.text[0].isdigit()

    def _word(self, text: str) -> Word:
        month = months().get(fold(text))  # so that "March" finds a column "Mar"
        return Word(text, fold(text), f"month {month}" if month else stem(text, self._language))

    def _stems(self, text: str) -> list[str]:
        return [self._word(word).stem for word in WORD.findall(text)]


def _repeats(column: Column) -> bool:
    return len(column.values) < sum(map(bool, column.cells))


def _noes(column: Column) -> list[str]:
    """The cells that say no, if the column says yes or no: in words, or by a date being there."""
    if column.kind == "date":
        return (
            [""] if "" in column.cells and not {*WORD.findall(fold(column.name))} & known.DATE_NAMES else []
        )
    if len(column.values) > 8 or not {*map(fold, column.values)} <= known.YES | known.NO:
        return []
    return [cell for cell in dict.fromkeys(column.cells) if not cell or fold(cell) in known.NO] or [""]
