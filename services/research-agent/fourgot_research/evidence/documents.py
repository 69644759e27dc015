from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from fourgot.messages.answers import Source
from fourgot_research.evidence.figures import Figure, stated_figures
from fourgot_research.evidence.sentences import split_sentences
from fourgot_research.evidence.words import letters, terms

MAX_CHARACTERS = 500_000
MAX_SENTENCES = 10_000


@dataclass(frozen=True)
class Sentence:
    start: int
    end: int
    text: str
    terms: list[str]

    @cached_property
    def figures(self) -> list[Figure]:
        return stated_figures(self.text)


@dataclass(frozen=True, eq=False)
class Document:
    """A source and the text that was read from it. It is indexed once, when first searched."""

    source: Source
    text: str

    @cached_property
    def sentences(self) -> list[Sentence]:
        spans = islice(split_sentences(self.text[:MAX_CHARACTERS]), MAX_SENTENCES)
        return [Sentence(start, end, text := self.text[start:end], terms(text)) for start, end in spans]

    @cached_property
    def index(self) -> dict[str, list[int]]:
        """The positions of the sentences that hold each term."""
        found = defaultdict(list)
        for position, sentence in enumerate(self.sentences):
            for term in set(sentence.terms):
                found[term].append(position)
        return dict(found)

    @cached_property
    def title_terms(self) -> set[str]:
        return set(terms(self.source.title))

    @cached_property
    def letters(self) -> str:
        return letters(f"{self.source.title} {self.text[:MAX_CHARACTERS]}")
