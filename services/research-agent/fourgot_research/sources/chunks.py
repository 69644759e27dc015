"""A page for a program that asked for it: the part that it wants, in chunks that fit a model's context."""

import asyncio
from collections.abc import Sequence
from itertools import groupby
from urllib.parse import unquote

from msgspec.structs import replace

from fourgot.documents import Block, Document, Table
from fourgot.documents.writing import plain_text, split_chunks, to_markdown
from fourgot.messages.answers import Source
from fourgot.messages.reading import NotRead, PageChunk, ReadRequest
from fourgot.text.terms import stem
from fourgot_research.documents.pages import Page, Unreadable
from fourgot_research.retrieval.bm25 import Weights
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.passages import Passage
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.sentences import Sentence
from fourgot_research.sources.reader import Reader

CHUNK_CHARACTERS = 20_000
MAX_FOUND_PASSAGES = 20
MIN_SHARE_OF_BEST = 0.75
MAX_SECTION_CHARACTERS = 4000  # of a longer one, only the blocks and rows that match are given
NOTHING_FOUND = "<!-- no section has these words -->"


async def read_chunk(reader: Reader, request: ReadRequest) -> PageChunk | NotRead:
    try:
        return await chunk_of(await reader.read_or_recall(request.url.partition("#")[0]), request)
    except Unreadable as error:
        return NotRead(error.notice)


async def chunk_of(page: Page, request: ReadRequest) -> PageChunk:
    chunks = await asyncio.to_thread(_chunks, page.document, request)
    wanted = "".join(chunks[request.chunk - 1 : request.chunk])
    return PageChunk(page.url, page.document.title, wanted, request.chunk, len(chunks), page.document.cut)


def _chunks(document: Document, request: ReadRequest) -> list[str]:
    fragment = unquote(request.url.partition("#")[2])
    blocks = bearing_on(document, request.find) if request.find else from_fragment(document.blocks, fragment)
    return list(split_chunks(to_markdown(blocks, links=request.links) or NOTHING_FOUND, CHUNK_CHARACTERS))


def from_fragment(blocks: Sequence[Block], fragment: str) -> Sequence[Block]:
    """From where a browser would scroll to: an anchor, a PDF's `page=3`, or the words of `:~:text=`."""
    anchor, _, directive = fragment.partition(":~:text=")
    words = next(
        (part for part in directive.split("&")[0].split(",") if not part.endswith("-")), ""
    ).casefold()

    def is_target(block: Block) -> bool:
        if words:
            return words in plain_text(block).casefold()
        is_page = block.place is not None and f"page={block.place.page}" in anchor.split("&")
        return is_page or anchor in block.anchors or f"user-content-{anchor}" in block.anchors  # on forges

    return blocks[next((at for at, block in enumerate(blocks) if fragment and is_target(block)), 0) :]


def bearing_on(document: Document, words: str) -> list[Block]:
    """The sections that have the most of these words, each under its headings, in the document's order."""
    source = IndexedSource(Source(1, "", ""), document)
    weights = Weights(Question(words), [source])
    stems = [stem(word, source.language) for word in weights.words]

    def share(sentences: Sequence[Sentence]) -> float:
        held = {term for sentence in sentences for term in sentence.terms}
        return weights.share(sum(1 << at for at, term in enumerate(stems) if term in held))

    def rank(passage: Passage) -> tuple[float, float]:
        headings = passage.section.headings
        return share([*passage.sentences, *headings[-2:]]), share(headings[-1:]) + share(passage.sentences)

    ranks = {passage: rank(passage) for passage in source.passages if passage.kind != "section"}
    best = sorted(ranks, key=ranks.__getitem__, reverse=True)[:MAX_FOUND_PASSAGES]
    chosen: set[Sentence] = set()
    for passage in best:
        if ranks[passage][0] > MIN_SHARE_OF_BEST * ranks[best[0]][0]:
            own = passage.section.own
            is_short = sum(len(sentence.text) for sentence in own) <= MAX_SECTION_CHARACTERS
            chosen.update(passage.section.headings, own if is_short else passage.sentences)
    in_order = sorted(chosen, key=lambda sentence: sentence.position)
    return [_part_of(list(same)) for _, same in groupby(in_order, key=lambda sentence: id(sentence.block))]


def _part_of(sentences: list[Sentence]) -> Block:
    """Their whole block, or of a table only their rows."""
    block = sentences[0].block
    if not isinstance(block, Table):
        return block
    return replace(
        block, rows=tuple(block.rows[at] for at in dict.fromkeys(s.line.number for s in sentences) if at >= 0)
    )
