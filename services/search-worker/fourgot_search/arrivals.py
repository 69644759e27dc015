"""Asking one search's engines, with as few upstream requests as possible, and queueing what they say."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from prometheus_client import Counter, Histogram

from fourgot.bus import BusError
from fourgot_search.cache import Cache, EngineResults, LookUp, Settlement
from fourgot_search.catalogue import EngineEntry
from fourgot_search.engines import Query
from fourgot_search.exchange import UpstreamError
from fourgot_search.fetching import Send
from fourgot_search.operators import Operators
from fourgot_search.relevance import looks_related
from fourgot_search.upstreams import TOO_SLOW

# Engines that answer this close together are one batch: one write to the cache, one message to the plugins.
LINGER_SECONDS = 0.015
UNRELATED = "sent results that have nothing to do with the query"

REQUESTS = Counter("fourgot_engine_requests", "Searches sent to an engine", ["engine", "outcome"])
LATENCY = Histogram(
    "fourgot_engine_request_duration_seconds",
    "Time that an engine took",
    ["engine"],
    buckets=(0.1, 0.25, 0.5, 1, 2, 3, 5),
)
SKIPS = Counter("fourgot_engine_skips", "Searches that an engine was left out of", ["engine", "reason"])
LOOKUPS = Counter("fourgot_engine_cache_lookups", "Looks into an engine's cache", ["engine", "result"])
LOOKUP_RESULTS = {"cached": "hit", "in flight": "shared", "ours": "miss"}


class Question(NamedTuple):
    engine: EngineEntry
    query: Query
    key: str  # in the cache

    @property
    def cache_entry(self) -> tuple[str, str, str]:
        return (self.key, *self.engine.upstream.suspension_keys)


class Arrival(NamedTuple):
    engine: EngineEntry
    found: EngineResults
    settlement: Settlement | None = None  # if this search fetched it, and so must share it


class Arrivals:
    """`start` it, take batches while engines are `pending`, and `finish` it."""

    def __init__(self, cache: Cache, client: str) -> None:
        self._cache = cache
        self._client = client
        self._now = asyncio.get_running_loop().time
        self._queue: asyncio.Queue[Arrival] = asyncio.Queue()
        self._tasks: list[asyncio.Task[None]] = []
        self.pending: set[str] = set()
        self.any_cached = False

    async def start(self, questions: Sequence[Question], turn_by: float) -> None:
        """`turn_by` is the latest time, on the event loop's clock, at which a paced engine may be asked."""
        self.pending = {question.engine.id for question in questions}
        for question, looked_up in zip(questions, await self._look_up(questions), strict=True):
            if looked_up.state == "suspended":
                SKIPS.labels(question.engine.id, "suspended").inc()
            else:
                LOOKUPS.labels(question.engine.id, LOOKUP_RESULTS[looked_up.state]).inc()
            self.any_cached |= looked_up.state == "cached"
            self._tasks.append(asyncio.create_task(self._ask(question, looked_up, turn_by)))

    async def next_batch(self, deadline: float | None) -> list[Arrival]:
        """The next arrival and those just behind it, or none if `deadline` comes first."""
        batch: list[Arrival] = []
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline) as waiting:
                while self.pending:
                    batch.append(await self._queue.get())
                    self.pending.remove(batch[-1].engine.id)
                    if len(batch) == 1:
                        waiting.reschedule(self._now() + LINGER_SECONDS)
        if settlements := [arrival.settlement for arrival in batch if arrival.settlement]:
            await self._cache.settle(settlements)
        return batch

    async def finish(self) -> None:
        """See the remaining requests out, so that a late answer is cached and a failure is counted."""
        while self.pending:
            await self.next_batch(None)

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _look_up(self, questions: Sequence[Question]) -> list[LookUp]:
        claim_seconds = _longest_fetch(questions)
        return await self._cache.look_up([question.cache_entry for question in questions], claim_seconds)

    async def _ask(self, question: Question, looked_up: LookUp, turn_by: float) -> None:
        try:
            found = (
                await self._await_other_search(question)
                if looked_up.state == "in flight"
                else looked_up.found
            )
            arrival = Arrival(question.engine, found) if found else await self._fetch(question, turn_by)
        except BusError:
            found = EngineResults("error", "was not asked, because Redis cannot be reached")
            arrival = Arrival(question.engine, found)
        self._queue.put_nowait(arrival)

    async def _await_other_search(self, question: Question) -> EngineResults | None:
        """What the search that is asking this question is told, or None if it falls to this one to ask."""
        try:
            async with (
                asyncio.timeout(_longest_fetch([question])),
                self._cache.watch(question.key) as settled,
            ):
                # Look again, since the answer may have come before we began to watch.
                while (looked_up := (await self._look_up([question]))[0]).state == "in flight":
                    found = await settled.get()
                    if found.outcome != "paced":  # this search may still get a turn
                        return found
                return looked_up.found
        except TimeoutError:
            return EngineResults("timeout", TOO_SLOW)

    async def _fetch(self, question: Question, turn_by: float) -> Arrival:
        engine, query, key = question
        upstream, seconds = engine.upstream, None
        try:
            if upstream.pace.interval:
                await replace(upstream, client=self._client).take_turn(turn_by - self._now())
            started = time.monotonic()
            found = await ask_engine(engine, query, upstream.send)
        except UpstreamError as failure:
            found = EngineResults(failure.outcome, failure.detail)
            await upstream.strike(failure)
        if found.outcome in ("paced", "suspended"):
            SKIPS.labels(engine.id, found.outcome).inc()
        else:
            seconds = time.monotonic() - started
            REQUESTS.labels(engine.id, found.outcome).inc()
            LATENCY.labels(engine.id).observe(seconds)
        return Arrival(engine, found, Settlement(key, engine.id, found, seconds))


async def ask_engine(engine: EngineEntry, query: Query, send: Send) -> EngineResults:
    """Ask the engine itself. Raises only UpstreamError."""
    try:
        async with asyncio.timeout(engine.info.timeout):
            found = await engine.spec.backend.fetch(query, send)
    except TimeoutError:
        raise UpstreamError("timeout", TOO_SLOW) from None
    if engine.strays and not looks_related(Operators(query.text).terms, found.results):
        engine.spec.backend.forget_cookies()
        return EngineResults("unrelated", UNRELATED, found.results)  # other engines may yet confirm them
    return EngineResults(
        "ok" if found.results else "empty", "", found.results, found.corrections, found.related
    )


def _longest_fetch(questions: Sequence[Question]) -> float:
    """Seconds to wait for a turn, and then for the engine."""
    return 2 * max((question.engine.info.timeout for question in questions), default=0)
