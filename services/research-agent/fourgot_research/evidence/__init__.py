"""Ranking passages, quoting them or showing them to a language model, and checking what it cites.

A page's text is split into `blocks` and `outlines`, and those into `passages`. `bm25` and `ranking` score
them for one of the `questions`. Then `quoting` chooses among them and `shaping` makes `quotes` of them, or
`excerpts` chooses what a model is shown. The check of a model's answer starts in `citations`.

A Document keeps its index and the ranker's scores, so use the same one throughout a run.
"""

from fourgot_research.evidence.citations import check_answer
from fourgot_research.evidence.documents import Document
from fourgot_research.evidence.excerpts import select_passages
from fourgot_research.evidence.questions import Question
from fourgot_research.evidence.quoting import quote_answer
from fourgot_research.evidence.ranking import Ranking, rank_passages

__all__ = [
    "Document",
    "Question",
    "Ranking",
    "check_answer",
    "quote_answer",
    "rank_passages",
    "select_passages",
]
