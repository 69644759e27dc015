"""A run's searches. Each keeps the visitor's engines, filters, lens and blocked sites."""

import asyncio
import time

from msgspec.structs import replace

from fourgot.bus import Bus, BusError
from fourgot.messages.notices import Notice, notice
from fourgot.messages.search import (
    MAX_QUERY_LENGTH,
    SEARCH,
    EngineReport,
    Hit,
    InstantAnswer,
    Result,
    SearchRequest,
)
from fourgot_research.run.feed import Feed
from fourgot_research.run.record import Record
from fourgot_research.sources.sources import Sources

RESULTS = 10
MARGIN_SECONDS = 5  # for the queue and the plugins, beyond the engines' deadline
PAUSE_SECONDS = 2  # before paced engines are asked again


class Searcher:
    def __init__(
        self,
        bus: Bus,
        seen: SearchRequest,
        engine_seconds: float,
        sources: Sources,
        record: Record,
        feed: Feed,
    ) -> None:
        self._bus = bus
        self._seen = replace(seen, categories=tuple(each for each in seen.categories if each != "library"))
        self._timeout = engine_seconds + MARGIN_SECONDS
        self._sources = sources
        self._record = record
        self._feed = feed
        self._reports: dict[str, EngineReport] = {}  # the latest of each engine

    async def search(
        self, query: str, category: str | None = None, count: int = RESULTS
    ) -> list[tuple[int, Result]]:
        """The top results and the instant answers, with the numbers that they now have as sources."""
        request = replace(self._seen, query=query[:MAX_QUERY_LENGTH], streamed=True)
        if category and request.categories and category not in request.categories:
            request = replace(request, categories=(category,), engines=())
        hits: list[Hit] = []
        answers: list[InstantAnswer] = []
        async with self._bus.stream(SEARCH, request, timeout=self._timeout) as next_update:
            while len(hits) < count:
                update = await next_update()
                hits += update.hits[: count - len(hits)]
                answers += [each for each in update.answers if not each.url or request.lens.admits(each.url)]
                self._reports |= {report.engine: report for report in update.reports}
                if update.last:
                    break
        if any(hit.private for hit in hits) or any(answer.private for answer in answers):
            self._sources.private_origins.add("engine")
        found = [(self._sources.list_result(hit.result), hit.result) for hit in hits]
        for answer in answers:
            title = answer.title or "Instant answer"
            added = await self._sources.add_text("instant-answer", title, answer.text, answer.url)
            found.append((added.source.number, Result(answer.url, title, answer.text)))
        return found

    async def find(self, query: str, count: int = RESULTS, patience: float = 0) -> list[Result]:
        """The results to read. It waits up to `patience` seconds for a turn, and reports a failure."""
        give_up = time.monotonic() + patience
        try:
            while not (found := await self.search(query, count=count)) and time.monotonic() < give_up:
                if all(report.outcome != "paced" for report in self._reports.values()):
                    break
                await asyncio.sleep(PAUSE_SECONDS)
        except BusError as error:
            self._record.step_down(failure := notice("search-failed", reason=str(error)), failure)
            await self._feed.say(failure)
            return []
        return [result for _, result in found if result.url in self._sources.results]

    def why_nothing_was_read(self) -> Notice:
        """For the admin, who also sees why each page failed."""
        if tried := len(self._sources.unreadable):
            return notice("no-page-was-readable", tried=tried)
        if self._sources.results:
            return notice("no-result-read-in-time")
        engines = ", ".join(f"{report.engine}: {report.outcome}" for report in self._reports.values())
        return notice("search-gave-no-results", engines=engines) if engines else notice("no-engine-answered")
