"""Around a run's steps: hold its lease, heed a stop, record how it ended and send its last event."""

import asyncio
import logging
import math
import time
from contextlib import suppress

from arq import Retry
from msgspec.structs import replace
from prometheus_client import Counter, Gauge, Histogram

from fourgot import keys
from fourgot.bus import BusError
from fourgot.messages.notices import Notice, notice
from fourgot.messages.research import DEEP_REPORT, ResearchRequest
from fourgot.research.runlog import LEASE_SECONDS, RENEW_SECONDS, RunLog
from fourgot.store import StoreError
from fourgot.store.runs import Details, Run, RunOutcome
from fourgot_research.pipeline import find_answer
from fourgot_research.run.deadline import UPLOAD_SECONDS, Deadline
from fourgot_research.run.feed import Feed
from fourgot_research.run.record import Record, RunFailure
from fourgot_research.snapshot import Agent

log = logging.getLogger(__name__)

RUNS = Counter("fourgot_research_runs", "Research runs that have ended", ["outcome"])
RUNNING = Gauge("fourgot_research_running", "Research runs in progress")
SECONDS = Histogram(
    "fourgot_research_run_seconds", "Length of a research run", buckets=(0.5, 1, 2, 5, 10, 20, 30, 60, 120)
)

MAX_TRIES = 6  # of a deep report, in case it is the report that brings its agent down
SAVING_SECONDS = 3  # that the last event waits for the record


async def start(agent: Agent, request: ResearchRequest) -> None:
    """Make a normal run now. Pass a deep one to the queue whose jobs survive their process."""
    if not await RunLog(agent.bus, request.run).renew():
        return  # it ended while it was queued
    if request.depth == "deep":
        await agent.bus.enqueue(DEEP_REPORT, request, job_id=request.run)
        return
    job = Job(agent, request)
    try:
        await job.supervise()
    finally:
        await job.conclude()


async def continue_report(agent: Agent, request: ResearchRequest) -> None:
    """Begin a deep report, or go on from its last checkpoint. If cancelled, arq runs it again."""
    try:
        run_log, saved = RunLog(agent.bus, request.run), await agent.runs.get(request.run)
        if saved and saved.outcome != "running":
            return
        goes_on = await run_log.renew() or (saved and await run_log.resume(request))
        if not goes_on:  # it ended, or was deleted
            await agent.runs.interrupt(request.run)
            return
        job = Job(agent, request, saved)
        job.record.progress = await agent.runs.progress(request.run)
    except (StoreError, BusError):
        raise Retry(defer=LEASE_SECONDS) from None
    job.run.details.tries += 1
    if job.run.details.tries <= MAX_TRIES:
        await job.supervise()
    if await job.has_only_lost_redis():
        raise Retry(defer=RENEW_SECONDS)
    await job.conclude()


class Job:
    def __init__(self, agent: Agent, request: ResearchRequest, saved: Run | None = None) -> None:
        settings = agent.config.ai_research
        limits = (
            settings.deep if request.depth == "deep" else settings.profiles().get(request.profile, settings)
        )
        self._agent = agent
        self._request = request
        self._deadline = Deadline(min(limits.max_runtime_seconds, request.seconds or math.inf))
        self._log = RunLog(agent.bus, request.run)
        self._feed = Feed(self._log)
        self.run = saved or Run(
            request.run,
            request.owner,
            request.question,
            started=time.time(),
            deadline=0,
            details=Details(request),
            parent=request.parent,
            thread=request.thread,
            profile=request.profile,
        )
        # The latest that it can end. A resumed report has its time afresh.
        self.run.deadline = self._deadline.end + UPLOAD_SECONDS
        self.record = Record(agent.recorder, self.run)

    async def supervise(self) -> None:
        """Work until there is an outcome, the visitor stops the run, or its lease is lost."""

        def hear_stop(message: bytes) -> None:
            if message == self.run.id.encode():
                self._deadline.stopped.set()

        async with self._agent.bus.channels.listen(keys.STOP_RUN, hear_stop):
            work = asyncio.create_task(self._work())
            endings: list[asyncio.Task[object]] = [work, asyncio.create_task(self._hold_lease())]
            if self._request.depth != "deep":  # a report watches for it, and ends with what it has
                endings.append(asyncio.create_task(self._deadline.stopped.wait()))
            try:
                with RUNNING.track_inprogress():
                    await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task in endings:
                    task.cancel()
                await asyncio.wait([work])

    async def has_only_lost_redis(self) -> bool:
        """Whether a report can go on later: then its lease was lost, but not because it was ended."""
        if (
            self.run.outcome != "running"
            or self._deadline.stopped.is_set()
            or self.run.details.tries >= MAX_TRIES
        ):
            return False
        with suppress(StoreError):
            return await self._agent.runs.get(self.run.id, with_sources=False) is not None
        return True

    async def conclude(self) -> None:
        run, record = self.run, self.record
        if run.outcome == "running" and self._deadline.stopped.is_set():
            self._fail("stopped", notice("research-stopped"))
        elif run.outcome == "running":
            self._fail("interrupted", notice("research-interrupted"))
        run.finished, record.progress = time.time(), None
        with suppress(BusError):
            await self._log.renew()  # so that the lease outlasts the wait for the database
        await asyncio.gather(record.save(SAVING_SECONDS), self._agent.budget.settle())
        RUNS.labels(run.outcome).inc()
        SECONDS.observe(time.time() - run.started)
        log.info("a research run ended", extra={"outcome": run.outcome, "tokens": run.tokens})
        if (answer := run.details.answer) is None:
            await self._feed.draft("")
            await self._feed.emit("error", run.details.failure)
            return
        if record.not_saved:
            answer = replace(answer, notices=[*answer.notices, record.not_saved])
        await self._feed.emit("answer", answer)
        await self._feed.emit("done", answer)

    async def _work(self) -> None:
        try:
            answer = await find_answer(self._agent, self._request, self.record, self._feed, self._deadline)
        except RunFailure as failure:
            self._fail("failed", failure.notice)
            return
        except Exception as error:
            log.exception("a research run failed")
            self.record.add_cause(notice("fault-was-logged", error=type(error).__name__))
            self._fail("failed", notice("research-failed"))
            return
        if answer:
            self.run.details.answer, self.run.outcome = answer, "answered" if answer.model else "quoted"
        elif not self._deadline.stopped.is_set():
            reasons = self.record.notices
            why = notice("no-sources-because", reason=reasons[0]) if reasons else notice("no-sources")
            self._fail("no-sources", why)

    def _fail(self, outcome: RunOutcome, why: Notice) -> None:
        self.run.outcome, self.run.details.failure = outcome, why

    async def _hold_lease(self) -> None:
        """Returns once the lease is lost: nobody can be listening any more."""
        renewed = time.monotonic()
        while time.monotonic() - renewed < LEASE_SECONDS:
            with suppress(BusError):
                if await self._log.stopping():  # said before this process listened
                    self._deadline.stopped.set()
                if not await self._log.renew():
                    return
                renewed = time.monotonic()
            await asyncio.sleep(RENEW_SECONDS)
