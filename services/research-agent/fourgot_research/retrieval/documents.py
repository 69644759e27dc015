from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from fourgot.messages.answers import Source
from fourgot_research.documents.pages import MAX_CHARACTERS
from fourgot_research.language.sentences import Sentence, split_sentences
from fourgot_research.language.words import letters, terms
from fourgot_research.retrieval.old.passages import Passage, split_passages

MAX_SENTENCES = 10_000
MAX_PASSAGES = 10_000


@dataclass(frozen=True, eq=False)
class Document:
    """A source and the text that was read from it. It is indexed once, when first searched."""

    source: Source
    text: str
    # The ranker's, by question and passage, since a run ranks again whenever it has read more.
    scores: dict[tuple[str, str], float] = field(default_factory=dict, repr=False)
    _passages: list[Passage] = field(default_factory=list, repr=False)

    def passages(self) -> Iterator[Passage]:
        """Split as they are asked for, so that a caller who runs out of time can stop."""
        if self._passages:
            yield from self._passages
            return
        found = []
        for passage in islice(split_passages(self.text[:MAX_CHARACTERS], self.source.title), MAX_PASSAGES):
            found.append(passage)
            yield passage
        self._passages[:] = found

    @cached_property
    def sentences(self) -> list[Sentence]:
        spans = islice(split_sentences(self.text[:MAX_CHARACTERS]), MAX_SENTENCES)
        sentences = (Sentence(start, self.text[start:end]) for start, end in spans)
        return [sentence for sentence in sentences if not sentence.text.startswith(("<!--", "```"))]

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
