"""Ranking passages, quoting them or showing them to a language model, and checking what it cites.

A Document keeps its index and the ranker's scores, so use the same one throughout a run.
"""

from fourgot.messages.answers import Answer
from fourgot_research.evidence.citations import check_answer
from fourgot_research.evidence.documents import Document
from fourgot_research.evidence.excerpts import select_passages
from fourgot_research.evidence.questions import Question
from fourgot_research.evidence.quoting import quote_answer
from fourgot_research.evidence.ranking import Ranking, rank_by_words, rank_passages

__all__ = [
    "Document",
    "Question",
    "Ranking",
    "check_answer",
    "choose_passages",
    "quote",
    "quote_answer",
    "rank_passages",
    "select_passages",
]


def quote(question: str, documents: list[Document]) -> Answer:
    return quote_answer(rank_by_words(Question(question), documents, 1))


def choose_passages(question: str, documents: list[Document], max_characters: int) -> list[Document]:
    return select_passages(rank_by_words(Question(question), documents, 1), documents, max_characters)
