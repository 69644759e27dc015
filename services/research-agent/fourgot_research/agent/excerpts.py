"""What of the sources a language model is shown."""

from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import NamedTuple

from msgspec.structs import replace

from fourgot.documents import Block, Code, Heading, Inline, List, Paragraph, Table
from fourgot.documents.writing import to_markdown
from fourgot.messages.answers import Source
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.rank import Ranking
from fourgot_research.retrieval.sentences import Sentence, joined, length

OPENING_PASSAGES = 30
GAP = Inline("…")


class Excerpt(NamedTuple):
    source: Source
    text: str  # Markdown


def select_excerpts(ranking: Ranking, sources: list[IndexedSource], max_characters: int) -> list[Excerpt]:
    """The sources, in order, cut down to the passages that bear on the question. Some may drop out."""
    if sum(length(each.sentences) for each in sources) <= max_characters:
        whole = [Excerpt(each.source, to_markdown(each.document.blocks)) for each in sources]
        if sum(len(each.text) for each in whole) <= max_characters:
            return whole
    chosen: dict[IndexedSource, set[Sentence]] = {each: set() for each in sources}
    texts = dict.fromkeys(sources, "")
    said: set[str] = set()
    for source, sentences in _by_priority(ranking, sources):
        # Sites copy each other, but a line of code or a table's head may well come twice.
        new = [each for each in sentences if each.text not in said and each not in chosen.get(source, [each])]
        room = max_characters - sum(map(len, texts.values()))
        if new and length(new) <= room:
            text = to_markdown(_blocks(sorted([*chosen[source], *new], key=lambda each: each.position)))
            if len(text) - len(texts[source]) <= room:
                chosen[source].update(new)
                texts[source] = text
                said.update(each.text for each in new if len(each.terms) > 5)
    return [Excerpt(each.source, text) for each, text in texts.items() if text]


def _by_priority(
    ranking: Ranking, sources: list[IndexedSource]
) -> Iterator[tuple[IndexedSource, list[Sentence]]]:
    """The best sentence of each source, then each good passage whole, then the sources' openings."""
    in_turn = zip_longest(*(each.passages for each in (*ranking.parts, ranking)))
    ranked = [each for row in in_turn for each in row if each]
    best = {each.source: each for each in reversed(ranked)}
    for each in [*ranked[:2], *(each for each in ranked if best[each.source] is each)]:
        yield each.source, [each.best_sentence]
    for each in ranked:
        passage, at = each.passage, each.best_sentence.position
        yield each.source, [near for near in passage.sentences if abs(near.position - at) <= 1]
        yield each.source, [*passage.section.headings[-1:], *passage.lead, *passage.sentences]
    for source in sources:
        yield from ((source, passage.sentences) for passage in source.passages[:OPENING_PASSAGES])


def _blocks(sentences: list[Sentence]) -> Iterator[Block]:
    """The blocks of the sentences, with nothing else in them."""
    end = None
    for _, of_block in groupby(sentences, lambda each: id(each.block)):
        kept = list(of_block)
        block = kept[0].block
        if end is not None and kept[0].position > end:
            yield Paragraph(GAP, place=block.place, role=block.role)
        end = kept[-1].position + 1
        lines = {line: joined(list(some)) for line, some in groupby(kept, lambda each: each.line)}
        match block:
            case Heading():
                yield replace(block, content=Inline(" ".join(lines.values())))
            case List():
                items = (
                    replace(block.items[each.number], content=Inline(text)) for each, text in lines.items()
                )
                yield replace(block, items=tuple(items))
            case Code():
                yield replace(block, text="\n".join(lines.values()))
            case Table() if all(each.text == text for each, text in lines.items()):
                yield replace(
                    block, rows=tuple(block.rows[each.number] for each in lines if each.number >= 0)
                )
            case _:
                yield Paragraph(Inline("\n".join(lines.values())), place=block.place, role=block.role)
