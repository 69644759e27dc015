"""The scheduled job: erase what has expired, and deal with the work that has lost its agent."""

import time
from contextlib import suppress

from fourgot.bus import BusError
from fourgot.messages.library import READ_BOOKMARKS, bookmarks_job
from fourgot.messages.research import DEEP_REPORT
from fourgot.research.runlog import RunLog
from fourgot.store.library import people_with_waiting_bookmarks
from fourgot.store.runs import Run
from fourgot.store.upkeep import compact, erase_expired
from fourgot_research.run.record import logging_store_errors
from fourgot_research.snapshot import Agent

GRACE_SECONDS = 10  # how long past its deadline a run may take to be recorded


async def tidy(agent: Agent) -> None:
    with logging_store_errors():
        try:
            await erase_expired(agent.database, agent.config.ai_research.keep_days)
        finally:  # also when the disk was too full to erase
            await compact(agent.database)
    with logging_store_errors(), suppress(BusError):
        for run in await agent.runs.unfinished():
            if _is_overdue(run) or not await RunLog(agent.bus, run.id).is_live():
                await _recover(agent, run)
        for person in await people_with_waiting_bookmarks(agent.database):  # a restart of Redis loses the job
            await agent.bus.enqueue(READ_BOOKMARKS, person, job_id=bookmarks_job(person))


def _is_overdue(run: Run) -> bool:
    return run.deadline + GRACE_SECONDS < time.time()


async def _recover(agent: Agent, run: Run) -> None:
    request = run.details.request
    if request.depth == "deep":
        # arq retries a job by itself, but not one that was lost when Redis restarted.
        await agent.bus.enqueue(DEEP_REPORT, request, job_id=run.id)
    else:
        await agent.runs.interrupt(run.id)
