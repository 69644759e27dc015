"""Which passages answer a question. Words pick the candidates, and the local ranker orders them."""

import asyncio
import time
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Protocol

import regex

from fourgot_research.evidence.bm25 import WordScorer
from fourgot_research.evidence.documents import Document
from fourgot_research.evidence.passages import Passage
from fourgot_research.evidence.questions import Question
from fourgot_research.evidence.sentences import Sentence
from fourgot_research.evidence.words import terms

KEPT = 60  # passages of each document
ALWAYS_READ = 50  # passages of each document, however late it is
CANDIDATES = 24  # passages that the ranker reads
CANDIDATE_SHARE = 0.5  # of the best score by words
FINALISTS = 3  # passages whose sentences it then reads one by one
FINALIST_MARGIN = 4
TITLE_CHARACTERS = 80

# Scores are on the ranker's scale, which runs from about -11 to 11.
WORDS_WEIGHT = 6
SENTENCE_WEIGHT = 0.5
REPLY_PENALTY = 0.3
OPENING_BONUS = 0.3  # pages define their subject first
FRAGMENT_PENALTY = 2.5  # for a title, a caption or a question
SHAPE_BONUS = {("steps", "code"): 1.0, ("steps", "list"): 1.0, ("list", "list"): 1.5}

FOUND_SCORE = 4.0
MISSING_WEIGHT = 6
FOUND_BY_WORDS = 0.2

FULL_STOP = regex.compile(r"[.!…。！۔।։።:：][\p{Pe}\p{Pf}\"'“]*(?:\[\d{1,3}\])*$")


class Ranker(Protocol):
    async def rank(self, question: str, passages: list[str], *, seconds: float) -> list[float] | None: ...


@dataclass
class Ranked:
    document: Document
    passage: Passage
    score: float
    sentence_scores: list[float]
    by_ranker: float | None = None

    @property
    def best_sentence(self) -> Sentence:
        return self.passage.sentences[self.sentence_scores.index(max(self.sentence_scores))]

    def in_context(self, text: str) -> str:
        title = self.document.source.title[:TITLE_CHARACTERS]
        heading = "" if self.passage.heading in title else self.passage.heading
        return ". ".join(filter(None, [title, heading, text]))


@dataclass
class Ranking:
    question: Question
    documents: list[Document]
    passages: list[Ranked]  # best first
    missing: float = 0  # the share of the question's words that no page has
    by_words: float = 0  # the best score by words
    sides: "list[Ranking]" = field(default_factory=list)  # of a comparison

    @property
    def by_ranker(self) -> float | None:
        return max((each.by_ranker for each in self.passages if each.by_ranker is not None), default=None)

    @property
    def found(self) -> bool:
        """Whether the pages seem to answer the question."""
        if not self.passages or self.question.shape == "summary":
            return bool(self.passages)
        if self.sides and all(side.found for side in self.sides):
            return True
        if self.by_ranker is None:
            return self.by_words >= FOUND_BY_WORDS
        return self.by_ranker + WORDS_WEIGHT * self.by_words - MISSING_WEIGHT * self.missing >= FOUND_SCORE


async def rank_passages(
    question: Question, documents: list[Document], ranker: Ranker | None, *, seconds: float
) -> Ranking:
    """Short of time, it leaves out the ranker, and then the ends of long pages."""
    deadline = time.monotonic() + seconds
    ranking = await asyncio.to_thread(rank_by_words, question, documents, seconds / 3)
    if ranker and question.shape != "summary":
        for each in (ranking, *ranking.sides):
            await _rerank(each, ranker, deadline)
    return ranking


def rank_by_words(question: Question, documents: list[Document], seconds: float) -> Ranking:
    pages = _read(documents, time.monotonic() + seconds)
    ranking = _rank(question, pages)
    ranking.sides = [_rank(side, pages) for side in question.sides]
    return ranking


def _read(documents: list[Document], deadline: float) -> dict[Document, list[Passage]]:
    """All pages advance together, so that running out of time leaves out none of them."""
    pages: dict[Document, list[Passage]] = {document: [] for document in documents}
    for count, passages in enumerate(zip_longest(*(document.passages() for document in pages))):
        if count >= ALWAYS_READ and time.monotonic() > deadline:
            break
        for page, passage in zip(pages.values(), passages, strict=True):
            if passage and passage.terms:
                page.append(passage)
    return pages


