"""Which sentences bear on a question: BM25, in which a sentence also shares in its surroundings."""

import math
from collections import defaultdict
from heapq import nlargest
from typing import NamedTuple

import regex

from fourgot_research.evidence.documents import Document, Sentence
from fourgot_research.evidence.words import terms

MAX_QUESTION_TERMS = 32
CANDIDATES = 400  # of each document
K1, B = 0.5, 0.4

# A sentence leaves out what its neighbours have said ("It was built in 1889"). These are the shares
# of a term's weight that it gets from a sentence so many places before it, and from the whole page.
NEARBY_SHARES = {1: 0.5, 2: 0.4, -1: 0.4}
PAGE_SHARE = 0.3

ASKS_FOR_FIGURE = regex.compile(
    r"(?i)\b(?:when|how (?:many|much|long|old|far|tall|high)|(?:what|which) (?:year|date|percent)"
    r"|wann|wie viel|quand|combien|cuándo|cuánt|quando|quant|когда|сколько)|多少|哪一?年|何年|いつ|언제"
)
HAS_FIGURE = regex.compile(r"(?i)\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|hundred|thousand)\b")
FIGURE_BOOST = 1.15


class Ranked(NamedTuple):
    score: float
    document: Document
    position: int

    @property
    def sentence(self) -> Sentence:
        return self.document.sentences[self.position]


def rank(question: str, documents: list[Document]) -> list[Ranked]:
    """The sentences that have one of the question's words or stand near one, best first."""
    asked = terms(question)[:MAX_QUESTION_TERMS]
    lengths = [len(sentence.terms) for document in documents for sentence in document.sentences]
    if not any(lengths):
        return []
    weights = {term: _rarity(term, documents, len(lengths)) for term in asked}
    average_length = sum(lengths) / len(lengths)
    wants_figure = ASKS_FOR_FIGURE.search(question)

    ranked = []
    for document in documents:
        for position, score in _score_words(document, weights, average_length).items():
            has_figure = HAS_FIGURE.search(document.sentences[position].text)
            boost = FIGURE_BOOST if wants_figure and has_figure else 1
            ranked.append(Ranked(score * boost, document, position))
    return sorted(ranked, key=lambda entry: -entry.score)


def _rarity(term: str, documents: list[Document], sentences: int) -> float:
    holding = sum(len(document.index.get(term, ())) for document in documents)
    return math.log(1 + (sentences - holding + 0.5) / (holding + 0.5))


def _score_words(document: Document, weights: dict[str, float], average_length: float) -> dict[int, float]:
    scores: dict[int, float] = defaultdict(float)
    page_score = 0.0
    for term, weight in weights.items():
        positions = document.index.get(term, [])
        shares: dict[int, float] = {}
        for distance, share in reversed(NEARBY_SHARES.items()):
            shares |= {
                at + distance: share for at in positions if 0 <= at + distance < len(document.sentences)
            }
        for position in positions:
            held = document.sentences[position].terms
            count = held.count(term)
            shares[position] = count * (K1 + 1) / (count + K1 * (1 - B + B * len(held) / average_length))
        for position, share in shares.items():
            scores[position] += weight * (share - PAGE_SHARE)
        if positions or term in document.title_terms:
            page_score += weight * PAGE_SHARE
    return {
        at: scores[at] + page_score for at in nlargest(CANDIDATES, sorted(scores), key=scores.__getitem__)
    }
