"""The answer to a plain question about a table, with no language model."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from fourgot.messages.answers import Answer, Citation, Claim
from fourgot.messages.notices import Notice, notice
from fourgot.research.markdown import escape
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.tables.query import Query, Result, compute, compute_groups, listed
from fourgot_research.tables.questions import Reading, asks_for_figure
from fourgot_research.tables.sheets import Sheet, Unclear, sheets_of

MAX_SHOWN_ROWS = 20
MAX_CITED_RANGES = 40


def answer_from_tables(question: str, sources: Sequence[IndexedSource]) -> Answer | None:
    """None unless it asks for a figure from a table that the visitor gave, or from a spreadsheet."""
    if not asks_for_figure(question):
        return None
    sheets = [sheet for each in sources for sheet in sheets_of(each) if sheet.rows]
    readings = [
        (Reading(question, sheet), sheet)
        for sheet in sheets
        if sheet.source.kind == "upload" or _is_spreadsheet(sheet)
    ]
    # Beside a table in a report there is prose, which may answer what the table does not.
    readings = [
        (reading, sheet)
        for reading, sheet in readings
        if reading.operations
        and ((_is_spreadsheet(sheet) and sheet.source.kind == "upload") or _fits_wholly(reading))
    ]
    if not readings:
        return None
    most = max(reading.score for reading, _ in readings)
    best = [(reading, sheet) for reading, sheet in readings if reading.score == most]
    answer = Answer("", sources=[each.source for each in sources])
    try:
        _write(answer, _only_query(best))
    except Unclear as unclear:
        if not any(_is_spreadsheet(sheet) for _, sheet in best):
            return None
        answer = Answer("", sources=answer.sources, found=False, sure=False, notices=[unclear.reason])
    return answer


def describe(query: Query, result: Result) -> Iterator[Notice]:
    """The figure, and then how it came about."""
    column = query.column.name if query.column else ""
    yield {
        "sum": notice("table-sum", column=column, value=result.text),
        "mean": notice("table-mean", column=column, value=result.text),
        "min": notice("table-min", column=column, value=result.text),
        "max": notice("table-max", column=column, value=result.text),
        "distinct": notice("table-distinct", column=column, value=result.text),
        "count": notice("table-count", value=result.text),
    }[query.operation]
    sheet, count = query.sheet, len(result.rows)
    if query.filters:
        filters = "; ".join(map(str, query.filters))
        yield notice("table-some-rows", count=count, all=len(sheet.rows), sheet=sheet.name, filter=filters)
    else:
        yield notice("table-all-rows", count=count, sheet=sheet.name)
    if sheet.total_rows:
        yield notice("table-totals-left-out", count=sheet.total_rows)
    if result.skipped:
        yield notice("table-cells-left-out", count=result.skipped, column=column)


def row_ranges(sheet: Sheet, positions: list[int]) -> str:
    """As in "2-9, 14", by the numbers that a spreadsheet shows."""
    numbers = [number for at in positions if (number := sheet.rows[at].number)]
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0])]
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return ", ".join(ranges[:MAX_CITED_RANGES] + ["…"] * (len(ranges) > MAX_CITED_RANGES))


def _is_spreadsheet(sheet: Sheet) -> bool:
    return sheet.rows[0].number is not None


def _fits_wholly(reading: Reading) -> bool:
    return reading.names_something and not reading.unknown


def _only_query(readings: list[tuple[Reading, Sheet]]) -> Query:
    queries, doubts = [], []
    for reading, _ in readings:
        try:
            queries.append(reading.query())
        except Unclear as unclear:
            doubts.append(unclear)
    if not queries:
        raise doubts[0]
    if len(readings) > 1 and (len(queries) > 1 or any(e.reason.code == "table-which-column" for e in doubts)):
        raise Unclear(notice("table-which-sheet", sheets=listed(sheet.name for _, sheet in readings)))
    return queries[0]


def _write(answer: Answer, query: Query) -> None:
    sheet, result = query.sheet, compute(query)
    for at, sentence in enumerate(describe(query, result)):
        answer.text += " " * (at > 0)
        answer.append_notice(sentence)
    answer.claims.append(Claim(0, len(answer.text), [_citation(sheet, result)], verdict="supported"))
    if result.holders:
        head = [column.name for column in sheet.columns]
        _append_table(answer, head, [sheet.rows[at].cells for at in result.holders])
    if group_by := query.group_by:
        # "Which region has the highest sales?" may mean one row, or all of a region's.
        by_group = query._replace(operation="sum") if result.holders else query
        groups = compute_groups(by_group)[:: -1 if query.operation == "min" else 1]
        if result.holders:
            answer.text += "\n\n"
            answer.append_notice(notice("table-sums-by", column=group_by.name))
        head = [group_by.name, query.column.name if query.column else "#"]
        _append_table(answer, head, [(name, each.text) for name, each in groups])


def _append_table(answer: Answer, head: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = [map(escape, head), ["---"] * len(head), *(map(escape, row) for row in rows[:MAX_SHOWN_ROWS])]
    answer.text += "\n\n" + "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    if len(rows) > MAX_SHOWN_ROWS:
        answer.text += "\n\n"
        answer.append_notice(notice("table-more-rows", count=len(rows) - MAX_SHOWN_ROWS))


def _citation(sheet: Sheet, result: Result) -> Citation:
    rows = result.holders or result.rows
    lines = [
        [column.name for column in sheet.columns],
        *(sheet.rows[at].cells for at in rows[:MAX_SHOWN_ROWS]),
    ]
    passage = "\n".join(" | ".join(cells) for cells in lines) + "\n…" * (len(rows) > MAX_SHOWN_ROWS)
    citation = Citation(sheet.source.number, passage, sheet.source.url, rows=row_ranges(sheet, rows) or None)
    if place := sheet.place:
        citation.page, citation.slide, citation.sheet = place.page, place.slide, place.sheet
    return citation
