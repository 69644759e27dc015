import math
import re

from fourgot_research.agent.prompts import heading
from fourgot_research.documents.pages import Unreadable
from fourgot_research.retrieval.documents import Document
from fourgot_research.tool import ToolError, tool
from fourgot_research.toolbox.context import ToolContext

SOURCE_NUMBER = re.compile(r"(?:source )?[\[#]?(\d{1,6})\]?", re.I)


@tool()
async def fetch(context: ToolContext, url: str | int, chunk: int = 1) -> str:
    """Read a page in full. url is a URL or a source number. A long page has chunks 1, 2, ..."""
    document = await _document(context, str(url).strip())
    text, size = document.text.encode(), context.chunk_bytes
    chunks = max(1, math.ceil(len(text) / size))
    if not 0 <= chunk <= chunks:
        raise ToolError(f"chunk must be from 1 to {chunks}")
    chunk = max(1, chunk)  # some models count from 0
    part = text[_boundary(text, (chunk - 1) * size) : _boundary(text, chunk * size)].decode()
    place = f", chunk {chunk} of {chunks}" if chunks > 1 else ""
    return f"{heading(document)}{place}\n{part}"


async def _document(context: ToolContext, target: str) -> Document:
    sources = context.sources
    if numbered := SOURCE_NUMBER.fullmatch(target):
        number = int(numbered[1])
        if document := sources.document(number):
            return document
        if not (target := sources.url_of(number) or ""):
            raise ToolError(f"there is no source {number}; give a listed number or a full URL")
    try:
        return await sources.read(target)
    except Unreadable as error:
        raise ToolError(f"the page could not be read ({error}); try another") from None


def _boundary(text: bytes, offset: int) -> int:
    """The start of the UTF-8 character that lies at `offset`."""
    while offset < len(text) and text[offset] & 0xC0 == 0x80:
        offset -= 1
    return offset
