"""Which passages answer a question, and how sure that is. Words pick candidates for the local models."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from fourgot_research.retrieval.candidates import Ranked, find_candidates, in_order
from fourgot_research.retrieval.fitted import Basis, Signals, chance
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.names import lacks_name
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.summaries import key_passages

LOOKS = (24, 60, 150)  # passages that the ranker reads: at first, if unsure, and if nothing is found
FINALISTS = 3  # those that the reader reads, and that say how sure the answer is
FOUND = 0.5  # the least chance that the pages answer
SURE = 0.72  # the least chance that the quotes are right


class Models(Protocol):
    """Each gives None where its model cannot help."""

    async def rank(
        self, question: str, passages: Sequence[str], *, seconds: float, language: str
    ) -> list[float] | None: ...

    async def read(
        self, question: str, passages: Sequence[str], *, seconds: float, language: str
    ) -> Sequence[tuple[int, int, float]] | None: ...


@dataclass(repr=False)  # it would spell out every document many times
class Ranking:
    question: Question
    sources: list[IndexedSource]
    passages: list[Ranked]  # best first
    parts: "list[Ranking]" = field(default_factory=list)  # for its clauses, or the sides of a comparison
    basis: Basis = "words"
    signals: Signals = field(default_factory=dict)  # of the finalists

    @property
    def confidence(self) -> float | None:
        """The chance that the quotes answer the question. A summary has none."""
        if self.question.wants_summary:
            return None
        if self.question.clauses:
            return min(part.confidence or 0 for part in self.parts)
        fitted = chance(f"right by {self.basis}", self.signals) if self.passages else 0
        return min(fitted, 0.5) if self.signals.get("lacks name") else fitted

    @property
    def found(self) -> bool:
        if not self.passages or self.question.wants_summary:
            return bool(self.passages)
        is_found = chance(f"found by {self.basis}", self.signals) >= FOUND
        return is_found or any(part.found for part in self.parts)

    @property
    def sure(self) -> bool:
        is_likely = self.confidence is None or self.confidence >= SURE
        return is_likely and self.found and all(part.passages for part in self.parts)

    @property
    def is_complete(self) -> bool:
        return self.sure

    @property
    def unanswered(self) -> list[Question]:
        """Of the question's clauses."""
        return [part.question for part in self.parts if self.question.clauses and not part.found]


async def rank_passages(
    question: Question, sources: list[IndexedSource], models: Models | None, *, seconds: float
) -> Ranking:
    """Short of time, the models read less, or nothing."""
    if question.wants_summary:
        return Ranking(question, sources, await asyncio.to_thread(key_passages, question, sources))
    questions = [question, *(question.clauses or question.sides)]
    ranking, *parts = [await asyncio.to_thread(_by_words, each, sources) for each in questions]
    deadline = time.monotonic() + seconds
    for each in parts if question.clauses else (ranking, *parts):
        if models and each.passages:
            await _Reading(each, models, deadline).run()
    ranking.parts = parts
    return ranking


def _by_words(question: Question, sources: list[IndexedSource]) -> Ranking:
    ranking = Ranking(question, sources, find_candidates(question, sources))
    ranking.signals = _signals(ranking)
    return ranking


def _signals(ranking: Ranking) -> Signals:
    if not ranking.passages:
        return {}
    question, finalists = ranking.question, ranking.passages[:FINALISTS]
    best = finalists[0]
    signals = dict(best.signals)
    for name in ("ranker", "reader", "best sentence"):
        if values := [each.signals[name] for each in finalists if name in each.signals]:
            signals[name] = max(values)
    return signals | {
        "share": sum(each.share for each in finalists),
        "many": question.shape != "fact" or bool(question.sides),
        "no figure": question.wants_figure and not any(each.signals["figure"] for each in finalists),
        "lacks name": not question.sides and lacks_name(question, best.source, best.passage),
    }


class _Reading:
    """Each step refines the one before, so it can be cut short after any of them."""

    def __init__(self, ranking: Ranking, models: Models, deadline: float) -> None:
        self._ranking = ranking
        self._models = models
        self._deadline = deadline
        self._question = ranking.question.standalone
        asked = ranking.question.language
        self._language = ranking.passages[0].source.language if asked in ("en", None) else asked or "en"

    async def run(self) -> None:
        ranking, by_words = self._ranking, self._ranking.passages
        for count in LOOKS[:1] if ranking.question.side else LOOKS:
            candidates = by_words[:count]
            scores = await self._rank([(each, each.in_context(each.passage.text)) for each in candidates])
            titles = scores and await self._rank([(each, each.title) for each in candidates])
            if not (scores and titles):
                return
            for each, score, title in zip(candidates, scores, titles, strict=True):
                each.signals |= {"ranker": score, "title": title}
            for each in by_words[count:]:
                each.share = 0
            ranking.passages = in_order(candidates, "order by ranker") + by_words[count:]
            ranking.basis = "ranker" if self._language == "en" else "multilingual ranker"
            await self._read_finalists()
            ranking.signals = _signals(ranking)
            if count >= len(by_words) or (ranking.sure if count == LOOKS[0] else ranking.found):
                return

    async def _read_finalists(self) -> None:
        finalists = self._ranking.passages[:FINALISTS]
        for each in finalists:
            sentences = each.passage.sentences if each.passage.kind in ("prose", "list") else []
            scores = len(sentences) > 1 and await self._rank(
                [(each, each.in_context(s.text)) for s in sentences]
            )
            each.signals["best sentence"] = max(scores or [each.signals["ranker"]])
            if scores:
                each.best_sentence = sentences[scores.index(max(scores))]
        unread = [each for each in finalists if "reader" not in each.signals]
        texts = [each.in_context(each.passage.text) for each in unread]
        spans = await self._models.read(self._question, texts, seconds=self._seconds, language=self._language)
        for each, text, (start, end, margin) in zip(unread, texts, spans or (), strict=False):
            each.signals["reader"], each.highlight = margin, text[start:end].strip()
        if any("reader" in each.signals for each in finalists):
            self._ranking.basis = "reader"

    async def _rank(self, texts: list[tuple[Ranked, str]]) -> list[float] | None:
        keys = [(each.source, (self._language, self._question, text)) for each, text in texts]
        if new := list(dict.fromkeys((source, key) for source, key in keys if key not in source.scores)):
            scores = await self._models.rank(
                self._question, [key[-1] for _, key in new], seconds=self._seconds, language=self._language
            )
            if scores is None:
                return None
            for (source, key), score in zip(new, scores, strict=True):
                source.scores[key] = score
        return [source.scores[key] for source, key in keys]

    @property
    def _seconds(self) -> float:
        return self._deadline - time.monotonic()
