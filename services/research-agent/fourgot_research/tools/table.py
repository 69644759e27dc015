import asyncio
import re
from typing import cast

from fourgot.text.words import fold
from fourgot_research.retrieval.links import row_ranges
from fourgot_research.tables.answers import MAX_SHOWN_ROWS, describe
from fourgot_research.tables.query import Comparison, Filter, Operation, Query, compute, compute_groups
from fourgot_research.tables.sheets import Column, Sheet, Unclear, sheets_of
from fourgot_research.tool import ToolError, tool
from fourgot_research.toolbox.context import ToolContext

MAX_FILTERS = 20
CONDITION = re.compile(r"(.+?)\s*(==?|!=|>=|<=|>|<|\bcontains\b)\s*(.*)")
QUOTES = "\"'` "


@tool()
async def table(
    context: ToolContext,
    operation: Operation,
    column: str = "",
    where: tuple[str, ...] = (),
    group_by: str = "",
    sheet: str = "",
) -> str:
    """Compute over every row of a table in the sources. You see only some rows, so never add up, count or
    compare them yourself. `where` holds conditions such as "Status = unpaid", "Date = March 2024",
    "Amount > 100" or "Name contains Ltd". `sheet` is needed only if several tables fit. In the answer, name
    the column, the filter and the number of rows."""
    conditions = [CONDITION.fullmatch(each) for each in where[:MAX_FILTERS]]
    if not all(conditions) or len(where) > MAX_FILTERS:
        raise ToolError(f'`where` takes up to {MAX_FILTERS} conditions, each like "Status = unpaid"')
    if operation != "count" and not column:
        raise ToolError(f"{operation} needs a column")

    def run() -> tuple[str, str, str]:
        names = [name for name in (column, group_by, *(each[1] for each in conditions if each)) if name]
        chosen = _sheet([each for read in context.sources.all for each in sheets_of(read)], sheet, names)
        filters = _filters(chosen, [each for each in conditions if each])
        return _result(Query(chosen, operation, _column(chosen, column), filters, _column(chosen, group_by)))

    try:
        title, text, explanation = await asyncio.to_thread(run)
    except Unclear as unclear:
        raise ToolError(f"{unclear}. Correct the call, or else say this and give no figure") from None
    added = await context.sources.add_text("tool-result", title, text)
    return f"[{added.source.number}] {title}\n{text}\n{explanation}"


def _sheet(sheets: list[Sheet], name: str, columns: list[str]) -> Sheet:
    def label(number: int) -> str:
        return f"{sheets[number - 1].name} #{number}"

    fitting = [
        number
        for number, sheet in enumerate(sheets, 1)
        if all(_column(sheet, each) for each in columns)
        if not name or fold(name) in map(fold, (sheet.name, sheet.source.title, label(number)))
    ]
    if len(fitting) == 1:
        return sheets[fitting[0] - 1]
    tables = "; ".join(
        f'"{label(number)}": {", ".join(each.name for each in sheets[number - 1].columns)}'
        for number in (fitting or range(1, len(sheets) + 1))[:MAX_SHOWN_ROWS]
    )
    raise ToolError(
        f"{'several tables fit' if fitting else 'no table fits'}. By `sheet`, they have: {tables}"
    )


def _column(sheet: Sheet, name: str) -> Column | None:
    return next((each for each in sheet.columns if fold(each.name) == fold(name.strip(QUOTES))), None)


def _filters(sheet: Sheet, conditions: list[re.Match[str]]) -> list[Filter]:
    """Two values that one column must equal are alternatives."""
    values: dict[tuple[Column, str, int], list[str]] = {}
    for at, (name, sign, value) in enumerate(each.groups() for each in conditions):
        column, sign = _column(sheet, name), sign.replace("==", "=")
        assert column
        values.setdefault((column, sign, at * (sign != "=")), []).append(value.strip(QUOTES))
    return [Filter(column, cast(Comparison, sign), tuple(each)) for (column, sign, _), each in values.items()]


def _result(query: Query) -> tuple[str, str, str]:
    """A title that names what was computed, the figures, and what else the model should know."""
    sheet, result = query.sheet, compute(query)
    title = f"{query.operation.capitalize()} of {query.column.name if query.column else 'rows'}"
    title += f" where {'; '.join(map(str, query.filters))}" * bool(query.filters)
    title += f", from {len(result.rows)} rows of {sheet.name}"
    if ranges := row_ranges(sheet.rows[at].number for at in result.holders or result.rows):
        title += f" ({ranges})"
    rows = [", ".join(sheet.rows[at].cells) for at in result.holders]
    if query.group_by:
        rows += [f"{query.group_by.name} {name}: {each.text}" for name, each in compute_groups(query)]
    notes = [str(each) for each in describe(query, result)][2:]
    if len(rows) > MAX_SHOWN_ROWS:
        notes.append(f"{len(rows) - MAX_SHOWN_ROWS} more lines are not shown")
    if not result.rows:  # the model may have guessed at a value
        notes += [f"{each.column.name} has: {', '.join(each.column.values[:20])}" for each in query.filters]
    return title, "\n".join([result.text, *rows[:MAX_SHOWN_ROWS]]), "\n".join(notes)
