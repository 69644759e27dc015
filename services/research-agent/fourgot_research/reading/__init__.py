"""From a URL or an upload to its text."""

from fourgot_research.extraction.pages import Page, Unreadable
from fourgot_research.reading.extractors import Extractors
from fourgot_research.reading.reader import Reader

__all__ = ["Extractors", "Page", "Reader", "Unreadable"]
