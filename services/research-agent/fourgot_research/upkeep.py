"""The scheduled job: expire old threads, and deal with the runs that have lost their agent."""

import time
from contextlib import suppress

from fourgot.bus import BusError
from fourgot.messages.research import DEEP_REPORT
from fourgot.research.runlog import RunLog
from fourgot.store.runs import Run
from fourgot_research.run.record import logging_store_errors
from fourgot_research.snapshot import Agent

GRACE_SECONDS = 10  # how long past its deadline a run may take to be recorded


async def tidy(agent: Agent) -> None:
    with logging_store_errors():
        await agent.threads.tidy(agent.config.ai_research.keep_days)
    with logging_store_errors(), suppress(BusError):
        for run in await agent.runs.unfinished():
            if _is_overdue(run) or not await RunLog(agent.bus, run.id).is_live():
                await _recover(agent, run)


def _is_overdue(run: Run) -> bool:
    return run.deadline + GRACE_SECONDS < time.time()


async def _recover(agent: Agent, run: Run) -> None:
    request = run.details.request
    if request and request.depth == "deep":
        # arq retries a job by itself, but not one that was lost when Redis restarted.
        await agent.bus.enqueue(DEEP_REPORT, request, job_id=run.id)
    else:
        await agent.runs.interrupt(run.id)
