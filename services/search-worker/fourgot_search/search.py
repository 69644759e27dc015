"""One search from request to last update: what is sent, and when."""

import asyncio

from prometheus_client import Histogram

from fourgot.bus.server import Send, seconds_left
from fourgot.messages.search import InstantAnswer, SearchRequest, SearchUpdate
from fourgot.search.hooks import Hooks
from fourgot.search.modifiers import BangNames, run_on_search
from fourgot_search.arrivals import LINGER_SECONDS, Arrivals
from fourgot_search.assembly import Assembly
from fourgot_search.operators import Operators
from fourgot_search.planning import plan_search
from fourgot_search.revisits import Rounds, earlier_pages
from fourgot_search.snapshot import Snapshot

REPLY_SECONDS = 0.1  # kept back from the caller's deadline, for the last update to reach it

MERGED = Histogram("fourgot_search_results", "Results in a search, merged", buckets=(0, 5, 10, 25, 50, 100))


class Search:
    def __init__(self, snapshot: Snapshot, request: SearchRequest, send: Send[SearchUpdate]) -> None:
        self._snapshot = snapshot
        self._request = request
        self._send = send
        self._hooks = Hooks(snapshot.network.bus, snapshot.config.plugins)
        self._arrivals = Arrivals(snapshot.network.cache, request.client)
        self._now = asyncio.get_running_loop().time
        self._cutoff = self._now() + seconds_left() - REPLY_SECONDS
        self._answers: list[InstantAnswer] = []

    async def run(self) -> None:
        consulting = asyncio.create_task(self._consult_oracles())
        try:
            assembly = await self._start_engines()
            await self._collect(assembly, consulting)
            await assembly.close(self._arrivals.pending)
            if not consulting.done():
                if self._request.streamed:
                    await self._send(await assembly.update())
                await asyncio.wait([consulting], timeout=max(0, self._oracles_deadline - self._now()))
                consulting.cancel()
            update = await assembly.update(last=True)
            update.answers = self._answers
            await self._send(update)
            MERGED.observe(assembly.hits_sent)
            await self._rounds.save()
            await self._arrivals.finish()
        finally:
            consulting.cancel()
            self._arrivals.cancel()

    async def _consult_oracles(self) -> None:
        request = self._request
        if request.params.page > 1 or "general" not in request.categories:
            return
        async for answer in self._snapshot.oracles.consult(request.query, request.params, request.client):
            if answer.panel and not request.lens.admits(answer.url):
                continue
            if request.streamed:
                await self._send(SearchUpdate(answers=[answer]))
            else:
                self._answers.append(answer)

    async def _start_engines(self) -> Assembly:
        snapshot, request, cache = self._snapshot, self._request, self._snapshot.network.cache
        engines = snapshot.engine_lists[request.tier]
        if request.rewritten is None:
            request, _ = await run_on_search(request, self._hooks, engines, BangNames(), for_program=True)
        operators = Operators(request.rewritten or request.query, request.lens)
        chosen = [snapshot.engines[info.id] for info in engines.chosen(request)]
        plan = plan_search(chosen, operators, request.params)

        settings = snapshot.config.search
        slowest = max((question.engine.info.timeout for question in plan.questions), default=0)
        self._deadline = self._deadline_in(slowest)
        self._soft_deadline = self._deadline_in(min(slowest, settings.soft_timeout_seconds))
        self._oracles_deadline = self._deadline_in(settings.timeout_seconds)
        await self._arrivals.start(
            plan.questions, self._soft_deadline if request.streamed else self._deadline
        )

        self._rounds = Rounds(cache, plan.questions, remembered=request.keep_order)
        if self._arrivals.any_cached:
            await self._rounds.load()
        seen = await earlier_pages(cache, chosen, operators, request.params)
        return Assembly(
            request, operators, plan, snapshot.site_rules, self._rounds, seen, self._hooks, self._cutoff
        )

    async def _collect(self, assembly: Assembly, consulting: asyncio.Task[None]) -> None:
        """A page gets its first results when half the engines have some, and later ones as they come."""
        arrivals, holding_back = self._arrivals, self._request.streamed
        while arrivals.pending:
            batch = await arrivals.next_batch(self._soft_deadline if holding_back else self._deadline)
            if not batch and not holding_back:
                return
            await assembly.add(batch)
            if not self._request.streamed:
                continue
            if holding_back and (assembly.has_quorum or not batch or self._now() >= self._soft_deadline):
                holding_back = False
                # When all is cached, an answer is only a moment behind the results that it belongs above.
                if not consulting.done():
                    await asyncio.wait([consulting], timeout=LINGER_SECONDS)
            if arrivals.pending and assembly.has_news and not holding_back:
                await self._send(await assembly.update())
                await self._rounds.save()

    def _deadline_in(self, seconds: float) -> float:
        return min(self._now() + min(seconds, self._request.timeout or seconds), self._cutoff)
