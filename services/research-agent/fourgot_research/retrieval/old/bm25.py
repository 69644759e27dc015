"""Scores by words alone: BM25, in which a passage or a sentence also shares in its surroundings."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import zip_longest

import regex

from fourgot_research.language.words import terms
from fourgot_research.retrieval.documents import Document
from fourgot_research.retrieval.old.passages import Passage
from fourgot_research.retrieval.questions import Question
from fourgot_research.retrieval.synonyms import SYNONYMS

ALWAYS_READ = 400  # passages in all, however late it is
KEPT = 300  # likewise, shared between the pages

K1, B = 0.5, 0.4
SYNONYM_SHARE = 0.7

# A sentence leaves out what has been said around it ("It was built in 1889"). These are the shares of
# a term's weight that it gets from there.
CONTEXT_SHARE = 0.9  # headings, the line that introduces it and a table's header
NEARBY_SHARES = {-1: 0.5, -2: 0.4, 1: 0.4}  # by distance
TOPIC_SHARE = 0.8  # the page's title, and names that it keeps repeating
PAGE_SHARE = 0.3
TOPIC_PASSAGES = 4

HAS_FIGURE = regex.compile(
    r"(?i)\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|hundred|thousand|half|third)\b"
)
FIGURE_BOOST = 1.15

Shares = dict[str, float]  # by term of the question


@dataclass(frozen=True)
class Match:
    """A score is near 1 for a text that has all the question's words, and 0 on a page that has none."""

    document: Document
    passage: Passage
    position: int  # among the page's passages
    score: float
    sentence_scores: list[float]
    held: Shares  # the weights of the question's terms that it has, or its headings have
    topics: list[str]  # the question's names that the page is about, as it writes them
    missing: float  # the share of the question's weight in words that the page lacks


@dataclass
class Page:
    """Where a document has the question's terms."""

    document: Document
    passages: list[Passage] = field(default_factory=list)
    held: list[Shares] = field(default_factory=list)  # by each passage
    context: list[Shares] = field(default_factory=list)  # likewise
    names: Counter[tuple[str, str]] = field(default_factory=Counter)


def match_passages(question: Question, documents: list[Document], seconds: float) -> list[Match]:
    """The best passages of each document. All pages are read in step, for as long as there is time."""
    deadline, scorer = time.monotonic() + seconds, Scorer(question)
    pages = [Page(document) for document in documents]
    for passages in zip_longest(*(document.passages() for document in documents)):
        if scorer.passages >= ALWAYS_READ and time.monotonic() > deadline:
            break
        for page, passage in zip(pages, passages, strict=True):
            if passage and passage.terms:
                scorer.read(page, passage)
    return [match for page in pages for match in scorer.best(page, math.ceil(KEPT / max(4, len(pages))))]


class Scorer:
    def __init__(self, question: Question) -> None:
        self._question = question
        asked = question.weights
        self._stands_for = {
            other: (term, SYNONYM_SHARE) for term in asked for other in SYNONYMS.get(term, ())
        }
        self._stands_for |= {term: (term, 1.0) for term in asked}
        self._holding = Counter[str]()  # how many passages have each term
        self.passages = self._sentences = self._terms = 0

    def read(self, page: Page, passage: Passage) -> None:
        held = self._find(passage.terms)
        page.passages.append(passage)
        page.held.append(held)
        page.context.append(self._find(passage.context_terms, CONTEXT_SHARE))
        if held:
            page.names.update((term, passage.names[term]) for term in held.keys() & passage.names)
            self._holding.update(held)
        self.passages += 1
        self._sentences += len(passage.sentences)
        self._terms += len(passage.terms)

    def best(self, page: Page, count: int) -> Iterator[Match]:
        weights = self._weights()
        names = {term: name for (term, name), times in page.names.items() if times >= TOPIC_PASSAGES}
        topic = self._find([*page.document.title_terms, *names], TOPIC_SHARE)
        on_page = {term: PAGE_SHARE for shares in (*page.held, *page.context) for term in shares} | topic
        missing = sum(weight for term, weight in weights.items() if term not in on_page)
        topics = [names[term] for term in weights if term in names]
        side = set(terms(self._question.side))

        def total(*places: Shares) -> float:
            best: Shares = {}
            for shares in places:
                for term, share in shares.items():
                    best[term] = max(share, best.get(term, 0))
            return sum(weights[term] * share for term, share in best.items())

        for at in nlargest(
            count, range(len(page.passages)), key=lambda at: total(page.held[at], page.context[at], on_page)
        ):
            passage, around = page.passages[at], (page.context[at], on_page)
            if side and side.isdisjoint({*page.held[at], *page.context[at], *topic}):
                continue
            # A row says nothing about the rows beside it.
            nearby = [] if passage.block.kind == "table" else _nearby(page.held, at)
            whole = total(self._saturate(page.held[at], passage.terms, self.passages), *nearby, *around)
            held = [self._find(sentence.terms) for sentence in passage.sentences]
            sentences = [
                total(self._saturate(held[at], each.terms, self._sentences), *_nearby(held, at), *around)
                * (FIGURE_BOOST if self._question.wants_figure and HAS_FIGURE.search(each.text) else 1)
                for at, each in enumerate(passage.sentences)
            ]
            weighed = {term: weights[term] for term in {*page.held[at], *page.context[at]}}
            yield Match(
                page.document, passage, at, (whole + max(sentences)) / 2, sentences, weighed, topics, missing
            )

    def _weights(self) -> Shares:
        weights = {
            term: weight
            * math.log(1.5 + (self.passages - self._holding[term] + 0.5) / (self._holding[term] + 0.5))
            for term, weight in self._question.weights.items()
        }
        return {term: weight / sum(weights.values()) for term, weight in weights.items()}

    def _find(self, terms: Iterable[str], share: float = 1) -> Shares:
        found = sorted(self._stands_for[term] for term in self._stands_for.keys() & terms)
        return {term: share * closeness for term, closeness in found}

    def _saturate(self, held: Shares, terms: list[str], texts: int) -> Shares:
        """Repeats count less and less, and a text less the longer it is than the others."""
        damping = K1 * (1 - B + B * len(terms) * texts / self._terms)
        counts = {term: max(1, terms.count(term)) for term in held}
        return {term: held[term] * count * (K1 + 1) / (count + damping) for term, count in counts.items()}


def _nearby(held: list[Shares], at: int) -> list[Shares]:
    near = [(at + distance, share) for distance, share in NEARBY_SHARES.items()]
    return [dict.fromkeys(held[other], share) for other, share in near if 0 <= other < len(held)]
