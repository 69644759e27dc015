"""One search from request to last update: what is sent, and when."""

import asyncio
from dataclasses import dataclass

from prometheus_client import Histogram

from fourgot.bus import Bus
from fourgot.bus.server import Send, seconds_left
from fourgot.config import Config
from fourgot.hooks import Hooks
from fourgot.messages.plugins import ON_SEARCH, OnSearch
from fourgot.messages.search import MAX_QUERY_LENGTH, InstantAnswer, SearchRequest, SearchUpdate, SiteRule
from fourgot_search.asking import Asker
from fourgot_search.catalogue import Source, chosen
from fourgot_search.gathering import LINGER_SECONDS, Gathering
from fourgot_search.merging import Merger, site_rules
from fourgot_search.operators import Operators
from fourgot_search.oracles import Oracles
from fourgot_search.planning import plan_search

REPLY_SECONDS = 0.1  # kept back from the caller's deadline, for the last update to reach it
ALL_FILTERED = "The engines found results, but none that the query's site:, filetype: or -word allows."

MERGED = Histogram("fourgot_search_results", "Results in a search, merged", buckets=(0, 5, 10, 25, 50, 100))


@dataclass(frozen=True)
class Searcher:
    """What all searches share."""

    config: Config
    bus: Bus
    sources: dict[str, Source]
    site_rules: dict[str, SiteRule]
    asker: Asker
    oracles: Oracles

    async def search(self, request: SearchRequest, send: Send[SearchUpdate]) -> None:
        await Search(self, request, send).run()


class Search:
    def __init__(self, searcher: Searcher, request: SearchRequest, send: Send[SearchUpdate]) -> None:
        self._searcher = searcher
        self._request = request
        self._send = send
        self._hooks = Hooks(searcher.bus, searcher.config.plugins)
        self._now = asyncio.get_running_loop().time
        self._cutoff = self._now() + seconds_left() - REPLY_SECONDS
        self._answers: list[InstantAnswer] = []
        self._notices: list[str] = []
        self._hits_sent = 0

    async def run(self) -> None:
        consulting = asyncio.create_task(self._consult_oracles())
        try:
            await self._start_engines()
            if self._request.streamed:
                await self._stream(consulting)
            await self._gathering.until(self._gathering.is_complete, self._deadline)
            await self._gathering.close(self._cutoff)
            if not consulting.done():
                if self._request.streamed:
                    await self._send(self._update())
                await asyncio.wait([consulting], timeout=max(0, self._deadline - self._now()))
        finally:
            consulting.cancel()
        await self._send(self._last_update())

    async def _consult_oracles(self) -> None:
        request = self._request
        if request.params.page == 1 and "general" in request.categories:
            async for answer in self._searcher.oracles.consult(request.query, request.params):
                if request.streamed:
                    await self._send(SearchUpdate(answers=[answer]))
                else:
                    self._answers.append(answer)

    async def _start_engines(self) -> None:
        searcher, request, settings = self._searcher, self._request, self._searcher.config.search
        sources = chosen(searcher.sources.values(), request)
        category = next(iter(request.categories), sources[0].info.category if sources else "general")
        query = await self._hooks.run(
            ON_SEARCH, OnSearch(request.query, category, request.params), request.query
        )
        operators = Operators(query.strip()[:MAX_QUERY_LENGTH] or request.query)
        plan = plan_search(sources, operators, request.params)

        timeout = min(settings.timeout_seconds, request.timeout or settings.timeout_seconds)
        self._deadline = min(self._now() + timeout, self._cutoff)
        self._soft_deadline = min(self._now() + settings.soft_timeout_seconds, self._deadline)
        self._notices = plan.notices
        self._merger = Merger(operators, searcher.site_rules, site_rules(request.site_rules))
        self._gathering = Gathering(
            searcher.asker, self._hooks, self._merger, operators.terms, request.params.language
        )
        self._gathering.reports += plan.left_out
        await self._gathering.start(
            plan.questions, self._soft_deadline if request.streamed else self._deadline
        )

    async def _stream(self, consulting: asyncio.Task[None]) -> None:
        """Send the first results when half the engines have some, and later ones as they come."""
        gathering = self._gathering
        await gathering.until(gathering.has_quorum, self._soft_deadline)
        # When all is cached, an answer is only a moment behind the results that it belongs above.
        if not consulting.done():
            await asyncio.wait([consulting], timeout=LINGER_SECONDS)
        while True:
            await gathering.until(gathering.has_news, self._deadline)
            if gathering.is_complete() or self._now() >= self._deadline or not gathering.has_news():
                return
            await self._send(self._update())

    def _update(self) -> SearchUpdate:
        hits, blocked = self._merger.take()
        update = SearchUpdate(
            hits=hits, reports=self._gathering.reports, notices=self._notices, blocked=blocked
        )
        self._gathering.reports, self._notices = [], []
        self._hits_sent += len(hits)
        return update

    def _last_update(self) -> SearchUpdate:
        update = self._update()
        update.answers, update.last = self._answers, True
        if self._merger.filtered and not self._hits_sent:
            update.notices.append(ALL_FILTERED)
        if self._hooks.notice:
            update.notices.append(self._hooks.notice)
        MERGED.observe(self._hits_sent)
        return update
