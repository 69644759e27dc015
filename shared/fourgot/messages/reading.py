"""Reading one page for a program, outside any run."""

from typing import NamedTuple

from msgspec import Struct

from fourgot.messages import Endpoint
from fourgot.messages.notices import Notice

READ_PAGE_SECONDS = 120  # enough for 2,000 pages


class ReadRequest(Struct):
    url: str
    chunk: int = 1
    find: str = ""  # only the sections that bear on these words
    links: bool = False  # keep them
    person: str = ""  # set when url is /library/ID, an item of theirs


class PageChunk(Struct):
    """Also the JSON of `/api/v1/read`."""

    url: str  # after redirects
    title: str
    markdown: str  # empty past the last chunk
    chunk: int
    chunks: int
    cut: bool = False  # part of the page was left out


class NotRead(NamedTuple):
    """Not a Struct, since two in one union would need a tag in the JSON of the other."""

    reason: Notice


READ_PAGE: Endpoint[ReadRequest, PageChunk | NotRead] = Endpoint(
    "research-agent",
    "read_page",
    ReadRequest,
    PageChunk | NotRead,  # type: ignore[arg-type]
)
