import re

from fourgot.documents.writing import split_chunks, to_markdown
from fourgot_research.documents.pages import Unreadable
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.sources.sources import Sources
from fourgot_research.tool import ToolError, label, tool
from fourgot_research.toolbox.context import ToolContext

SOURCE_NUMBER = re.compile(r"(?:source )?[\[#]?(\d{1,6})\]?", re.I)


@tool()
async def fetch(context: ToolContext, url: str | int, chunk: int = 1) -> str:
    """Read a page in full. url is a URL or a source number. A long page has chunks 1, 2, ..."""
    page = await _read(context.sources, str(url).strip())
    chunks = list(split_chunks(to_markdown(page.document.blocks), context.chunk_bytes, "bytes"))
    if not 0 <= chunk <= len(chunks):
        raise ToolError(f"chunk must be from 1 to {len(chunks)}")
    chunk = max(1, chunk)  # some models count from 0
    place = f", chunk {chunk} of {len(chunks)}" if len(chunks) > 1 else ""
    return f"{label(page.source)}{place}\n{chunks[chunk - 1]}"


async def _read(sources: Sources, target: str) -> IndexedSource:
    number = SOURCE_NUMBER.fullmatch(target)
    if (found := sources.numbered(int(number[1])) if number else target) is None:
        raise ToolError(f"there is no source {target}; give a listed number or a full URL")
    if not isinstance(found, str):
        return found
    if not (reason := sources.forbids(found)):
        try:
            return await sources.read(found)
        except Unreadable as error:
            reason = str(error)
    raise ToolError(f"the page could not be read ({reason}); try another")
