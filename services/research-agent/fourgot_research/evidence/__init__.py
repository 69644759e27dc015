"""Choosing what to show the model, quoting when there is none, and checking what it cites.

These functions compute, for up to a few tenths of a second: call them with `asyncio.to_thread`.
A Document keeps its index, so use the same one throughout a run.
"""

import re
from dataclasses import dataclass

from fourgot.messages.answers import Answer, Citation, Claim, Source


@dataclass
class Document:
    source: Source
    text: str


def _ranked(question: str, documents: list[Document]) -> list[tuple[Document, str]]:
    asked = set(re.findall(r"\w+", question.casefold()))
    found = [(d, s) for d in documents for s in re.split(r"(?<=[.!?])\s+|\n+", d.text) if s.strip()]
    return sorted(found, key=lambda pair: -len(asked & set(re.findall(r"\w+", pair[1].casefold()))))


def choose_passages(question: str, documents: list[Document], max_characters: int) -> list[Document]:
    """The documents, in order, cut down to the passages that bear on the question. Some may drop out."""
    share = max_characters // max(1, len(documents))
    return [Document(d.source, " ".join(s for _, s in _ranked(question, [d]))[:share]) for d in documents]


def quote(question: str, documents: list[Document]) -> Answer:
    """The answer that needs no model: the three best sentences, each with its source."""
    answer = Answer("", sources=[document.source for document in documents])
    for document, sentence in _ranked(question, documents)[:3]:
        answer.text += "\n\n> " if answer.text else "> "
        citation = Citation(document.source.number, sentence, document.source.url)
        answer.claims.append(Claim(len(answer.text), len(answer.text) + len(sentence), [citation]))
        answer.text += sentence
    return answer


def check_citations(markdown: str, documents: list[Document]) -> Answer:
    """The model's answer without its citation marks, each sentence tied to its matching passage."""
    answer = Answer(re.sub(r" ?\[[\d, ]+\]", "", markdown), sources=[d.source for d in documents])
    for sentence in re.finditer(r"\S[^.!?\n]*[.!?]?", answer.text):
        best = _ranked(sentence[0], documents)[:1]
        citations = [Citation(d.source.number, passage, d.source.url) for d, passage in best]
        answer.claims.append(Claim(sentence.start(), sentence.end(), citations))
    return answer
