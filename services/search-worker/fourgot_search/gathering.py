"""One search's answers, from the engines through the plugins into the merger.

Answers that arrive together are handled together, since messages are much of what a search costs.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from fourgot.hooks import Hooks
from fourgot.messages.plugins import ON_RESULT
from fourgot.messages.search import EngineReport, Result
from fourgot_search.asking import TOO_SLOW, Asker, Heard, Question
from fourgot_search.cache import Answer, Found
from fourgot_search.catalogue import Source
from fourgot_search.merging import Merger, Voter
from fourgot_search.relevance import is_confirmed

LINGER_SECONDS = 0.015  # engines that answer this close together are a batch

# A request outlives a search that stops waiting for it: its answer is still cached and its failure counted.
_requests: set[asyncio.Task[None]] = set()


class Gathering:
    def __init__(self, asker: Asker, hooks: Hooks, merger: Merger, terms: str, language: str) -> None:
        self._asker = asker
        self._hooks = hooks
        self._merger = merger
        self._terms = terms
        self._language = language
        self._loop = asyncio.get_running_loop()
        self._started = self._loop.time()
        self._changed = asyncio.Event()
        self._open = True
        self._asked = 0
        self._awaited: set[str] = set()  # engines that have not been reported on...
        self._in_hand: set[str] = set()  # ...and those of them whose answer is here, on its way to the merger
        self._batch: list[Heard] = []
        self._accepted: list[list[Result]] = []
        self._doubted: list[tuple[Source, Answer]] = []
        self.reports: list[EngineReport] = []

    def is_complete(self) -> bool:
        return not self._awaited

    def has_quorum(self) -> bool:
        return self.is_complete() or (2 * len(self._accepted) >= self._asked and not self._in_hand)

    def has_news(self) -> bool:
        return self.is_complete() or self._merger.has_news

    async def start(self, questions: list[Question], turn_by: float) -> None:
        self._asked = len(questions)
        self._awaited = {question.source.id for question in questions}
        for question, found in zip(questions, await self._asker.look_up(questions), strict=True):
            task = asyncio.create_task(self._hear(question, found, turn_by))
            _requests.add(task)
            task.add_done_callback(_requests.discard)

    async def until(self, condition: Callable[[], bool], deadline: float) -> None:
        if condition():
            return
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                while not condition():
                    self._changed.clear()
                    await self._changed.wait()

    async def close(self, plugins_by: float) -> None:
        """Take no more answers, let the plugins finish with those in hand, and report on the rest."""
        self._open = False
        await self.until(lambda: not self._in_hand, plugins_by)
        if self._doubted:
            self._awaited.update(source.id for source, _ in self._doubted)
            with suppress(TimeoutError):
                async with asyncio.timeout_at(plugins_by):
                    await self._accept([(source, self._verdict(answer)) for source, answer in self._doubted])
        for engine in sorted(self._awaited):
            self._report(engine, Answer("timeout", TOO_SLOW))

    async def _hear(self, question: Question, found: Found, turn_by: float) -> None:
        heard = await self._asker.answer(question, found, turn_by)
        if not self._open:
            await self._asker.settle([heard])
            return
        self._in_hand.add(question.source.id)
        self._batch.append(heard)
        if self._has_heard_all():
            self._changed.set()
        if len(self._batch) == 1:  # the first to arrive sees the batch through
            await self.until(self._has_heard_all, self._loop.time() + LINGER_SECONDS)
            batch, self._batch = self._batch, []
            await self._asker.settle(batch)
            await self._sift(batch)

    def _has_heard_all(self) -> bool:
        return self._awaited <= self._in_hand

    async def _sift(self, batch: list[Heard]) -> None:
        """An answer that seems unrelated waits, for the other engines may yet vouch for it."""
        trusted = []
        for source, answer, _ in batch:
            if answer.outcome == "unrelated":
                self._doubted.append((source, answer))
                self._stop_awaiting(source.id)
            else:
                trusted.append((source, answer))
        await self._accept(trusted)

    def _verdict(self, doubted: Answer) -> Answer:
        if is_confirmed(self._terms, self._language, doubted.results, self._accepted):
            return Answer("ok", results=doubted.results)
        return Answer(doubted.outcome, doubted.detail)

    async def _accept(self, answers: list[tuple[Source, Answer]]) -> None:
        found = {source.id: answer.results for source, answer in answers if answer.results}
        changed = await self._hooks.run(ON_RESULT, found, {}) if found else {}
        for source, answer in answers:
            if answer.outcome in ("paced", "suspended"):
                self._asked -= 1
            if answer.results:
                voter = Voter(source.id, source.info.category, source.weight, source.index)
                self._merger.add(voter, changed.get(source.id, answer.results))
                self._accepted.append(answer.results)
            self._report(source.id, answer)

    def _report(self, engine: str, answer: Answer) -> None:
        seconds = round(self._loop.time() - self._started, 3)
        self.reports.append(EngineReport(engine, answer.outcome, answer.detail, len(answer.results), seconds))
        self._stop_awaiting(engine)

    def _stop_awaiting(self, engine: str) -> None:
        self._awaited.discard(engine)
        self._in_hand.discard(engine)
        self._changed.set()
