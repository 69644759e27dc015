"""How much of a question's words each passage has, with rare words counting for more, as in BM25.

A set of the question's words is kept as the bits of a number, so that a long document is quickly searched.
"""

import math
from collections.abc import Iterable, Iterator
from functools import cache
from heapq import nlargest

from fourgot.text.terms import stem, stop_words, terms
from fourgot.text.words import fold
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.passages import Passage
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.sentences import Sentence

MAX_WORDS = 32


class Weights:
    """The question's words, and the share of it that any of them make up."""

    def __init__(self, question: Question, sources: list[IndexedSource]) -> None:
        words = question.keywords.split() or question.standalone.split()
        if question.language != "en":  # a short question's language is easily mistaken
            common = frozenset().union(*(stop_words(each.language) for each in sources))
            words = [word for word in words if word.isupper() or fold(word) not in common] or words
        self.words = list({stem(word, question.language or "en"): word for word in words}.values())[
            :MAX_WORDS
        ]
        total = sum(len(each.sentences) for each in sources)
        counts = [
            sum(len(each.index.get(stem(w, each.language), ())) for each in sources) for w in self.words
        ]
        rarity = [math.log(1.5 + (total - count + 0.5) / (count + 0.5)) for count in counts]
        self.share = cache(
            lambda bits: sum(r for at, r in enumerate(rarity) if bits >> at & 1) / sum(rarity or [1])
        )


class Occurrences:
    """Where one source has the question's words."""

    def __init__(self, source: IndexedSource, weights: Weights) -> None:
        self._source = source
        self._share = weights.share
        self._stems = [stem(word, source.language) for word in weights.words]
        self._held = [0] * len(source.sentences)
        for at, term in enumerate(self._stems):
            for position in source.index.get(term, ()):
                self._held[position] |= 1 << at
        self._title = self._bits(source.title_terms)
        self._page = self._title | self._bits(source.index.keys() & self._stems)

    def best(self, count: int, side: str) -> Iterator[Passage]:
        """Of a comparison's side, only those that name it."""
        named = self._bits(terms(side, self._source.language))
        passages = self._source.passages
        if named and not named & self._title:
            passages = [each for each in passages if named & self._with_context(each)]
        return iter(nlargest(count, passages, key=lambda each: self._share(self._with_context(each))))

    def best_sentence(self, passage: Passage) -> Sentence:
        return max(passage.sentences, key=lambda each: self._share(self._held[each.position]))

    def signals(self, passage: Passage) -> dict[str, float]:
        """Each is a share of the question."""
        own, around = self._in(passage.sentences), self._with_context(passage) | self._title
        heading = passage.section.headings[-1:]
        named = self._in(heading)
        return {
            "words in passage": self._share(own),
            "words in sentence": self._share(self._in([self.best_sentence(passage)])),
            "words in context": self._share(around),
            "words in heading": self._share(named),
            "heading in question": sum(named.bit_count() / len(set(each.terms) or [""]) for each in heading),
            "words on page": self._share(self._page),
        }

    def _with_context(self, passage: Passage) -> int:
        return self._in(passage.sentences) | self._in(passage.lead) | self._in(passage.section.headings[-2:])

    def _in(self, sentences: Iterable[Sentence]) -> int:
        bits = 0
        for sentence in sentences:
            bits |= self._held[sentence.position]
        return bits

    def _bits(self, found: Iterable[str]) -> int:
        known = set(found)
        return sum(1 << at for at, term in enumerate(self._stems) if term in known)
