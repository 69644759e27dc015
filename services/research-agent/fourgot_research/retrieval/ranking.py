"""Which passages answer a question, if any does. Words pick the candidates, and the ranker orders them."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Protocol

import regex

from fourgot_research.language.sentences import Sentence
from fourgot_research.retrieval.documents import Document
from fourgot_research.retrieval.old.bm25 import Match, match_passages
from fourgot_research.retrieval.old.passages import SECTION_NUMBER, Passage
from fourgot_research.retrieval.questions import Question

CANDIDATES = 24  # passages that the ranker reads
CANDIDATE_SHARE = 0.3  # of the best score by words
FINALISTS = 5  # passages whose sentences it then reads one by one
JUDGED = 3  # and those that decide whether the pages answer at all
FINALIST_MARGIN = 5
TITLE_CHARACTERS = 80

# Scores are on the ranker's scale, which runs from about -11 to 11.
WORDS_WEIGHT = 4
WORDS_ALONE_WEIGHT = 12
SENTENCE_WEIGHT = 0.5
REPLY_PENALTY = 0.5
FRAGMENT_PENALTY = 3  # for a title, a caption or a question
OPENING_BONUS = 0.8  # pages say first what matters most
OPENING_PASSAGES = 60
ROW_BONUS = 1.5  # the ranker has learnt from prose
SHAPE_BONUS = {("steps", "code"): 2.0, ("steps", "list"): 1.0, ("list", "list"): 3.5}
OUTLINE_BONUS = 5  # if the question is about its subject; the ranker makes little of bare headings

# A page on the right subject scores well by its title alone, so that part of a score is discounted.
TITLE_DISCOUNT = 0.4
ALONE_SHARE = 0.25  # of the score of the best sentence without the title
MISSING_PENALTY = 4  # for a page that lacks all the question's words
MAX_PRIOR = 1.5  # having the right form does not make a passage an answer
FOUND_CONFIDENCE = 0.3
FOUND_BY_WORDS = 0.12

FULL_STOP = regex.compile(r"[.!…。！۔।։።:：][\p{Pe}\p{Pf}\"'“]*(?:\[\d{1,3}\])*$")


class Ranker(Protocol):
    async def rank(self, question: str, passages: list[str], *, seconds: float) -> list[float] | None: ...


@dataclass(eq=False)
class Ranked:
    match: Match
    prior: float  # what it gains or loses by its form and its place, whatever it says
    score: float
    sentence_scores: list[float]
    loss: float = 0  # how much lower the ranker scores its best sentence than the whole

    @property
    def document(self) -> Document:
        return self.match.document

    @property
    def passage(self) -> Passage:
        return self.match.passage

    @property
    def best_sentence(self) -> Sentence:
        return self.passage.sentences[self.sentence_scores.index(max(self.sentence_scores))]

    def in_context(self, text: str) -> str:
        """Under the page's title, the names that the page is about, and the passage's heading."""
        title = SECTION_NUMBER.sub("", self.document.source.title)[:TITLE_CHARACTERS]
        topics = " ".join(name for name in self.match.topics if name.casefold() not in title.casefold())
        return ". ".join(filter(None, [f"{topics} {title}".strip(), text and self.under_heading(text)]))

    def under_heading(self, text: str) -> str:
        heading = ": ".join(each for each in self.passage.headings if each not in self.document.source.title)
        return f"{heading}. {text}" if heading else text


@dataclass
class Ranking:
    question: Question
    documents: list[Document]
    passages: list[Ranked]  # best first
    parts: "list[Ranking]" = field(default_factory=list)  # for its clauses, or the sides of a comparison
    confidence: float | None = None  # that the best passage answers, if the ranker has read it

    @property
    def found(self) -> bool:
        if not self.passages or self.question.wants_summary:
            return bool(self.passages)
        if any(part.found for part in self.parts):
            return True
        if self.confidence is None:
            return any(each.match.held and each.match.score >= FOUND_BY_WORDS for each in self.passages)
        return self.confidence >= FOUND_CONFIDENCE

    @property
    def unanswered(self) -> list[Question]:
        """Of the question's clauses."""
        return [part.question for part in self.parts if self.question.clauses and not part.found]

    @property
    def is_complete(self) -> bool:
        return self.found and not self.unanswered


async def rank_passages(
    question: Question, documents: list[Document], ranker: Ranker | None, *, seconds: float
) -> Ranking:
    """Short of time, it leaves out the ranker, and then the ends of long pages."""
    deadline = time.monotonic() + seconds
    question = await asyncio.to_thread(question.spelled_out, [document.text for document in documents])
    questions = [question, *(question.clauses or question.sides)]
    ranking, *parts = [
        await asyncio.to_thread(_rank_by_words, each, documents, seconds / 3 / len(questions))
        for each in questions
    ]
    ranking.parts = parts
    if ranker and not question.wants_summary:
        for each in (*parts, ranking):
            await _Reranker(each, ranker, deadline).run()
    return ranking


