"""Around a run's steps: hold its lease, heed a stop, record how it ended and send its last event."""

import asyncio
import logging
import time
from contextlib import suppress

from arq import Retry
from msgspec import json
from prometheus_client import Counter, Gauge, Histogram

from fourgot import keys
from fourgot.bus import BusError
from fourgot.messages.notices import notice, verbatim
from fourgot.messages.research import DEEP_REPORT, ResearchRequest
from fourgot.research.runlog import LEASE_SECONDS, RENEW_SECONDS, RunLog
from fourgot.store import StoreError
from fourgot.store.runs import Details, Run, RunOutcome
from fourgot_research.pipeline import find_answer
from fourgot_research.run.deadline import Deadline
from fourgot_research.run.record import Record
from fourgot_research.run.state import Research, RunFailure
from fourgot_research.snapshot import Agent

log = logging.getLogger(__name__)

RUNS = Counter("fourgot_research_runs", "Research runs that have ended", ["outcome"])
RUNNING = Gauge("fourgot_research_running", "Research runs in progress")
SECONDS = Histogram(
    "fourgot_research_run_seconds", "Length of a research run", buckets=(0.5, 1, 2, 5, 10, 20, 30, 60, 120)
)

MAX_TRIES = 6  # of a deep report, in case it is the report that brings its agent down
SAVING_SECONDS = 3  # that the last event waits for the record

ENDINGS: dict[RunOutcome, str] = {
    "stopped": "The research was stopped.",
    "interrupted": "The research was interrupted. Try again.",
    "failed": "The research failed because of a fault in 4got, which has been logged. Try again.",
    "no-sources": "No source could be read, so there is no answer. Try other words or another category.",
}


async def start(agent: Agent, request: ResearchRequest) -> None:
    """Make a normal run now. Pass a deep one to the queue whose jobs survive their process."""
    if not await RunLog(agent.bus, request.run).renew():
        return  # it ended while it was queued
    if request.depth == "deep":
        await agent.bus.enqueue(DEEP_REPORT, request, job_id=request.run)
        return
    research = _prepare(agent, request)
    try:
        await _supervise(research)
    finally:
        await _conclude(research)


async def continue_report(agent: Agent, request: ResearchRequest) -> None:
    """Begin a deep report, or go on from its last checkpoint. If cancelled, arq runs it again."""
    try:
        research = await _claim_report(agent, request)
    except (StoreError, BusError):
        raise Retry(defer=LEASE_SECONDS) from None
    if research is None:
        return
    if research.record.run.details.tries <= MAX_TRIES:
        await _supervise(research)
    if research.record.run.outcome == "running" and await _has_only_lost_redis(research):
        raise Retry(defer=RENEW_SECONDS)
    await _conclude(research)


async def _claim_report(agent: Agent, request: ResearchRequest) -> Research | None:
    """None for a report that has ended or been deleted."""
    run_log, saved = RunLog(agent.bus, request.run), await agent.runs.get(request.run)
    if saved and saved.outcome != "running":
        return None
    if not (await run_log.renew() or (saved and await run_log.resume(request))):
        await agent.runs.interrupt(request.run)
        return None
    research = _prepare(agent, request, saved)
    research.record.run.details.tries += 1
    research.record.progress = await agent.runs.progress(request.run)
    return research


async def _has_only_lost_redis(research: Research) -> bool:
    """Whether the report can go on later: then its lease was lost, but not because it was ended."""
    if research.stopping.is_set() or research.record.run.details.tries >= MAX_TRIES:
        return False
    with suppress(StoreError):
        return await research.agent.runs.get(research.request.run, with_sources=False) is not None
    return True


def _prepare(agent: Agent, request: ResearchRequest, saved: Run | None = None) -> Research:
    settings, now = agent.config.ai_research, time.time()
    limits = settings.deep if request.depth == "deep" else settings.profiles().get(request.profile, settings)
    deadline = Deadline(now + limits.max_runtime_seconds, limits.max_runtime_seconds)
    run = saved or Run(
        request.run,
        request.owner,
        request.question,
        started=now,
        deadline=deadline.end,
        parent=request.parent,
        thread=request.thread,
        profile=request.profile,
        details=Details(request),
    )
    run.deadline = deadline.end  # a resumed report has its time afresh
    return Research(agent, request, Record(agent.recorder, run), deadline)


async def _supervise(research: Research) -> None:
    """Work until there is an outcome, the visitor stops the run, or its lease is lost."""

    def hear_stop(message: bytes) -> None:
        if message == research.request.run.encode():
            research.stopping.set()

    async with research.agent.bus.channels.listen(keys.STOP_RUN, hear_stop):
        work = asyncio.create_task(_work(research))
        endings: list[asyncio.Task[object]] = [work, asyncio.create_task(_hold_lease(research))]
        if research.request.depth != "deep":  # a report watches for it, and ends with what it has
            endings.append(asyncio.create_task(research.stopping.wait()))
        try:
            with RUNNING.track_inprogress():
                await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in endings:
                task.cancel()
            await asyncio.wait([work])


async def _work(research: Research) -> None:
    run = research.record.run
    try:
        answer = run.details.answer = await find_answer(research)
    except RunFailure as failure:
        run.outcome, run.details.error = "failed", str(failure)
    except Exception as error:
        log.exception("a research run failed")
        run.outcome, run.details.cause = "failed", f"{type(error).__name__}; the log has its stack."
    else:
        if answer:
            run.outcome = "answered" if answer.model else "quoted"
        elif not research.stopping.is_set():
            run.outcome = "no-sources"


async def _hold_lease(research: Research) -> None:
    """Returns once the lease is lost: nobody can be listening any more."""
    renewed = time.monotonic()
    while time.monotonic() - renewed < LEASE_SECONDS:
        with suppress(BusError):
            if await research.log.stopping():  # said before this process listened
                research.stopping.set()
            if not await research.log.renew():
                return
            renewed = time.monotonic()
        await asyncio.sleep(RENEW_SECONDS)


async def _conclude(research: Research) -> None:
    record, feed = research.record, research.feed
    run, details = record.run, record.run.details
    if run.outcome == "running":
        run.outcome = "stopped" if research.stopping.is_set() else "interrupted"
    if details.answer is None:
        reason = record.notes if run.outcome == "no-sources" else ""
        details.error = details.error or f"{reason} {ENDINGS[run.outcome]}".strip()
        details.failure = notice("research-stopped") if run.outcome == "stopped" else verbatim(details.error)
    research.sources.save_to(run)
    run.finished, record.progress = time.time(), None
    with suppress(BusError):
        await research.log.renew()  # so that the lease outlasts the wait for the database
    await asyncio.gather(record.save(SAVING_SECONDS), research.agent.budget.settle())
    RUNS.labels(run.outcome).inc()
    SECONDS.observe(time.time() - run.started)
    log.info("a research run ended", extra={"outcome": run.outcome, "tokens": run.tokens})
    if details.answer is None:
        await feed.draft("")
        await feed.emit("error", json.encode(details.failure).decode())
    else:
        await feed.emit("answer", json.encode(details.answer).decode())
        await feed.emit("done", json.encode(details.answer).decode())
