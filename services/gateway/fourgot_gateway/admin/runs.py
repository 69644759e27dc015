"""Research runs, for the admin: a list of outcomes. What was asked shows only in a run that is opened."""

import logging
from typing import get_args

from aiohttp import web

from fourgot.messages.search import LIBRARY
from fourgot.store.runs import Run, RunOutcome
from fourgot.store.usage import Usage
from fourgot_gateway.admin.pages import PAGE_SIZE, admin_page
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.forms import page_number
from fourgot_gateway.i18n import _
from fourgot_gateway.refusals import Refusal

log = logging.getLogger(__name__)

STEPPED_DOWN = "stepped-down"
FILTERS = (*get_args(RunOutcome), STEPPED_DOWN)


async def list_runs(request: web.Request) -> web.Response:
    gateway, number, chosen = request.app[GATEWAY], page_number(request), request.query.get("outcome") or None
    if chosen and chosen not in FILTERS:
        raise Refusal(400, _("An outcome is one of %(names)s.", names=", ".join(FILTERS)))
    runs = await gateway.runs.recent(
        outcome=None if chosen == STEPPED_DOWN else chosen,
        stepped_down=chosen == STEPPED_DOWN or None,
        limit=PAGE_SIZE + 1,
        offset=(number - 1) * PAGE_SIZE,
    )
    return admin_page(
        request,
        "runs",
        runs=runs[:PAGE_SIZE],
        number=number,
        has_next=len(runs) > PAGE_SIZE,
        filters=FILTERS,
        chosen=chosen,
        spent=await Usage(gateway.database).tokens_today(),
    )


async def show_run(request: web.Request) -> web.Response:
    run = await request.app[GATEWAY].runs.get(request.match_info["run"])
    if run is None:
        raise Refusal(404, _("There is no such run. It may have expired, or its owner deleted it."))
    log.info("an admin opened a run", extra={"run": run.id})
    return admin_page(request, "run", run=run, hidden=_draws_on_library(run))


def _draws_on_library(run: Run) -> bool:
    """A follow-up draws on what its thread did, whatever it asks of the web."""
    return LIBRARY in run.details.request.search.categories or "library" in run.details.private_origins
