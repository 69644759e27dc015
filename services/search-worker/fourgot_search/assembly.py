"""From what the engines said to the updates of a search: through the plugins, merged and ranked."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Sequence
from contextlib import suppress

from msgspec.structs import replace

from fourgot.messages.plugins import ON_RANK, ON_RESULT, OnRank
from fourgot.messages.search import EngineReport, Hit, Result, SearchRequest, SearchUpdate
from fourgot.search.hooks import Hooks
from fourgot.text.words import fold
from fourgot_search.arrivals import Arrival
from fourgot_search.cache import EngineResults
from fourgot_search.merging import Merger, SiteRules, Voter, page_of
from fourgot_search.operators import Operators
from fourgot_search.planning import Plan
from fourgot_search.relevance import is_confirmed
from fourgot_search.revisits import Rounds
from fourgot_search.upstreams import TOO_SLOW

MAX_CORRECTIONS = 2
MAX_RELATED = 8
ALL_FILTERED = "The engines found results, but none that the query's site:, filetype: or -word allows."
ALL_OUTSIDE_LENS = "The engines found results, but none that this lens and the query allow."


class Assembly:
    def __init__(
        self,
        request: SearchRequest,
        operators: Operators,
        plan: Plan,
        site_rules: SiteRules,
        rounds: Rounds,
        seen: Container[str],
        hooks: Hooks,
        cutoff: float,
    ) -> None:
        """`seen` holds the results of earlier pages, and `cutoff` is when to stop waiting for plugins."""
        self._request = request
        self._operators = operators
        self._merger = Merger(operators, site_rules, SiteRules(request.site_rules))
        self._rounds = rounds
        self._seen = seen
        self._hooks = hooks
        self._cutoff = cutoff
        self._now = asyncio.get_running_loop().time
        self._started = self._now()
        self._asked = len(plan.questions)
        self._next = SearchUpdate(reports=plan.left_out, notices=plan.notices)
        self._unmerged: dict[int, list[tuple[Voter, list[Result]]]] = defaultdict(list)  # by round
        self._accepted: list[list[Result]] = []
        self._doubted: list[Arrival] = []
        self._corrections: set[str] = set()
        self._related: Counter[str] = Counter()
        self.hits_sent = 0

    @property
    def has_quorum(self) -> bool:
        return 2 * len(self._accepted) >= self._asked

    @property
    def has_news(self) -> bool:
        return bool(self._unmerged)

    async def add(self, batch: Sequence[Arrival]) -> None:
        """Results that seem unrelated wait for the end, since other engines may yet confirm them."""
        self._doubted += [arrival for arrival in batch if arrival.found.outcome == "unrelated"]
        await self._accept([arrival for arrival in batch if arrival.found.outcome != "unrelated"])

    async def close(self, silent: Collection[str]) -> None:
        """`silent` are the engines that did not answer."""
        await self._accept([Arrival(engine, self._verdict(found)) for engine, found, _ in self._doubted])
        for engine in sorted(silent):
            self._report(engine, EngineResults("timeout", TOO_SLOW))

    async def update(self, *, last: bool = False) -> SearchUpdate:
        """All that has come since the update before."""
        update, self._next = self._next, SearchUpdate()
        for _, lists in sorted(self._unmerged.items()):
            for voter, results in lists:
                self._merger.add(voter, results)
            hits, blocked = self._merger.take()
            update.hits += await self._ranked_by_plugins(hits)
            update.blocked += blocked
        update.hits.sort(key=lambda hit: hit.rule != "pin")
        self._unmerged.clear()
        self._rounds.advance()
        self.hits_sent += len(update.hits)
        if last:
            update.last = True
            update.related = [text for text, _ in self._related.most_common(MAX_RELATED)]
            if self._merger.filtered and not self.hits_sent:
                update.notices.append(ALL_OUTSIDE_LENS if self._request.lens.name else ALL_FILTERED)
            if self._hooks.notice:
                update.notices.append(self._hooks.notice)
        return update

    def _verdict(self, doubted: EngineResults) -> EngineResults:
        terms, language = self._operators.terms, self._request.params.language
        if is_confirmed(terms, language, doubted.results, self._accepted):
            return EngineResults("ok", results=doubted.results)
        return EngineResults(doubted.outcome, doubted.detail)

    async def _accept(self, arrivals: Sequence[Arrival]) -> None:
        if self._seen:
            arrivals = [self._without_seen(arrival) for arrival in arrivals]
        lists = {engine.id: found.results for engine, found, _ in arrivals if found.results}
        try:
            async with asyncio.timeout_at(self._cutoff):
                lists |= await self._hooks.run(ON_RESULT, lists, {}) if lists else {}
        except TimeoutError:
            arrivals = [Arrival(engine, EngineResults("timeout", TOO_SLOW)) for engine, _, _ in arrivals]
        for engine, found, _ in arrivals:
            if found.outcome in ("paced", "suspended"):
                self._asked -= 1
            elif found.outcome in ("ok", "empty"):
                round_number = self._rounds.of(engine.id)
                self._note_suggestions(found)
                if found.results:
                    voter = Voter(
                        engine.id, engine.info.category, engine.weight, engine.index, engine.info.private
                    )
                    self._unmerged[round_number].append((voter, lists[engine.id]))
                    self._accepted.append(found.results)
            self._report(engine.id, found)

    def _without_seen(self, arrival: Arrival) -> Arrival:
        engine, found, _ = arrival
        new = [result for result in found.results if page_of(result, engine.info.category) not in self._seen]
        return Arrival(engine, replace(found, results=new))

    def _note_suggestions(self, found: EngineResults) -> None:
        for text in self._operators.as_own_queries(found.corrections):
            if fold(text) not in self._corrections and len(self._corrections) < MAX_CORRECTIONS:
                self._corrections.add(fold(text))
                self._next.corrections.append(text)
        self._related.update(text.lower() for text in self._operators.as_own_queries(found.related))

    async def _ranked_by_plugins(self, hits: list[Hit]) -> list[Hit]:
        if len(hits) < 2 or not self._hooks.defines(ON_RANK):
            return hits
        order = list(range(len(hits)))
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._cutoff):
                order = await self._hooks.run(ON_RANK, OnRank(hits, self._request.query), order)
        reordered = sorted((hits[place] for place in order), key=lambda hit: hit.rule != "pin")
        # Each place keeps its score, since clients sort by it.
        return [replace(hit, score=before.score) for hit, before in zip(reordered, hits, strict=True)]

    def _report(self, engine: str, found: EngineResults) -> None:
        seconds = round(self._now() - self._started, 3)
        self._next.reports.append(
            EngineReport(engine, found.outcome, found.detail, len(found.results), seconds)
        )
