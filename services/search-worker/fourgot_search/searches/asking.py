"""Asking one search's engines, with as few upstream requests as possible, and queueing what they say."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from prometheus_client import Counter, Histogram

from fourgot.bus import BusError
from fourgot.messages.notices import notice
from fourgot_search.catalogue.entries import EngineEntry
from fourgot_search.catalogue.fetching import Send
from fourgot_search.engines import Query, UpstreamError
from fourgot_search.ranking.operators import Operators
from fourgot_search.ranking.relevance import looks_related
from fourgot_search.upstreams.cache import Cache, CacheWrite, EngineResults, LookUp
from fourgot_search.upstreams.pacing import TOO_SLOW

# Engines that answer this close together are one batch: one write to the cache, one message to the plugins.
LINGER_SECONDS = 0.015
UNRELATED = notice("sent-unrelated-results")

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


class EngineQuery(NamedTuple):
    engine: EngineEntry
    query: Query
    key: str  # in the cache

    @property
    def cache_entry(self) -> tuple[str, str, str]:
        return (self.key, *self.engine.upstream.suspension_keys)


class Reply(NamedTuple):
    engine: EngineEntry
    found: EngineResults
    write: CacheWrite | None = None  # if this search fetched it, and so must share it


class EngineRequests:
    """`start` it, take batches while engines are `pending`, and `finish` it."""

    def __init__(self, cache: Cache, client: str) -> None:
        self._cache = cache
        self._client = client
        self._now = asyncio.get_running_loop().time
        self._queue: asyncio.Queue[Reply] = asyncio.Queue()
        self._tasks: list[asyncio.Task[None]] = []
        self.pending: set[str] = set()
        self.any_cached = False

    async def start(self, queries: Sequence[EngineQuery], turn_by: float) -> None:
        """`turn_by` is the latest time, on the event loop's clock, at which a paced engine may be asked."""
        self.pending = {asked.engine.id for asked in queries}
        for asked, looked_up in zip(queries, await self._look_up(queries), strict=True):
            if looked_up.state == "suspended":
                SKIPS.labels(asked.engine.id, "suspended").inc()
            else:
                LOOKUPS.labels(asked.engine.id, LOOKUP_RESULTS[looked_up.state]).inc()
            self.any_cached |= looked_up.state == "cached"
            self._tasks.append(asyncio.create_task(self._ask(asked, looked_up, turn_by)))

    async def next_batch(self, deadline: float | None) -> list[Reply]:
        """The next reply and those just behind it, or none if `deadline` comes first."""
        batch: list[Reply] = []
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline) as waiting:
                while self.pending:
                    batch.append(await self._queue.get())
                    self.pending.remove(batch[-1].engine.id)
                    if len(batch) == 1:
                        waiting.reschedule(self._now() + LINGER_SECONDS)
        if writes := [reply.write for reply in batch if reply.write]:
            await self._cache.share(writes)
        return batch

    async def finish(self) -> None:
        """See the remaining requests out, so that a late answer is cached and a failure is counted."""
        while self.pending:
            await self.next_batch(None)

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _look_up(self, queries: Sequence[EngineQuery]) -> list[LookUp]:
        claim_seconds = _longest_fetch(queries)
        return await self._cache.look_up([asked.cache_entry for asked in queries], claim_seconds)

    async def _ask(self, asked: EngineQuery, looked_up: LookUp, turn_by: float) -> None:
        try:
            found = (
                await self._await_other_search(asked) if looked_up.state == "in flight" else looked_up.found
            )
            reply = Reply(asked.engine, found) if found else await self._fetch(asked, turn_by)
        except BusError:
            found = EngineResults("error", notice("was-not-asked-without-redis"))
            reply = Reply(asked.engine, found)
        self._queue.put_nowait(reply)

    async def _await_other_search(self, asked: EngineQuery) -> EngineResults | None:
        """What the search that is asking the same is told, or None if it falls to this one to ask."""
        try:
            async with (
                asyncio.timeout(_longest_fetch([asked])),
                self._cache.watch(asked.key) as shared,
            ):
                # Look again, since the answer may have come before we began to watch.
                while (looked_up := (await self._look_up([asked]))[0]).state == "in flight":
                    found = await shared.get()
                    if found.outcome != "paced":  # this search may still get a turn
                        return found
                return looked_up.found
        except TimeoutError:
            return EngineResults("timeout", TOO_SLOW)

    async def _fetch(self, asked: EngineQuery, turn_by: float) -> Reply:
        engine, query, key = asked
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
        return Reply(engine, found, CacheWrite(key, engine.id, found, seconds))


async def ask_engine(engine: EngineEntry, query: Query, send: Send) -> EngineResults:
    """Ask the engine itself. Raises only UpstreamError."""
    try:
        async with asyncio.timeout(engine.info.timeout):
            found = await engine.spec.backend.fetch(query, send)
    except TimeoutError:
        raise UpstreamError("timeout", TOO_SLOW) from None
    if engine.discard_unrelated and not looks_related(Operators(query.text).terms, found.results):
        engine.spec.backend.forget_cookies()
        return EngineResults("unrelated", UNRELATED, found.results)  # other engines may yet confirm them
    return EngineResults(
        "ok" if found.results else "empty", None, found.results, found.corrections, found.related
    )


def _longest_fetch(queries: Sequence[EngineQuery]) -> float:
    """Seconds to wait for a turn, and then for the engine."""
    return 2 * max((asked.engine.info.timeout for asked in queries), default=0)
