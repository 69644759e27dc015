"""The agent's friction reports: finding them and exporting them."""

import csv
import io
from collections.abc import Mapping
from datetime import UTC, date, datetime, time

from aiohttp import web

from fourgot.store.runs import Run, Runs
from fourgot_gateway.admin.pages import PAGE_SIZE, admin_page
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.downloads import csv_cell, download
from fourgot_gateway.forms import page_number
from fourgot_gateway.i18n import _
from fourgot_gateway.refusals import Refusal

DAY = 86400
RUNS_EXPORTED = 10_000
MAX_TEXT_LENGTH = 200

Report = tuple[Run, str]


async def list_reports(request: web.Request) -> web.Response:
    number = page_number(request)
    start, end = (number - 1) * PAGE_SIZE, number * PAGE_SIZE
    reports = await _find_reports(request.app[GATEWAY].runs, request.query, end + 1)
    return admin_page(
        request, "friction", reports=reports[start:end], number=number, has_next=len(reports) > end
    )


async def export_reports(request: web.Request) -> web.Response:
    reports = await _find_reports(request.app[GATEWAY].runs, request.query, RUNS_EXPORTED)
    return download("friction.csv", "text/csv; charset=utf-8", _as_csv(reports))


async def _find_reports(runs: Runs, query: Mapping[str, str], max_runs: int) -> list[Report]:
    """Reports that hold `text`, from the days `from` to `to`, both included."""
    text = " ".join(query.get("text", "").split())
    if len(text) > MAX_TEXT_LENGTH:
        raise Refusal(400, _("Search for at most %(limit)s characters.", limit=MAX_TEXT_LENGTH))
    since, until = _midnight(query.get("from") or "1970-01-01"), _midnight(query.get("to") or "9999-01-01")
    found = await runs.with_friction(text, since, until + DAY, max_runs)
    return [(run, report) for run in found for report in run.friction if text.casefold() in report.casefold()]


def _as_csv(reports: list[Report]) -> bytes:
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(["time", "run", "report"])
    for run, report in reports:
        when = datetime.fromtimestamp(run.started, UTC).isoformat(timespec="seconds")
        writer.writerow([when, csv_cell(run.id), csv_cell(report)])
    return output.getvalue().encode("utf-8-sig")  # without the mark, Excel guesses another encoding


def _midnight(day: str) -> float:
    try:
        return datetime.combine(date.fromisoformat(day), time(), UTC).timestamp()
    except ValueError:
        raise Refusal(400, _("Write a date as 2026-12-31.")) from None
