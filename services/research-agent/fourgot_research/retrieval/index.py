"""A source and its document, indexed when it is first searched."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from fourgot.documents import Document
from fourgot.documents.writing import plain_text
from fourgot.messages.answers import Source
from fourgot.text.terms import letters, terms
from fourgot_research.language.detection import language_of
from fourgot_research.retrieval.passages import Passage, split_passages
from fourgot_research.retrieval.sections import Section, split_sections
from fourgot_research.retrieval.sentences import Sentence, read_sentences

SAMPLE_BLOCKS = 100


@dataclass(frozen=True, eq=False)
class IndexedSource:
    source: Source
    document: Document
    # The ranker's, by language, question and passage, since a run ranks again whenever it has read more.
    scores: dict[tuple[str, str, str], float] = field(default_factory=dict, repr=False)

    @cached_property
    def language(self) -> str:
        """English where nothing tells."""
        sample = (plain_text(block) for block in islice(self.document.blocks, SAMPLE_BLOCKS))
        return self.document.language or language_of("\n".join(sample)) or "en"

    @cached_property
    def sentences(self) -> list[Sentence]:
        return read_sentences(self.document, self.language)

    @cached_property
    def sections(self) -> list[Section]:
        return split_sections(self.sentences)

    @cached_property
    def passages(self) -> list[Passage]:
        return list(split_passages(self.sections))

    @cached_property
    def index(self) -> dict[str, list[int]]:
        """The positions of the sentences that hold each term."""
        found = defaultdict(list)
        for sentence in self.sentences:
            for term in set(sentence.terms):
                found[term].append(sentence.position)
        return dict(found)

    @cached_property
    def title_terms(self) -> set[str]:
        return set(terms(self.source.title, self.language))

    @cached_property
    def letters(self) -> str:
        return letters(" ".join([self.source.title, *(each.text for each in self.sentences)]))
