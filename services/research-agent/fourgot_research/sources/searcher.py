from msgspec.structs import replace

from fourgot.bus import Bus
from fourgot.messages.search import (
    MAX_QUERY_LENGTH,
    SEARCH,
    EngineReport,
    InstantAnswer,
    Result,
    SearchRequest,
)
from fourgot_research.sources.sources import Sources

RESULTS = 10
MARGIN_SECONDS = 5  # for the queue and the plugins, beyond the engines' deadline


class Searcher:
    """A run's searches. Each keeps the visitor's engines, filters, lens and blocked sites."""

    def __init__(self, bus: Bus, seen: SearchRequest, sources: Sources, engine_seconds: float) -> None:
        self._bus = bus
        self._seen = seen
        self._sources = sources
        self._timeout = engine_seconds + MARGIN_SECONDS
        self.reports: dict[str, EngineReport] = {}  # the latest of each engine

    async def search(
        self, query: str, category: str | None = None, count: int = RESULTS
    ) -> list[tuple[int, Result]]:
        """The top results and the instant answers, with the numbers that they now have as sources."""
        request = replace(self._seen, query=query[:MAX_QUERY_LENGTH], streamed=True)
        if category and request.categories and category not in request.categories:
            request = replace(request, categories=(category,), engines=())
        results: list[Result] = []
        answers: list[InstantAnswer] = []
        async with self._bus.stream(SEARCH, request, timeout=self._timeout) as next_update:
            while len(results) < count:
                update = await next_update()
                results += [hit.result for hit in update.hits]
                answers += update.answers
                self.reports |= {report.engine: report for report in update.reports}
                if update.last:
                    break
        found = [(self._sources.list_result(result), result) for result in results[:count]]
        for answer in answers:
            if answer.url and not request.lens.admits(answer.url):
                continue
            title = answer.title or "Instant answer"
            document = await self._sources.add_text("instant-answer", title, answer.text, answer.url)
            found.append((document.source.number, Result(answer.url, title, answer.text)))
        return found