def _rank(question: Question, pages: dict[Document, list[Passage]]) -> Ranking:
    scorer = WordScorer(question, pages)
    ranking = Ranking(question, list(pages), [], scorer.missing)
    side = set(terms(question.side))
    for document, page in pages.items():
        scores = scorer.score_page(document, page)
        for at in sorted(range(len(page)), key=lambda at: -scores[at])[:KEPT]:
            passage = page[at]
            if side and side.isdisjoint({*passage.terms, *passage.context_terms, *document.title_terms}):
                continue
            sentences = scorer.score_sentences(document, passage)
            by_words = (scores[at] + max(sentences)) / 2
            ranking.by_words = max(ranking.by_words, by_words)
            score = WORDS_WEIGHT * by_words + _prior(question, passage, at)
            sentence_scores = [
                WORDS_WEIGHT * each
                - FRAGMENT_PENALTY * (passage.block.is_prose and not _tells(question, sentence))
                for each, sentence in zip(sentences, passage.sentences, strict=True)
            ]
            ranking.passages.append(Ranked(document, passage, score, sentence_scores))
    ranking.passages.sort(key=lambda each: -each.score)
    return ranking


def _prior(question: Question, passage: Passage, position: int) -> float:
    """What a passage gains or loses by its form and its place, whatever it says."""
    block = passage.block
    is_fragment = block.is_prose and not any(_tells(question, each) for each in passage.sentences)
    return (
        SHAPE_BONUS.get((question.shape, block.kind), 0)
        + OPENING_BONUS / (1 + position / 2)
        - REPLY_PENALTY * block.is_reply
        - FRAGMENT_PENALTY * is_fragment
    )


def _tells(question: Question, sentence: Sentence) -> bool:
    """A title that repeats the question matches it perfectly, and answers nothing."""
    is_statement = FULL_STOP.search(sentence.text) or ": " in sentence.text or len(sentence.terms) > 12
    return bool(is_statement) and not question.weights.keys() >= set(sentence.terms)


async def _rerank(ranking: Ranking, ranker: Ranker, deadline: float) -> None:
    async def score(texts: list[tuple[Ranked, str]]) -> list[float] | None:
        asked = ranking.question.standalone
        keyed = [(each.document.scores, (asked, each.in_context(text))) for each, text in texts]
        if new := [(known, key) for known, key in keyed if key not in known]:
            scores = await ranker.rank(
                asked, [text for _, (_, text) in new], seconds=deadline - time.monotonic()
            )
            if scores is None:
                return None
            for (known, key), value in zip(new, scores, strict=True):
                known[key] = value
        return [known[key] for known, key in keyed]

    passages = ranking.passages
    candidates = [each for each in passages[:CANDIDATES] if each.score >= CANDIDATE_SHARE * passages[0].score]
    scores = await score([(each, each.passage.text) for each in candidates])
    if not scores:
        return
    for each, by_ranker in zip(candidates, scores, strict=True):
        each.by_ranker = by_ranker
        each.score += by_ranker
    for each in passages[len(candidates) :]:
        each.score += min(scores)
    passages.sort(key=lambda each: -each.score)

    finalists = [each for each in passages[:FINALISTS] if each.score >= passages[0].score - FINALIST_MARGIN]
    finalists = [
        each for each in finalists if each.passage.block.kind != "code" and len(each.sentence_scores) > 1
    ]
    scores = await score([(each, sentence.text) for each in finalists for sentence in each.passage.sentences])
    if not scores:
        return
    in_order = iter(scores)
    for each in finalists:
        own = [next(in_order) for _ in each.sentence_scores]
        each.sentence_scores = [*map(sum, zip(each.sentence_scores, own, strict=True))]
        each.score += SENTENCE_WEIGHT * (max(own) - (each.by_ranker or 0))
        each.by_ranker = max(each.by_ranker or 0, *own)
    passages.sort(key=lambda each: -each.score)
