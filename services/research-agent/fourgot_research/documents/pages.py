"""What an extraction process is sent, and what it answers."""

import re

from msgspec import Struct

from fourgot.documents import Document
from fourgot.documents.writing import to_markdown

MAX_CHARACTERS = 500_000
MAX_TAGS = 60_000  # of a web page; memory and time grow with the number of elements
REPLIES = "<!-- replies -->"  # a block of its own, between the main text and the replies to it
PAGE_MARK = re.compile(r"^<!-- page (\d{1,5}) -->$", re.MULTILINE)  # starts each page of a PDF


class Download(Struct, frozen=True):
    url: str  # empty for an upload
    content_type: str
    charset: str | None
    body: bytes
    refresh: str = ""  # the Refresh header


class Page(Struct, frozen=True, tag=True):
    url: str  # after redirects
    document: Document

    @property
    def title(self) -> str:
        return self.document.title

    @property
    def text(self) -> str:
        return to_markdown(self.document.blocks)[:MAX_CHARACTERS]

    @property
    def is_cut(self) -> bool:
        return self.document.cut or len(self.text) == MAX_CHARACTERS


class Moved(Struct, frozen=True, tag=True):
    """The page only sends a browser on to another."""

    location: str  # may be relative


class Unreadable(Exception):
    """Its text is a short reason that holds no URL, fit to show to a user or a model."""


def page_at(text: str, offset: int) -> int | None:
    """The page of a PDF that `offset` lies on. None for any other text."""
    numbers = PAGE_MARK.findall(text, 0, offset) if PAGE_MARK.match(text) else []
    return int(numbers[-1]) if numbers else None
