"""One search's batches, from the engines through the plugins into the merger."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from fourgot.bus import BusError
from fourgot.hooks import Hooks
from fourgot.messages.plugins import ON_RESULT, OnResult
from fourgot.messages.search import EngineReport, Result
from fourgot_search.asking import TOO_SLOW, Asker, Question
from fourgot_search.cache import Answer, Found
from fourgot_search.catalogue import Source
from fourgot_search.merging import Merger, Voter
from fourgot_search.relevance import deserves_pardon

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
        self._in_hand: set[str] = set()  # ...and those of them whose answer is here, waiting for plugins
        self._batches: list[list[Result]] = []
        self._doubted: list[tuple[Source, Answer]] = []
        self.reports: list[EngineReport] = []

    def is_complete(self) -> bool:
        return not self._awaited

    def has_quorum(self) -> bool:
        return self.is_complete() or (2 * len(self._batches) >= self._asked and not self._in_hand)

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
        for source, answer in self._doubted:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(plugins_by):
                    await self._settle_doubt(source, answer)
        for engine in sorted(self._awaited):
            self._report(engine, Answer("timeout", TOO_SLOW))

    async def _hear(self, question: Question, found: Found, turn_by: float) -> None:
        source = question.source
        try:
            answer = await self._asker.answer(question, found, turn_by)
        except BusError:
            answer = Answer("error", "was not asked, because Redis cannot be reached")
        if not self._open:
            return
        if answer.outcome == "unrelated":
            self._doubted.append((source, answer))
            self._awaited.discard(source.id)
            self._changed.set()
        else:
            await self._accept(source, answer)

    async def _settle_doubt(self, source: Source, answer: Answer) -> None:
        self._awaited.add(source.id)
        if deserves_pardon(self._terms, self._language, answer.results, self._batches):
            await self._accept(source, Answer("ok", results=answer.results))
        else:
            self._report(source.id, Answer(answer.outcome, answer.detail))

    async def _accept(self, source: Source, answer: Answer) -> None:
        if answer.outcome in ("paced", "suspended"):
            self._asked -= 1
        if answer.results:
            self._in_hand.add(source.id)
            results = await self._hooks.run(ON_RESULT, OnResult(source.id, answer.results), answer.results)
            self._in_hand.remove(source.id)
            self._merger.add(Voter(source.id, source.info.category, source.weight, source.index), results)
            self._batches.append(answer.results)
        self._report(source.id, answer)

    def _report(self, engine: str, answer: Answer) -> None:
        seconds = round(self._loop.time() - self._started, 3)
        self.reports.append(EngineReport(engine, answer.outcome, answer.detail, len(answer.results), seconds))
        self._awaited.discard(engine)
        self._changed.set()
