"""Which passages answer a question, and how sure that is. Words pick candidates for the local models."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from fourgot_research.retrieval.candidates import Ranked, find_candidates, in_order
from fourgot_research.retrieval.doubts import is_about_another, is_risky_to_run
from fourgot_research.retrieval.fitted import Basis, Signals, chance
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.names import lacks_name, spelled_out
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.summaries import key_passages

LOOKS = (20, 48, 150)  # passages that the ranker reads: at first, if unsure, and if nothing is found
# The least chance that the pages answer, for `found`, and that the quotes are right, for `sure`. Words
# alone cannot tell a missing answer from one in other words, so they give up later.
THRESHOLDS: dict[Basis, tuple[float, float]] = {
    "words": (0.3, 0.75),
    "multilingual ranker": (0.4, 0.7),
    "ranker": (0.55, 0.74),
    "reader": (0.55, 0.74),
}
IN_DOUBT = 0.5  # the confidence at most
CLEAR_MARGIN = 5  # the reader's, with which a passage that has all of the question's words is found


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
    signals: Signals = field(default_factory=dict)  # of the best passage, and of the question

    @property
    def confidence(self) -> float | None:
        """The chance that the quotes answer the question. A summary has none."""
        if self.question.wants_summary:
            return None
        if self.question.clauses:
            return min(part.confidence or 0 for part in self.parts)
        if not self.passages:
            return 0
        fitted = chance(f"right by {self.basis}", self.signals)
        if is_about_another(self.passages[0], self.signals) or is_risky_to_run(self.passages, self.signals):
            return min(fitted, IN_DOUBT)
        return fitted

    @property
    def found(self) -> bool:
        if not self.passages or self.question.wants_summary:
            return bool(self.passages)
        if self.question.clauses:  # the models have read only for those
            return any(part.found for part in self.parts)
        is_found = chance(f"found by {self.basis}", self.signals) >= THRESHOLDS[self.basis][0]
        has_grounds = self.basis != "words" or bool(self.signals["words"])  # a title that fits is not enough
        is_clear = not self.signals["words lacking"] and self.signals.get("reader", 0) >= CLEAR_MARGIN
        return (is_found and has_grounds) or is_clear or any(part.found for part in self.parts)

    @property
    def sure(self) -> bool:
        if self.question.clauses or not self.found:
            return self.found and all(part.sure for part in self.parts)
        is_likely = self.confidence is None or self.confidence >= THRESHOLDS[self.basis][1]
        return is_likely and all(part.sure for part in self.parts)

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
    question = await asyncio.to_thread(spelled_out, question, sources)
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
    question, best = ranking.question, ranking.passages[0]
    return best.signals | {
        "top score": max((e.signals["ranker"] for e in ranking.passages if "ranker" in e.signals), default=0),
        "words": best.has_words,
        "share": sum(
            each.share for each in ranking.passages if each.best_sentence.text == best.best_sentence.text
        ),
        "many": question.shape != "fact" or bool(question.sides),
        "asks for figure": question.wants_figure,
        "asks for steps": question.shape == "steps",
        "lacks name": not question.sides and lacks_name(question, best.source, best.passage),
    }


class _Reading:
    """Each step refines the one before, so it can be cut short after any of them."""

    def __init__(self, ranking: Ranking, models: Models, deadline: float) -> None:
        self._ranking = ranking
        self._models = models
        self._deadline = deadline
        self._question = ranking.question.standalone
        asked, best = ranking.question.language, ranking.passages[0]
        is_like_the_page = best.signals["words on page"] > 0.5  # a short question's language is a weak guess
        self._language = best.source.language if asked in ("en", None) or is_like_the_page else asked or "en"

    async def run(self) -> None:
        ranking, by_words = self._ranking, self._ranking.passages
        for count in LOOKS[:1] if ranking.question.side else LOOKS:
            candidates = by_words[:count]
            scores = await self._rank([(each, each.in_context(each.passage.text)) for each in candidates])
            if not scores:
                return
            for each, score in zip(candidates, scores, strict=True):
                each.signals["ranker"] = score
            for each in by_words[count:]:
                each.share = 0
            ranking.passages = in_order(candidates, "order by ranker") + by_words[count:]
            ranking.basis = "ranker" if self._language == "en" else "multilingual ranker"
            await self._read_closely(ranking.passages[0])
            ranking.signals = _signals(ranking)
            if count >= len(by_words) or (ranking.sure if count == LOOKS[0] else ranking.found):
                return

    async def _read_closely(self, best: Ranked) -> None:
        """A page on the right subject scores well by its title alone, so that score is a signal too."""
        sentences = best.passage.sentences if best.passage.kind in ("prose", "list") else []
        if best.passage.is_prose:  # the ranker read the sentence before it too, and may have scored that
            sentences = [*best.passage.lead, *sentences]
        texts = [best.title, *(best.in_context(each.text) for each in sentences)]
        if scores := await self._rank([(best, text) for text in texts]):
            best.signals["title"], *scores = scores
        if scores:
            best.signals["best sentence"] = max(scores)
            best.best_sentence = sentences[scores.index(max(scores))]
        text = best.in_context(best.passage.text)
        # A word that the passage has in other words costs it little; one that it truly lacks costs much.
        rest = " ".join(word for word in self._question.split() if not any(e in word for e in best.lacking))
        for score in await self._rank([(best, text)], rest) or ():
            best.signals["cost of lacking words"] = score - best.signals["ranker"]
        if "reader" not in best.signals:
            spans = await self._models.read(
                self._question, [text], seconds=self._seconds, language=self._language
            )
            for start, end, margin in spans or ():
                best.signals["reader"], best.highlight = margin, text[start:end].strip()
        if "reader" in best.signals:
            self._ranking.basis = "reader"

    async def _rank(self, texts: list[tuple[Ranked, str]], question: str = "") -> list[float] | None:
        question = question or self._question
        keys = [(each.source, (self._language, question, text)) for each, text in texts]
        if new := list(dict.fromkeys((source, key) for source, key in keys if key not in source.scores)):
            scores = await self._models.rank(
                question, [key[-1] for _, key in new], seconds=self._seconds, language=self._language
            )
            if scores is None:
                return None
            for (source, key), score in zip(new, scores, strict=True):
                source.scores[key] = score
        return [source.scores[key] for source, key in keys]

    @property
    def _seconds(self) -> float:
        return self._deadline - time.monotonic()
