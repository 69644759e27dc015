"""What an extraction process is sent, and what it answers."""

import math
import mimetypes
from collections.abc import Callable
from functools import cache

from msgspec import Struct

from fourgot.documents import Document
from fourgot.messages.notices import Notice

MAX_CHARACTERS = 20_000_000
MAX_TAGS = 60_000  # of a web page; memory and time grow with the number of elements
MAX_FILE_TAGS = 400_000
STEP_SECONDS = 30  # for a file, or for one page of a PDF
HTML_TYPES = ("text/html", "application/xhtml+xml")

Report = Callable[[int, int], None]  # pages read, and pages in all


class Download(Struct, frozen=True):
    url: str  # empty for an upload
    content_type: str
    charset: str | None
    body: bytes
    refresh: str = ""  # the Refresh header
    deadline: float = math.inf  # by `time.monotonic`; after it, a PDF's further pages are left out

    @property
    def is_web_page(self) -> bool:
        return (
            bool(self.url) and self.content_type in HTML_TYPES and not self.body.startswith((b"%PDF-", b"PK"))
        )


class Page(Struct, frozen=True, tag=True):
    url: str  # after redirects
    document: Document


class Moved(Struct, frozen=True, tag=True):
    """The page only sends a browser on to another."""

    location: str  # may be relative


class Progress(Struct, frozen=True, tag=True):
    done: int  # pages
    total: int


class Refused(Struct, frozen=True, tag=True):
    reason: Notice


class Unreadable(Exception):
    """Its `notice` is for a person, and its text for a model. Neither holds the URL."""

    def __init__(self, notice: Notice, text: str = "") -> None:
        super().__init__(text or str(notice))
        self.notice = notice


def type_by_name(name: str) -> str | None:
    return _types().guess_type(f"/{name}")[0]


@cache
def _types() -> mimetypes.MimeTypes:
    """Python's own list and not the system's, so that a file is read alike on every machine."""
    types = mimetypes.MimeTypes()
    for suffix in (".md", ".markdown"):
        types.add_type("text/markdown", suffix)
    for suffix in (".docx", ".xlsx", ".xlsm", ".pptx", ".odt", ".ods", ".odp", ".epub"):
        types.add_type("application/zip", suffix)
    return types
