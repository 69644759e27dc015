"""From what the engines said to the updates of a search: through the plugins, merged and ranked."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from msgspec.structs import replace

from fourgot.messages.plugins import ON_RANK, ON_RESULT, OnRank
from fourgot.messages.search import EngineReport, Hit, Result, SearchRequest, SearchUpdate
from fourgot.search.hooks import Hooks
from fourgot.text.words import fold
from fourgot_search.ranking.merging import Merger, Voter, page_of
from fourgot_search.ranking.operators import Operators
from fourgot_search.ranking.relevance import is_confirmed
from fourgot_search.searches.asking import Reply
from fourgot_search.searches.planning import Plan
from fourgot_search.searches.revisits import Batches
from fourgot_search.upstreams.cache import EngineResults
from fourgot_search.upstreams.pacing import TOO_SLOW

MAX_CORRECTIONS = 2
MAX_RELATED = 8
DATE = re.compile(r"\d{4}(-\d\d){0,2}")  # a result's may be only a year or a month


class UpdateBuilder:
    def __init__(
        self,
        request: SearchRequest,
        operators: Operators,
        plan: Plan,
        merger: Merger,
        batches: Batches,
        seen: Container[str],
        hooks: Hooks,
        cutoff: float,
    ) -> None:
        """`seen` holds the results of earlier pages, and `cutoff` is when to stop waiting for plugins."""
        self._request = request
        self._operators = operators
        self._merger = merger
        self._batches = batches
        self._seen = seen
        self._hooks = hooks
        self._cutoff = cutoff
        self._now = asyncio.get_running_loop().time
        self._started = self._now()
        self._asked = len(plan.queries)
        self._next = SearchUpdate(reports=plan.left_out, notices=plan.notices)
        self._unmerged: dict[int, list[tuple[Voter, list[Result]]]] = defaultdict(list)  # by batch
        self._accepted: list[list[Result]] = []
        self._doubted: list[Reply] = []
        self._corrections: set[str] = set()
        self._related: Counter[str] = Counter()
        self.hits_sent = 0

    @property
    def has_quorum(self) -> bool:
        return 2 * len(self._accepted) >= self._asked

    @property
    def has_news(self) -> bool:
        return bool(self._unmerged)

    async def add(self, batch: Sequence[Reply]) -> None:
        """Results that seem unrelated wait for the end, since other engines may yet confirm them."""
        self._doubted += [reply for reply in batch if reply.found.outcome == "unrelated"]
        await self._accept([reply for reply in batch if reply.found.outcome != "unrelated"])

    async def close(self, silent: Collection[str]) -> None:
        """`silent` are the engines that did not answer."""
        await self._accept([Reply(engine, self._if_confirmed(found)) for engine, found, _ in self._doubted])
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
        if self._request.params.newest:
            update.hits = _reordered(update.hits, sorted(update.hits, key=_published, reverse=True))
        elif self._batches.has_other_pins:
            update.hits.sort(key=lambda hit: hit.rule != "pin")
        self._unmerged.clear()
        self._batches.advance()
        self.hits_sent += len(update.hits)
        if last:
            update.last = True
            update.related = [text for text, _ in self._related.most_common(MAX_RELATED)]
            update.filtered = self._merger.filtered
            if self._hooks.notice:
                update.notices.append(self._hooks.notice)
        return update

    def _if_confirmed(self, doubted: EngineResults) -> EngineResults:
        terms, language = self._operators.terms, self._request.params.language
        if is_confirmed(terms, language, doubted.results, self._accepted):
            return EngineResults("ok", results=doubted.results)
        return EngineResults(doubted.outcome, doubted.detail)

    async def _accept(self, replies: Sequence[Reply]) -> None:
        if self._seen:
            replies = [self._without_seen(reply) for reply in replies]
        if self._request.params.since or self._request.params.until:
            replies = [self._within_dates(reply) for reply in replies]
        lists = {engine.id: found.results for engine, found, _ in replies if found.results}
        try:
            async with asyncio.timeout_at(self._cutoff):
                lists |= await self._hooks.run(ON_RESULT, lists, {}) if lists else {}
        except TimeoutError:
            replies = [Reply(engine, EngineResults("timeout", TOO_SLOW)) for engine, _, _ in replies]
        for engine, found, _ in replies:
            if found.outcome in ("paced", "suspended"):
                self._asked -= 1
            elif found.outcome in ("ok", "empty"):
                batch = self._batches.of(engine.id)
                self._note_suggestions(found)
                if found.results:
                    voter = Voter(
                        engine.id, engine.info.category, engine.weight, engine.index, engine.info.private
                    )
                    self._unmerged[batch].append((voter, lists[engine.id]))
                    self._accepted.append(found.results)
            self._report(engine.id, found)

    def _without_seen(self, reply: Reply) -> Reply:
        engine, found, _ = reply
        new = [result for result in found.results if page_of(result, engine.info.category) not in self._seen]
        return Reply(engine, replace(found, results=new))

    def _within_dates(self, reply: Reply) -> Reply:
        """A result with no date stays if its engine applied the range, or never gives dates."""
        engine, found, _ = reply
        params, traits = self._request.params, engine.spec.traits

        def is_within(result: Result) -> bool:
            if not (day := DATE.match(result.published)):
                return traits.date_range or not traits.dated
            return params.since[: day.end()] <= day[0] <= (params.until or "9999")[: day.end()]

        return Reply(engine, replace(found, results=list(filter(is_within, found.results))))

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
        return _reordered(hits, [hits[place] for place in order])

    def _report(self, engine: str, found: EngineResults) -> None:
        seconds = round(self._now() - self._started, 3)
        self._next.reports.append(
            EngineReport(engine, found.outcome, found.detail, len(found.results), seconds)
        )


def _reordered(before: list[Hit], after: list[Hit]) -> list[Hit]:
    """Pinned sites stay first. Each place keeps its score, since clients sort by it."""
    after = sorted(after, key=lambda hit: hit.rule != "pin")
    return [replace(hit, score=earlier.score) for hit, earlier in zip(after, before, strict=True)]


def _published(hit: Hit) -> str:
    """In UTC, so that it sorts as text."""
    published = hit.result.published
    with suppress(ValueError, OverflowError):
        if (moment := datetime.fromisoformat(published)).tzinfo:
            return moment.astimezone(UTC).isoformat()
    return published if DATE.match(published) else ""
