"""A plain question as a query of a sheet. Every word must find its place, or there is no figure."""

from fourgot.messages.notices import notice
from fourgot.text.words import fold
from fourgot_research.tables import vocabulary as known
from fourgot_research.tables.cells import months
from fourgot_research.tables.filters import Mentions
from fourgot_research.tables.query import Operation, Query, listed
from fourgot_research.tables.sheets import Column, Sheet, Unclear
from fourgot_research.tables.words import Words


class Interpretation:
    """What a question means in one sheet. Its `score` tells which sheet it fits best."""

    def __init__(self, question: str, sheet: Sheet) -> None:
        self.sheet = sheet
        self._words = words = Words(question)
        self._mentions = mentions = Mentions(words, sheet)
        mentions.find_columns()
        mentions.find_values()
        mentions.find_comparisons()
        self.operations = [name for name, pattern in known.OPERATIONS.items() if words.place_all(pattern)]
        if not self.operations and known.OPERATIONS["sum"].search(words.folded()):
            self.operations = ["sum"]  # its word also names a column, such as "Total"
        mentions.find_periods()
        mentions.find_parts_of_columns()
        mentions.find_states()
        tab, title = words.stems((sheet.place and sheet.place.sheet) or ""), words.stems(sheet.source.title)
        for word in words:
            word.is_placed |= word.stem in tab
        mentions.find_parts_of_values()
        self._group_by = self._find_group()
        for word in words:
            word.is_placed |= word.stem in title and word.folded not in months()
        self.score = sum(word.is_placed + (word.stem in tab) for word in words)

    @property
    def fits_wholly(self) -> bool:
        return bool(self._mentions.named or self._mentions.filters) and not self.unknown_words

    @property
    def unknown_words(self) -> list[str]:
        return [word.text for word in self._words.unknown()]

    def follow_up(self, question: str) -> bool:
        """Take over its filters and its column, as in "And for April?". False if it asks something else."""
        later = Interpretation(question, self.sheet)
        ours, theirs = self._mentions, later._mentions
        changed = [each.column for each in theirs.filters]
        ours.filters = [each for each in ours.filters if each.column not in changed] + theirs.filters
        ours.doubts += theirs.doubts
        self._group_by = later._group_by or self._group_by
        if any(each in ours.amount_columns() for columns in theirs.named.values() for each in columns):
            ours.named = theirs.named
        return later.fits_wholly

    def query(self) -> Query:
        """Raises Unclear."""
        mentions, (operation, *inner) = self._mentions, self.operations
        self._refuse_doubts()
        named = list(dict.fromkeys(each for _, columns in sorted(mentions.named.items()) for each in columns))
        amounts = [each for each in named if each in mentions.amount_columns()]
        used = [*amounts, self._group_by, *(each.column for each in mentions.filters)]
        labels = [each for each in named if each not in used]
        repeating = next((each for each in labels if len(each.values) < sum(map(bool, each.cells))), None)
        query = Query(self.sheet, operation, None, mentions.filters, self._group_by)
        if operation in ("min", "max") and (group_by := self._group_by or repeating):
            query, text = query._replace(group_by=group_by), self._words.folded()
            if known.MOST_ROWS.search(text):
                inner = ["count"]
            if inner or known.MOST.search(text):  # "Which region sold most?"
                operation, query = [*inner, "sum"][0], query._replace(extreme=operation)
        if operation == "count" and not amounts:
            if repeating and not query.extreme:  # "How many customers?"
                return query._replace(operation="distinct", column=repeating)
            return query._replace(operation="count")
        operation = "sum" if operation == "count" else operation  # "How many units?"
        return query._replace(operation=operation, column=self._amount(amounts, labels, operation))

    def _find_group(self) -> Column | None:
        words, mentions = self._words, self._mentions
        filtered = [each.column for each in mentions.filters]
        for start, end in [*words.spans_of(known.BY), *words.spans_of(known.WHICH)]:
            after = [columns[0] for at, columns in sorted(mentions.named.items()) if end <= at <= end + 2]
            after *= not known.WHICH.fullmatch(words.folded(start, end))
            if known.MONTH.fullmatch(words.folded(end, end + 1)) and len(mentions.date_columns()) == 1:
                after, filtered = mentions.date_columns(), []
            if after and after[0] not in (*mentions.amount_columns(), *filtered):
                words.place(start, end + 1)
                return after[0]
        return None

    def _refuse_doubts(self) -> None:
        if self._mentions.doubts:
            raise self._mentions.doubts[0]
        counted = known.COUNTED.search(self._words.folded())  # any word for the rows: "how many tickets"
        spared = counted[1] if counted and self._mentions.filters else ""
        if unknown := [word for word in self.unknown_words if fold(word) != spared]:
            names = listed(column.name for column in self.sheet.columns)
            raise Unclear(notice("table-unknown-words", words=" ".join(unknown), columns=names))

    def _amount(self, named: list[Column], labels: list[Column], operation: Operation) -> Column:
        for column in labels if not named else ():  # perhaps meant, but not readable, as "5 ft 3" is
            has_digits = column.kind == "text" and all(cell[0].isdigit() for cell in column.values[:5])
            if has_digits and not known.IDENTIFIER.search(fold(column.name)):
                raise Unclear(notice("table-no-numbers", column=column.name))
        columns = named or self._mentions.amount_columns()
        if len(columns) != 1:
            names = listed(each.name for each in columns or self.sheet.columns)
            raise Unclear(notice("table-which-column", columns=names))
        # Where most amounts are negative, "spent" and "the largest expense" do not mean all the rows.
        (column,), filters = columns, self._mentions.filters
        words = {word.folded.removesuffix("s") for word in self._words if not word.is_placed}
        is_statement = 2 * sum(value < 0 for value in column.numbers.values()) > len(column.numbers)
        is_chosen = operation == "sum" and any(each.column.kind != "date" for each in filters)
        if words & known.DIRECTIONS and is_statement and not is_chosen:
            raise Unclear(notice("table-which-sign", column=column.name))
        return column
