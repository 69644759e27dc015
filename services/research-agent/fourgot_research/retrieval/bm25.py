"""How much of a question's words each passage has, with rare words counting for more, as in BM25.

A set of the question's words is kept as the bits of a number, so that a long document is quickly searched.
"""

import math
from collections.abc import Iterable, Iterator
from functools import cache
from heapq import nlargest

import regex

from fourgot.text.terms import stem, stop_words, terms
from fourgot.text.words import fold
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.passages import Passage
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.sentences import Sentence

MAX_WORDS = 32
PREFIX_LETTERS = 6  # a stem this long also finds the words that begin with it: Postgres, PostgreSQL
# In these languages a word is also found inside others: Sitz, Kindersitz.
COMPOUNDING = ("de", "nl", "sv", "da", "no", "fi")
PART_LETTERS = 4
TOPIC_SENTENCES = 4

NAME = regex.compile(r"(?<=[\p{Ll},] )\p{Lu}\p{L}+")  # has a capital in mid-sentence


class Weights:
    """The question's words, where each source has them, and the share of it that any of them make up."""

    def __init__(self, question: Question, sources: list[IndexedSource]) -> None:
        words = question.keywords.split() or question.standalone.split()
        # A short question's language is easily mistaken.
        if question.language != "en" or all(each.language != "en" for each in sources):
            common = frozenset().union(*(stop_words(each.language) for each in sources))
            words = [word for word in words if word.isupper() or fold(word) not in common] or words
        self.words = list({stem(w, question.language or "en"): w for w in words}.values())[:MAX_WORDS]
        self.positions = {source: [positions_of(word, source) for word in self.words] for source in sources}
        total = sum(len(each.sentences) for each in sources)
        counts = [sum(map(len, found)) for found in zip(*self.positions.values(), strict=True)]
        rarity = [math.log(1.5 + (total - count + 0.5) / (count + 0.5)) for count in counts]
        whole = sum(rarity) or 1
        self.share = cache(lambda bits: sum(r for at, r in enumerate(rarity) if bits >> at & 1) / whole)


class Occurrences:
    """Where one source has the question's words."""

    def __init__(self, source: IndexedSource, weights: Weights) -> None:
        self._source = source
        self._share = weights.share
        self._words = weights.words
        self._stems = [stem(word, source.language) for word in weights.words]
        self._held = [0] * len(source.sentences)
        self._page = self._topic = self._bits(source.title_terms)
        self.topics: list[str] = []  # the names that it keeps repeating, and that its title lacks
        for at, positions in enumerate(weights.positions[source]):
            for position in positions:
                self._held[position] |= 1 << at
            self._page |= bool(positions) << at
            if not self._topic >> at & 1 and (name := _repeated_name(self._stems[at], source, positions)):
                self._topic |= 1 << at
                self.topics.append(name)

    def best(self, count: int, side: str) -> Iterator[Passage]:
        """For a comparison's side, only those that name it."""
        named = self._bits(terms(side, self._source.language))
        asked = set(self._stems)  # a title that repeats the question matches it perfectly, and says nothing
        passages = [
            e for e in self._source.passages if not all(asked.issuperset(s.terms) for s in e.sentences)
        ]
        if named and not named & self._topic:
            passages = [each for each in passages if named & self._with_context(each)]
        return iter(nlargest(count, passages, key=lambda each: self._worth(each)))

    def best_sentence(self, passage: Passage) -> Sentence:
        return max(passage.sentences, key=lambda each: self._share(self._held[each.position]))

    def is_named(self, whole: Passage) -> bool:
        """Whether a section's heading or lead has a word of the question that is not the page's topic."""
        return bool(self._in([*whole.section.headings[-1:], *whole.lead]) & ~self._topic)

    def lacking(self, passage: Passage) -> list[str]:
        """The question's words that are not in it, above it or in its page's topic."""
        held = self._with_context(passage) | self._topic
        return [word for at, word in enumerate(self._words) if not held >> at & 1]

    def signals(self, passage: Passage) -> dict[str, float]:
        """Each is a share of the question."""
        own, around = self._in(passage.sentences), self._with_context(passage) | self._topic
        label = self._in(passage.section.headings[-1:]) | self._in(() if passage.is_prose else passage.lead)
        return {
            "words in passage": self._share(own),
            "words in sentence": self._share(self._in([self.best_sentence(passage)]) | self._topic),
            "words in context": self._share(around),
            "words in heading": self._share(label & ~self._topic),
            "words in title": self._share(self._topic),
            "words on page": self._share(self._page),
        }

    def _worth(self, passage: Passage) -> tuple[float, float]:
        held = self._with_context(passage)
        return self._share(held | self._topic), self._share(held)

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


def positions_of(word: str, source: IndexedSource) -> set[int]:
    """Of the sentences that have it."""
    term = stem(word, source.language)
    if term.isalpha() and source.language in COMPOUNDING and len(term) >= PART_LETTERS:
        alike = [each for each in source.index if term in each]
    elif term.isalpha() and len(term) >= PREFIX_LETTERS:
        alike = [each for each in source.index if each.startswith(term)]
    else:
        alike = [term]
    return {at for each in alike for at in source.index.get(each, ())}


def _repeated_name(term: str, source: IndexedSource, positions: set[int]) -> str:
    """As the page writes it, if it writes the term as a name more often than not."""
    sample = [source.sentences[at].text for at in sorted(positions)[: 5 * TOPIC_SENTENCES]]
    names = [name for text in sample for name in NAME.findall(text) if fold(name).startswith(term)]
    is_name = len(names) >= max(TOPIC_SENTENCES, len(sample) / 3) and source.language != "de"
    return names[0] if is_name else ""
