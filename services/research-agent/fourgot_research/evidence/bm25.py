"""Scores by words alone: BM25, in which a passage or a sentence also shares in its surroundings."""

import math
from collections import Counter
from collections.abc import Mapping

import regex

from fourgot_research.evidence.documents import Document
from fourgot_research.evidence.passages import Passage
from fourgot_research.evidence.questions import Question

K1, B = 0.5, 0.4

# A sentence leaves out what has been said around it ("It was built in 1889"). These are the shares of
# a term's weight that it gets from there.
CONTEXT_SHARE = 0.7  # headings, the line that introduces it and a table's header
NEARBY_SHARES = {-1: 0.5, -2: 0.4, 1: 0.4}  # by distance
TITLE_SHARE = 0.5
PAGE_SHARE = 0.3

HAS_FIGURE = regex.compile(
    r"(?i)\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|hundred|thousand|half|third)\b"
)
FIGURE_BOOST = 1.15


class WordScorer:
    """A score is near 1 for a text that has all the question's words, and 0 on a page that has none."""

    def __init__(self, question: Question, pages: Mapping[Document, list[Passage]]) -> None:
        self._wants_figure = question.wants_figure
        asked = question.weights
        passages = [passage for page in pages.values() for passage in page]
        holding = Counter(term for passage in passages for term in asked.keys() & passage.terms)
        weights = {
            term: weight * math.log(1 + (len(passages) - holding[term] + 0.5) / (holding[term] + 0.5))
            for term, weight in asked.items()
        }
        total = sum(weights.values())
        self.weights = {term: weight / total for term, weight in weights.items()}
        words = sum(len(passage.terms) for passage in passages) or 1
        self._passage_length = words / max(1, len(passages))
        self._sentence_length = words / max(1, sum(len(passage.sentences) for passage in passages))
        self._page_shares = {
            document: self._shares_of_page(document, page) for document, page in pages.items()
        }

    @property
    def missing(self) -> float:
        """How much of the question's weight lies in words that no page has."""
        known = {term for shares in self._page_shares.values() for term in shares}
        return sum(weight for term, weight in self.weights.items() if term not in known)

    def score_page(self, document: Document, page: list[Passage]) -> list[float]:
        held = [self.weights.keys() & passage.terms for passage in page]
        scores = []
        for at, passage in enumerate(page):
            # A row says nothing about the rows beside it.
            nearby = {} if passage.block.kind == "table" else _nearby(held, at)
            shares = self._surroundings(document, passage, nearby)
            scores.append(self._score(passage.terms, held[at], shares, self._passage_length))
        return scores

    def score_sentences(self, document: Document, passage: Passage) -> list[float]:
        held = [self.weights.keys() & sentence.terms for sentence in passage.sentences]
        scores = []
        for at, sentence in enumerate(passage.sentences):
            shares = self._surroundings(document, passage, _nearby(held, at))
            boost = FIGURE_BOOST if self._wants_figure and HAS_FIGURE.search(sentence.text) else 1
            scores.append(boost * self._score(sentence.terms, held[at], shares, self._sentence_length))
        return scores

    def _shares_of_page(self, document: Document, page: list[Passage]) -> dict[str, float]:
        asked = self.weights.keys()
        held = (term for passage in page for term in asked & {*passage.terms, *passage.context_terms})
        return dict.fromkeys(held, PAGE_SHARE) | dict.fromkeys(asked & document.title_terms, TITLE_SHARE)

    def _surroundings(
        self, document: Document, passage: Passage, nearby: dict[str, float]
    ) -> dict[str, float]:
        context = dict.fromkeys(self.weights.keys() & passage.context_terms, CONTEXT_SHARE)
        page = self._page_shares[document]
        return page | {term: max(share, page[term]) for term, share in nearby.items()} | context

    def _score(
        self, terms: list[str], held: set[str], shares: dict[str, float], usual_length: float
    ) -> float:
        for term in held:
            count = terms.count(term)
            own = count * (K1 + 1) / (count + K1 * (1 - B + B * len(terms) / usual_length))
            shares[term] = max(own, shares.get(term, 0))
        return sum(self.weights[term] * share for term, share in shares.items())


def _nearby(held: list[set[str]], at: int) -> dict[str, float]:
    near = [(at + distance, share) for distance, share in reversed(NEARBY_SHARES.items())]
    return {term: share for other, share in near if 0 <= other < len(held) for term in held[other]}
