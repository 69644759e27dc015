"""Reading one page for a program, outside any run."""

from msgspec import Struct

from fourgot.messages import Endpoint


class ReadRequest(Struct):
    url: str
    chunk: int = 1
    find: str = ""  # only the sections that bear on these words
    links: bool = False  # keep them


class PageChunk(Struct):
    """Also the JSON of `/api/v1/read`."""

    url: str  # after redirects
    title: str
    markdown: str  # empty past the last chunk
    chunk: int
    chunks: int
    cut: bool = False  # part of the page was left out


# The reply is text where the page cannot be read, and says why.
READ_PAGE: Endpoint[ReadRequest, PageChunk | str] = Endpoint(
    "research-agent",
    "read_page",
    ReadRequest,
    PageChunk | str,  # type: ignore[arg-type]
)
