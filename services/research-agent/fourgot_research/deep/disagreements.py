"""Sentences of different sources that say the same thing, but for a figure or a "not"."""

from collections.abc import Iterator
from itertools import combinations

import regex

from fourgot.text.terms import terms
from fourgot_research.citations.figures import Figure, claimed_figures
from fourgot_research.deep.outline import NAME
from fourgot_research.quotes.writing import Quote
from fourgot_research.retrieval.rank import Ranking

PASSAGES = 10  # the best of each topic
MIN_WORDS = 3
SAME_SHARE = 0.6  # of the words of both
NEGATED_SAME_SHARE = 0.85

NEGATION = regex.compile(r"(?i)\b(?:not|no|never|cannot|nicht|kein\w*|pas|non|não|не)\b|n['’]t\b")


def find_disagreements(rankings: list[Ranking]) -> Iterator[tuple[Quote, Quote]]:
    used: list[set[str]] = []
    for ranking in rankings:
        quotes = [
            Quote(each.source, [sentence])
            for each in ranking.passages[:PASSAGES]
            if each.passage.is_prose
            for sentence in each.passage.sentences
        ]
        worded = [(quote, {term for term in quote.terms if not term[0].isdigit()}) for quote in quotes]
        for (first, words), (second, others) in combinations(worded, 2):
            if first.source is second.source or len(words & others) < MIN_WORDS:
                continue
            is_new = all(_likeness(words, earlier) < SAME_SHARE for earlier in used)
            if is_new and _conflict(first.sentences[0].text, second.sentences[0].text, words, others):
                used.append(words)
                yield first, second


def _conflict(first: str, second: str, words: set[str], others: set[str]) -> bool:
    likeness = _likeness(words, others)
    names = terms(" ".join(filter(str.isalpha, NAME.findall(f"{first} {second}"))))
    if likeness < SAME_SHARE or not (words & others).issuperset(names):
        return False
    if bool(NEGATION.search(first)) != bool(NEGATION.search(second)):
        return likeness >= NEGATED_SAME_SHARE
    ours, theirs = claimed_figures(first), claimed_figures(second)
    # With two figures changed, as in "5 in 2019" and "7 in 2020", they speak of different things.
    only_ours, only_theirs = _unmatched(ours, theirs), _unmatched(theirs, ours)
    return len(only_ours) == len(only_theirs) == 1 and only_ours[0].counted == only_theirs[0].counted


def _likeness(words: set[str], others: set[str]) -> float:
    return len(words & others) / len(words | others)


def _unmatched(figures: list[Figure], others: list[Figure]) -> list[Figure]:
    return [
        each for each in figures if not any(each.reports(other) or other.reports(each) for other in others)
    ]
