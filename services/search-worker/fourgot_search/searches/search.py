"""One search from request to last update: what is sent, and when."""

import asyncio

from msgspec.structs import replace
from prometheus_client import Histogram

from fourgot.bus.server import Send, seconds_left
from fourgot.messages.plugins import Caller
from fourgot.messages.search import InstantAnswer, SearchRequest, SearchUpdate
from fourgot.search.hooks import Hooks
from fourgot.search.modifiers import BangNames, run_on_search
from fourgot.search.text_commands import local_oracle
from fourgot_search.ranking.merging import Merger, SiteRules
from fourgot_search.ranking.operators import Operators
from fourgot_search.searches.asking import LINGER_SECONDS, EngineRequests
from fourgot_search.searches.planning import plan_search
from fourgot_search.searches.revisits import Batches, earlier_pages
from fourgot_search.searches.updates import UpdateBuilder
from fourgot_search.snapshot import Snapshot

REPLY_SECONDS = 0.1  # kept back from the caller's deadline, for the last update to reach it

MERGED = Histogram("fourgot_search_results", "Results in a search, merged", buckets=(0, 5, 10, 25, 50, 100))


class Search:
    def __init__(self, snapshot: Snapshot, request: SearchRequest, send: Send[SearchUpdate]) -> None:
        self._snapshot = snapshot
        # Sorting by date takes all the results.
        self._request = replace(request, streamed=False) if request.params.newest else request
        self._send = send
        self._hooks = Hooks(snapshot.network.bus, snapshot.config.plugins)
        self._requests = EngineRequests(snapshot.network.cache, request.client)
        self._now = asyncio.get_running_loop().time
        self._cutoff = self._now() + seconds_left() - REPLY_SECONDS
        self._answers: list[InstantAnswer] = []

    async def run(self) -> None:
        if oracle := local_oracle(self._request, self._snapshot.config):
            answers = [answer async for answer in self._snapshot.oracles.consult(self._request, only=oracle)]
            return await self._send(SearchUpdate(answers, last=True))
        consulting = asyncio.create_task(self._consult_oracles())
        try:
            updates = await self._start_engines()
            await self._collect(updates, consulting)
            await updates.close(self._requests.pending)
            if not consulting.done():
                if self._request.streamed:
                    await self._send(await updates.update())
                await asyncio.wait([consulting], timeout=max(0, self._oracles_deadline - self._now()))
                consulting.cancel()
            update = await updates.update(last=True)
            update.answers = self._answers
            await self._send(update)
            MERGED.observe(updates.hits_sent)
            await self._batches.save()
            await self._requests.finish()
        finally:
            consulting.cancel()
            self._requests.cancel()

    async def _consult_oracles(self) -> None:
        request = self._request
        if request.params.page > 1 or "general" not in request.categories:
            return
        async for answer in self._snapshot.oracles.consult(request):
            if request.lens.excludes(answer.url) or (answer.panel and not request.lens.admits(answer.url)):
                continue
            if request.streamed:
                await self._send(SearchUpdate(answers=[answer]))
            else:
                self._answers.append(answer)

    async def _start_engines(self) -> UpdateBuilder:
        snapshot, request, cache = self._snapshot, self._request, self._snapshot.network.cache
        engines = snapshot.engine_lists[request.tier]
        if request.rewritten is None:
            request, _ = await run_on_search(request, self._hooks, engines, BangNames(), for_program=True)
        operators = Operators(request.rewritten or request.query, request.lens)
        chosen = [snapshot.engines[info.id] for info in engines.chosen(request)]
        caller = Caller(request.person, request.tier)
        plan = plan_search(chosen, operators, request.params, caller)

        settings = snapshot.config.search
        slowest = max((asked.engine.info.timeout for asked in plan.queries), default=0)
        self._deadline = self._deadline_in(slowest)
        self._soft_deadline = self._deadline_in(min(slowest, settings.soft_timeout_seconds))
        self._oracles_deadline = self._deadline_in(settings.timeout_seconds)
        await self._requests.start(plan.queries, self._soft_deadline if request.streamed else self._deadline)

        own_rules = SiteRules(request.site_rules)
        pinned = snapshot.site_rules.pinned + own_rules.pinned
        self._batches = Batches(cache, plan.queries, pinned, remembered=request.keep_order)
        if self._requests.any_cached:
            await self._batches.load()
        seen = await earlier_pages(cache, chosen, operators, request.params, caller)
        merger = Merger(operators, snapshot.site_rules, own_rules)
        return UpdateBuilder(request, operators, plan, merger, self._batches, seen, self._hooks, self._cutoff)

    async def _collect(self, updates: UpdateBuilder, consulting: asyncio.Task[None]) -> None:
        """A page gets its first results when half the engines have some, and later ones as they come."""
        requests, holding_back = self._requests, self._request.streamed
        while requests.pending:
            batch = await requests.next_batch(self._soft_deadline if holding_back else self._deadline)
            if not batch and not holding_back:
                return
            await updates.add(batch)
            if not self._request.streamed:
                continue
            if holding_back and (updates.has_quorum or not batch or self._now() >= self._soft_deadline):
                holding_back = False
                # When all is cached, an answer is only a moment behind the results that it belongs above.
                if not consulting.done():
                    await asyncio.wait([consulting], timeout=LINGER_SECONDS)
            if requests.pending and updates.has_news and not holding_back:
                await self._send(await updates.update())
                await self._batches.save()

    def _deadline_in(self, seconds: float) -> float:
        return min(self._now() + min(seconds, self._request.timeout or seconds), self._cutoff)
