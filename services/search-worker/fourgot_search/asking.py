"""Getting one engine's answer to one question, with as few upstream requests as possible."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from prometheus_client import Counter, Histogram

from fourgot import keys
from fourgot.bus import Bus, BusError
from fourgot.messages.search import Result
from fourgot.rate_limit import reserve
from fourgot_search.cache import Answer, Cache, Found, Key, Settlement
from fourgot_search.catalogue import Source
from fourgot_search.engines import Query, Request, Response
from fourgot_search.exchange import UpstreamError
from fourgot_search.health import Health
from fourgot_search.http_client import Client
from fourgot_search.operators import Operators
from fourgot_search.parsing import read_results, refuse_if_failed, unreadable
from fourgot_search.relevance import looks_related

log = logging.getLogger(__name__)

TOO_SLOW = "did not answer in time"
UNRELATED = "sent results that have nothing to do with the query"
PACED = "was left out so as not to ask it too often"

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
    source: Source
    query: Query
    key: Key

    @classmethod
    def of(cls, source: Source, query: Query) -> "Question":
        return cls(source, query, Key(source.id, source.digest(query)))


class Heard(NamedTuple):
    source: Source
    answer: Answer
    owed: Settlement | None = None  # others may be waiting for it: pass it to `Asker.settle`


class Asker:
    def __init__(self, bus: Bus, client: Client, cache: Cache, health: Health, timeout: float) -> None:
        self._bus = bus
        self._client = client
        self._cache = cache
        self._health = health
        self._timeout = timeout

    async def look_up(self, questions: list[Question]) -> list[Found]:
        found = await self._cache.look_up([question.key for question in questions])
        for question, (state, _) in zip(questions, found, strict=True):
            if state == "suspended":
                SKIPS.labels(question.source.id, state).inc()
            else:
                LOOKUPS.labels(question.source.id, LOOKUP_RESULTS[state]).inc()
        return found

    async def answer(self, question: Question, found: Found, turn_by: float) -> Heard:
        """`turn_by` is the latest time, on the event loop's clock, at which a paced engine may be asked."""
        try:
            if found.state == "in flight":
                found = await self._await_flight(question.key)
            if found.answer:
                return Heard(question.source, found.answer)
            owed = await self._ask(question, turn_by)
        except BusError:
            return Heard(question.source, Answer("error", "was not asked, because Redis cannot be reached"))
        return Heard(question.source, owed.answer, owed)

    async def settle(self, batch: list[Heard]) -> None:
        if owed := [heard.owed for heard in batch if heard.owed]:
            with suppress(BusError):  # the answers are good without the cache
                await self._cache.settle(owed)

    async def _await_flight(self, key: Key) -> Found:
        try:
            async with asyncio.timeout(2 * self._timeout), self._cache.watch(key) as answers:
                # Look again, since it may have landed before we began to watch.
                while (found := (await self._cache.look_up([key]))[0]).state == "in flight":
                    answer = await answers.get()
                    if answer.outcome != "paced":  # this search may be able to wait longer for a turn
                        return Found("in flight", answer)
                return found
        except TimeoutError:
            return Found("in flight", Answer("timeout", TOO_SLOW))

    async def _ask(self, question: Question, turn_by: float) -> Settlement:
        source, query, key = question
        if source.min_interval and not await self._wait_for_turn(source, turn_by):
            SKIPS.labels(source.id, "paced").inc()
            return Settlement(key, Answer("paced", PACED), None)

        started = time.monotonic()
        try:
            answer = judge(source, query, await fetch(self._client, source, query, self._timeout))
        except UpstreamError as failure:
            answer = Answer(failure.outcome, failure.detail)
            await self._health.strike(source.id, failure)
        seconds = time.monotonic() - started
        REQUESTS.labels(source.id, answer.outcome).inc()
        LATENCY.labels(source.id).observe(seconds)
        return Settlement(key, answer, seconds)

    async def _wait_for_turn(self, source: Source, turn_by: float) -> bool:
        turn = await reserve(
            self._bus,
            keys.rate_limit("engine", source.id),
            interval=source.min_interval,
            burst=source.burst,
            max_wait=max(0, turn_by - asyncio.get_running_loop().time()),
        )
        if turn.granted and turn.wait:
            await asyncio.sleep(turn.wait)
            return not await self._health.is_suspended(source.id)  # the turn before may have met a block
        return turn.granted


async def fetch(
    client: Client,
    source: Source,
    query: Query,
    timeout: float,
    witness: Callable[[Response], None] = lambda _: None,
) -> list[Result]:
    """Ask the engine itself. Raises only UpstreamError. `witness` sees each raw response."""
    engine = source.engine

    async def send(request: Request) -> Response:
        response = await client.send(request, base_url=source.base_url, proxy=source.proxy)
        witness(response)
        refuse_if_failed(engine, response)
        return response

    def follow(response: Response) -> Request | None:
        try:
            return engine.follow(query, response)
        except UpstreamError:
            raise
        except Exception:
            raise unreadable(engine, response) from None

    try:
        async with asyncio.timeout(timeout):
            response = await send(engine.request(query))
            if second := follow(response):
                response = await send(second)
        return read_results(engine, query, response)
    except TimeoutError:
        raise UpstreamError("timeout", TOO_SLOW) from None
    except UpstreamError as failure:
        if failure.outcome == "empty":
            return []
        raise
    except Exception:
        log.exception("an engine failed", extra={"engine": source.id})
        raise UpstreamError("error", "could not be asked this query", query_at_fault=True) from None


def judge(source: Source, query: Query, results: list[Result]) -> Answer:
    """An unrelated answer keeps its results, since the other engines may yet vouch for them."""
    if source.strays and not looks_related(Operators(query.text).terms, results):
        return Answer("unrelated", UNRELATED, results)
    return Answer("ok" if results else "empty", results=results)
