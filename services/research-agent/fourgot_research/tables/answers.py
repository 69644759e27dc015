"""The answer to a plain question about a table, with no language model."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from fourgot.documents import Table
from fourgot.documents.writing import plain_text
from fourgot.messages.answers import Answer, Citation, Claim
from fourgot.messages.notices import Notice, notice
from fourgot.research.markdown import escape
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.links import row_ranges
from fourgot_research.retrieval.question import URL
from fourgot_research.tables.query import Filter, Query, Result, compute, compute_groups, listed
from fourgot_research.tables.questions import Interpretation
from fourgot_research.tables.sheets import Sheet, Unclear, sheets_of
from fourgot_research.tables.words import WORD, asks_for_figure

MAX_SHOWN_ROWS = 20
FOLLOW_UP = re.compile(r"(?i)\W*(?:and|what about|how about|only|just|und|nur|et|y)\b.{1,100}$")


def answer_from_tables(
    question: str, sources: Sequence[IndexedSource], earlier: Sequence[str] = ()
) -> Answer | None:
    """None unless it asks for a figure from a table that the visitor gave, or from a spreadsheet."""
    asked = [URL.sub("", each) for each in (*earlier, question)]
    follow_ups: list[str] = []
    while len(asked) > 1 and FOLLOW_UP.match(asked[-1]) and not asks_for_figure(asked[-1]):
        follow_ups.insert(0, asked.pop())
    question = asked[-1]
    if not asks_for_figure(question):
        return None
    sheets = [sheet for each in sources for sheet in sheets_of(each) if sheet.rows]
    # Beside a table in a report there is prose, which may answer what the table does not.
    readings = [
        reading
        for sheet in sheets
        if any(kinds := (sheet.source.kind == "upload", _is_spreadsheet(sheet)))
        if (reading := Interpretation(question, sheet)).operations and (all(kinds) or reading.fits_wholly)
        if all(map(reading.follow_up, follow_ups))
    ]
    if not readings:
        return None
    best = [each for each in readings if each.score == max(other.score for other in readings)]
    answer = Answer("", sources=[each.source for each in sources])
    try:
        _write(answer, _only_query(best))
    except Unclear as unclear:
        is_for_prose = any(_prose_has(each.unknown_words, sources) for each in best)
        if is_for_prose or not any(_is_spreadsheet(each.sheet) for each in best):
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


def _is_spreadsheet(sheet: Sheet) -> bool:
    return sheet.rows[0].number is not None


def _prose_has(words: list[str], sources: Sequence[IndexedSource]) -> bool:
    """Whether words that the sheet lacks are in a text that came with it, such as a mail or a lease."""
    missing = {word.lower() for word in words}
    for read in sources if words else ():
        for _, group in groupby(read.document.blocks, lambda block: block.place and block.place.attachment):
            blocks = list(group)
            if not any(isinstance(each, Table) and each.rows and each.rows[0].number for each in blocks):
                missing -= {word for each in blocks for word in WORD.findall(plain_text(each).lower())}
    return bool(words) and not missing


def _only_query(readings: list[Interpretation]) -> Query:
    queries, doubts = [], []
    for reading in readings:
        try:
            queries.append(reading.query())
        except Unclear as unclear:
            doubts.append(unclear)
    if not queries:
        raise doubts[0]
    if len(readings) > 1 and (len(queries) > 1 or any(e.reason.code == "table-which-column" for e in doubts)):
        raise Unclear(notice("table-which-sheet", sheets=listed(each.sheet.name for each in readings)))
    return queries[0]


def _write(answer: Answer, query: Query) -> None:
    sheet, result, group_by = query.sheet, compute(query), query.group_by
    sentences, groups = list(describe(query, result)), []
    if group_by:
        # "Which region has the highest sales?" may mean one row, or all of a region's.
        groups = compute_groups(query._replace(operation="sum") if result.holders else query)
        groups = groups[:: -1 if "min" in (query.operation, query.extreme) else 1]
    if group_by and groups and query.extreme:
        result = groups[0][1]
        name = " / ".join(name for name, each in groups if each.value == result.value)
        group = Filter(group_by, "=", (groups[0][0],))
        lead = notice("table-first-group", column=group_by.name, name=name)
        sentences = [lead, *describe(query._replace(filters=[*query.filters, group]), result)]
    for at, sentence in enumerate(sentences):
        answer.text += " " * (at > 0)
        answer.append_notice(sentence)
    answer.claims.append(Claim(0, len(answer.text), [_citation(sheet, result)], verdict="supported"))
    if result.holders:
        head = [column.name for column in sheet.columns]
        _append_table(answer, head, [sheet.rows[at].cells for at in result.holders])
    if group_by:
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
    ranges = row_ranges(sheet.rows[at].number for at in rows)
    citation = Citation(sheet.source.number, passage, sheet.source.url, rows=ranges or None)
    if place := sheet.place:
        citation.page, citation.slide, citation.sheet = place.page, place.slide, place.sheet
        citation.attachment = place.attachment
    return citation
