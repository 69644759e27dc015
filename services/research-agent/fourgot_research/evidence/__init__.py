"""Choosing what to show the model, quoting when there is none, and checking what it cites.

These functions compute, for up to a few tenths of a second: call them with `asyncio.to_thread`.
A Document keeps its index, so use the same one throughout a run.
"""

from fourgot_research.evidence.citations import check_citations
from fourgot_research.evidence.documents import Document
from fourgot_research.evidence.passages import choose_passages
from fourgot_research.evidence.quoting import quote

__all__ = ["Document", "check_citations", "choose_passages", "quote"]
