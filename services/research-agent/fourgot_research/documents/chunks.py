"""A page for a program that asked for it, in chunks that fit a model's context."""

from fourgot.messages.reading import PageChunk, ReadRequest
from fourgot_research.documents.pages import Unreadable
from fourgot_research.sources.reader import Reader

CHUNK_CHARACTERS = 20_000


async def read_chunk(reader: Reader, request: ReadRequest) -> PageChunk | str:
    try:
        page = await reader.read(request.url)
    except Unreadable as reason:
        return str(reason)
    chunks = split(page.text)
    wanted = "".join(chunks[request.chunk - 1 : request.chunk])
    return PageChunk(page.url, page.title, wanted, request.chunk, len(chunks))


def split(text: str) -> list[str]:
    """Each chunk ends with a block, or else a line or a word, if one ends in its second half."""
    chunks = []
    while len(text) > CHUNK_CHARACTERS:
        gaps = (
            (text.rfind(gap, CHUNK_CHARACTERS // 2, CHUNK_CHARACTERS), gap) for gap in ("\n\n", "\n", " ")
        )
        end = next((at + len(gap) for at, gap in gaps if at >= 0), CHUNK_CHARACTERS)
        chunks.append(text[:end])
        text = text[end:]
    return [*chunks, text]
