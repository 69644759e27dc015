"""The life of a run: hold its lease, heed a stop, record how it ended and send its last event."""

import asyncio
import logging
import time
from contextlib import suppress

from msgspec import json
from prometheus_client import Counter, Gauge, Histogram

from fourgot import keys
from fourgot.answers import to_markdown
from fourgot.bus import BusError
from fourgot.messages.research import ResearchRequest
from fourgot.runlog import LEASE_SECONDS, RENEW_SECONDS, RunLog
from fourgot.store.runs import Run, RunOutcome
from fourgot_research.answering import answer
from fourgot_research.feed import Feed
from fourgot_research.library import Library
from fourgot_research.record import Record
from fourgot_research.state import Agent, Failure, Research

log = logging.getLogger(__name__)

RUNS = Counter("fourgot_research_runs", "Research runs that have ended", ["outcome"])
RUNNING = Gauge("fourgot_research_running", "Research runs in progress")
SECONDS = Histogram(
    "fourgot_research_run_seconds", "Length of a research run", buckets=(0.5, 1, 2, 5, 10, 20, 30, 60, 120)
)

ENDINGS: dict[RunOutcome, str] = {
    "stopped": "The research was stopped.",
    "interrupted": "The research was interrupted. Try again.",
    "failed": "The research failed because of a fault in 4got, which has been logged. Try again.",
    "no-sources": "No source could be read, so there is no answer. Try other words or another category.",
}


async def run_job(agent: Agent, request: ResearchRequest) -> None:
    run_log = RunLog(agent.bus, request.run)
    feed, now = Feed(run_log), time.time()
    deadline = now + agent.config.ai_research.max_runtime_seconds
    run = Run(request.run, request.owner, request.question, now, deadline, request.parent, request.thread)
    run.profile, run.details.request = request.profile, request
    research = Research(agent, request, feed, Library(agent.reader, feed), Record(agent.runs, run))
    stop = asyncio.Event()

    def hear_stop(message: bytes) -> None:
        if message == request.run.encode():
            stop.set()

    async with agent.bus.channels.listen(keys.STOP_RUN, hear_stop):
        if not await run_log.renew():
            return  # it ended while it was queued
        lease = asyncio.create_task(_hold_lease(run_log))
        stopping = asyncio.create_task(stop.wait())
        work = asyncio.create_task(_work(research))
        try:
            with RUNNING.track_inprogress():
                await asyncio.wait([work, stopping, lease], return_when=asyncio.FIRST_COMPLETED)
        finally:
            stopping.cancel()
            work.cancel()
            await asyncio.wait([work])
            if run.outcome == "running":
                run.outcome = "stopped" if stop.is_set() else "interrupted"
            try:
                await _conclude(research)
            finally:
                lease.cancel()


async def _work(research: Research) -> None:
    run = research.record.run
    try:
        research.agent.reader.warm()
        await research.record.open()
        run.outcome, run.details.answer = await answer(research)
    except Failure as failure:
        run.outcome, run.details.error = "failed", str(failure)
    except Exception as error:
        log.exception("a research run failed")
        run.outcome, run.details.cause = "failed", f"{type(error).__name__}; the log has its stack."


async def _hold_lease(run_log: RunLog) -> None:
    """Returns once the lease is lost: nobody can be listening any more."""
    renewed = time.monotonic()
    while time.monotonic() - renewed < LEASE_SECONDS:
        await asyncio.sleep(RENEW_SECONDS)
        with suppress(BusError):
            if not await run_log.renew():
                return
            renewed = time.monotonic()


async def _conclude(research: Research) -> None:
    run, feed = research.record.run, research.feed
    details = run.details
    if details.answer is None:
        reason = research.note if run.outcome == "no-sources" else ""
        details.error = details.error or f"{reason} {ENDINGS[run.outcome]}".strip()
    research.library.bequeath(run)
    await research.record.close()
    RUNS.labels(run.outcome).inc()
    SECONDS.observe(time.time() - run.started)
    log.info("a research run ended", extra={"outcome": run.outcome, "tokens": run.tokens})
    if details.answer is None:
        await feed.draft("")
        await feed.emit("error", details.error)
    else:
        await feed.emit("answer", json.encode(details.answer).decode())
        await feed.emit("done", to_markdown(details.answer))
