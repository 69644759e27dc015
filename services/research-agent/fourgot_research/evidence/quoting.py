"""The answer that needs no model."""

from collections.abc import Iterator

import regex

from fourgot.answers import escape
from fourgot.messages.answers import Answer, Claim
from fourgot_research.evidence.documents import Document, Sentence
from fourgot_research.evidence.fragments import cite
from fourgot_research.evidence.ranking import Ranked, rank
from fourgot_research.evidence.words import terms

QUOTED_SENTENCES = 3
SAME_SHARE = 0.8  # of their terms, for two sentences to say the same
OPENING_BOOST = 0.1  # pages define their subject first
FRAGMENT_SHARE = 0.6  # of its score is kept by a heading, a caption or a question
NOTHING_MATCHED = "No sentence of the sources has the question's words, so these are their openings."

FOOTNOTE = regex.compile(r"(?<=[\p{P}])(?:\[\d{1,3}\])+")
FULL_STOP = regex.compile(r"[.!…。！۔।։።][\p{Pe}\p{Pf}\"'“]*$")


def quote(question: str, documents: list[Document]) -> Answer:
    """The three sentences that best answer the question, each with its source."""
    answer = Answer("", sources=[document.source for document in documents])
    asked = set(terms(question))
    ranked = rank(question, documents)
    if not ranked:
        answer.note = NOTHING_MATCHED
        ranked = [Ranked(1, each, at) for each in documents for at in range(min(20, len(each.sentences)))]
    ranked.sort(key=lambda entry: -_worth(entry, asked))
    for entry in _distinct(ranked):
        answer.text += "\n\n> " if answer.text else "> "
        start = len(answer.text)
        answer.text += escape(_without_footnotes(entry.sentence))
        answer.claims.append(Claim(start, len(answer.text), [cite(entry.document, [entry.position])]))
    return answer


def _worth(entry: Ranked, asked: set[str]) -> float:
    """A heading that repeats the question matches it perfectly, and answers nothing."""
    sentence = entry.sentence
    tells = FULL_STOP.search(_without_footnotes(sentence)) and not asked.issuperset(sentence.terms)
    return entry.score * (1 if tells else FRAGMENT_SHARE) * (1 + OPENING_BOOST / (1 + entry.position / 5))


def _distinct(ranked: list[Ranked]) -> Iterator[Ranked]:
    said: list[set[str]] = []
    for entry in ranked:
        says = set(entry.sentence.terms)
        if says and all(len(says & other) < SAME_SHARE * len(says) for other in said):
            said.append(says)
            yield entry
        if len(said) == QUOTED_SENTENCES:
            return


def _without_footnotes(sentence: Sentence) -> str:
    """A page's own [12] would pass for one of our citations."""
    return FOOTNOTE.sub("", sentence.text)