def _rank_by_words(question: Question, documents: list[Document], seconds: float) -> Ranking:
    passages = []
    for match in match_passages(question, documents, seconds):
        prior, is_prose = _prior(question, match), match.passage.block.is_prose
        sentence_scores = [
            WORDS_ALONE_WEIGHT * score - FRAGMENT_PENALTY * (is_prose and not _tells(question, sentence))
            for score, sentence in zip(match.sentence_scores, match.passage.sentences, strict=True)
        ]
        passages.append(Ranked(match, prior, WORDS_ALONE_WEIGHT * match.score + prior, sentence_scores))
    return Ranking(question, documents, sorted(passages, key=lambda each: -each.score))


def _prior(question: Question, match: Match) -> float:
    block = match.passage.block
    sentences = match.passage.sentences
    is_fragment = block.is_prose and (
        sentences[-1].text.endswith("?") or not any(_tells(question, each) for each in sentences)
    )
    is_subject = 2 * len(match.passage.context_terms.intersection(question.terms)) >= len(question.terms)
    return (
        SHAPE_BONUS.get((question.shape, block.kind), 0)
        + OUTLINE_BONUS * (block.kind == "outline" and is_subject and not question.wants_figure)
        + ROW_BONUS * (block.kind == "table")
        + OPENING_BONUS * max(0, 1 - match.position / OPENING_PASSAGES)
        - REPLY_PENALTY * block.is_reply
        - FRAGMENT_PENALTY * is_fragment
    )


def _tells(question: Question, sentence: Sentence) -> bool:
    """A title that repeats the question matches it perfectly, and answers nothing."""
    is_statement = FULL_STOP.search(sentence.text) or ": " in sentence.text or len(sentence.terms) > 12
    has_figure = question.wants_figure and any(map(str.isdigit, sentence.text))
    return bool(is_statement or has_figure) and not question.weights.keys() >= set(sentence.terms)


@dataclass
class _Reranker:
    """Each of its three readings refines the one before, so it can be cut short after any of them."""

    ranking: Ranking
    ranker: Ranker
    deadline: float

    async def run(self) -> None:
        if by_passage := await self._read_passages():
            await self._read_sentences(by_passage)
            await self._estimate_confidence(by_passage)

    async def _read_passages(self) -> dict[Passage, float]:
        passages = self.ranking.passages
        least = CANDIDATE_SHARE * max((each.match.score for each in passages), default=0)
        candidates = [each for each in passages[:CANDIDATES] if each.match.score >= least]
        scores = await self._score([(each, each.in_context(each.passage.text)) for each in candidates])
        if not scores:
            return {}
        by_passage = {each.passage: score for each, score in zip(candidates, scores, strict=True)}
        for each in passages:
            by_ranker = by_passage.get(each.passage, min(scores) - FINALIST_MARGIN)
            each.score = by_ranker + WORDS_WEIGHT * each.match.score + each.prior
        passages.sort(key=lambda each: -each.score)
        return by_passage

    async def _read_sentences(self, by_passage: dict[Passage, float]) -> None:
        passages = self.ranking.passages
        for each in [
            each for each in passages[:FINALISTS] if each.score > passages[0].score - FINALIST_MARGIN
        ]:
            sentences = each.passage.sentences
            if each.passage not in by_passage or each.passage.block.kind == "code" or len(sentences) == 1:
                continue
            if scores := await self._score(
                [(each, each.in_context(sentence.text)) for sentence in sentences]
            ):
                each.sentence_scores = [
                    by_ranker + by_words * WORDS_WEIGHT / WORDS_ALONE_WEIGHT
                    for by_ranker, by_words in zip(scores, each.sentence_scores, strict=True)
                ]
                each.loss = by_passage[each.passage] - max(scores)
                each.score -= SENTENCE_WEIGHT * each.loss
                by_passage[each.passage] -= SENTENCE_WEIGHT * each.loss
        passages.sort(key=lambda each: -each.score)

    async def _estimate_confidence(self, by_passage: dict[Passage, float]) -> None:
        estimates = []
        for each in self.ranking.passages[:JUDGED]:
            own = each.best_sentence.text if each.passage.block.is_prose else each.passage.text
            scores = await self._score([(each, each.in_context("")), (each, each.under_heading(own))])
            if scores and each.passage in by_passage:
                by_title, alone = scores
                by_ranker = (1 - ALONE_SHARE) * by_passage[each.passage] + ALONE_SHARE * alone
                doubts = TITLE_DISCOUNT * by_title + MISSING_PENALTY * each.match.missing
                estimates.append(by_ranker + min(each.prior, MAX_PRIOR) - doubts)
        self.ranking.confidence = max(estimates, default=None)

    async def _score(self, texts: list[tuple[Ranked, str]]) -> list[float] | None:
        question = self.ranking.question.for_ranker
        new = [(each.document, text) for each, text in texts if (question, text) not in each.document.scores]
        if new:
            seconds = self.deadline - time.monotonic()
            scores = await self.ranker.rank(question, [text for _, text in new], seconds=seconds)
            if scores is None:
                return None
            for (document, text), score in zip(new, scores, strict=True):
                document.scores[question, text] = score
        return [each.document.scores[question, text] for each, text in texts]
