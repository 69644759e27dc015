"""A page for a program that asked for it, in chunks that fit a model's context."""

from fourgot.documents.writing import split_chunks, to_markdown
from fourgot.messages.reading import PageChunk, ReadRequest
from fourgot_research.documents.pages import Unreadable
from fourgot_research.sources.reader import Reader

CHUNK_CHARACTERS = 20_000


async def read_chunk(reader: Reader, request: ReadRequest) -> PageChunk | str:
    try:
        page = await reader.read(request.url)
    except Unreadable as reason:
        return str(reason)
    chunks = list(split_chunks(to_markdown(page.document.blocks, links=request.links), CHUNK_CHARACTERS))
    wanted = "".join(chunks[request.chunk - 1 : request.chunk])
    return PageChunk(page.url, page.document.title, wanted, request.chunk, len(chunks), page.document.cut)
