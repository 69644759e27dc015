"""From a URL to the text of its page."""

from fourgot_research.extraction.pages import Page, Unreadable
from fourgot_research.reading.reader import Reader

__all__ = ["Page", "Reader", "Unreadable"]
