"""The order of passages for a summary, where there are no words to search for."""

import math
from collections import Counter

from fourgot.text.terms import terms
from fourgot_research.retrieval.candidates import Ranked
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.sentences import Sentence

MAX_PASSAGES = 500  # of each source, evenly spread
KEY_PASSAGES = 40
MIN_TERMS = 4  # a shorter sentence is a label or a button
USED_SHARE = 0.3  # of its weight, a word keeps once the summary has it


def key_passages(question: Question, sources: list[IndexedSource]) -> list[Ranked]:
    """Each source's opening, then always the passage that adds most of its much-used words."""
    picked = [_key_passages(source, set(terms(question.keywords, source.language))) for source in sources]
    in_turn = sorted(
        ((at, each) for part in picked for at, each in enumerate(part)), key=lambda pair: pair[0]
    )
    return [each for _, each in in_turn]


def _key_passages(source: IndexedSource, asked: set[str]) -> list[Ranked]:
    passages = [each for each in source.passages if each.kind != "section"]
    telling = [
        each
        for each in passages
        if each.kind in ("prose", "list")
        and each.sentences[0].block.role == "body"
        and any(len(sentence.terms) >= MIN_TERMS for sentence in each.sentences)
    ]
    left = telling or passages
    left = left[:: max(1, len(left) // MAX_PASSAGES)]
    counts = Counter(term for each in left for sentence in each.sentences for term in set(sentence.terms))
    weights = {term: math.log(1 + count) * (3 if term in asked else 1) for term, count in counts.items()}

    def worth(sentence: Sentence) -> float:
        """A sentence in mid-paragraph often makes no sense alone."""
        coverage = sum(weights[term] for term in set(sentence.terms)) / (len(sentence.terms) + 10)
        return coverage * (0.7 if sentence.start else 1)

    picked: list[Ranked] = []
    while left and len(picked) < KEY_PASSAGES:
        rivals = left if picked else left[:3]
        passage = max(rivals, key=lambda each: max(map(worth, each.sentences)))
        sentence = max(passage.sentences, key=worth)
        picked.append(Ranked(source, passage, sentence, {}))
        left.remove(passage)
        weights |= {term: weights[term] * USED_SHARE for term in sentence.terms}
    return picked
