"""Citations whose links scroll to the passage: https://wicg.github.io/scroll-to-text-fragment/"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from urllib.parse import quote

import regex

from fourgot.documents import Place, Table
from fourgot.messages.answers import Citation
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.sentences import Sentence, joined

MAX_RANGES = 20
WHOLE_WORDS = 8  # a longer sentence is given by its two ends, since its middle may hold hidden text
PIECE = regex.compile(r"[^\s，、；：]+[\s，、；：]*")  # browsers match whole words only
FOOTNOTES = regex.compile(r"(?:\[\d{1,3}\])+$")


def cite(source: IndexedSource, positions: Sequence[int], targets: Sequence[int] = ()) -> Citation:
    """The sentences at `positions`. Its link marks the `targets`, or else all, and opens at the first."""
    sentences = [source.sentences[at] for at in sorted(positions)]
    marked = [source.sentences[at] for at in targets or positions]
    place = (marked and marked[0].block.place) or Place()
    link = source.source.url
    if link and marked:
        fragment = f"page={place.page}" if place.page else ":~:" + "&".join(map(_directive, marked))
        link = f"{link.partition('#')[0]}#{fragment}"
    return Citation(
        source.source.number,
        " ".join(joined(sentences).split()),
        link,
        page=place.page,
        slide=place.slide,
        chapter=place.chapter,
        sheet=place.sheet,
        rows=row_ranges(_row(each) for each in sentences if (each.block.place or Place()) == place) or None,
        attachment=place.attachment,
    )


def row_ranges(numbers: Iterable[int | None]) -> str:
    """As in "2-9, 14", by the numbers that a spreadsheet shows."""
    in_order = enumerate(sorted(set(filter(None, numbers))))
    runs = [[number for _, number in run] for _, run in groupby(in_order, lambda pair: pair[1] - pair[0])]
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return ", ".join(ranges[:MAX_RANGES] + ["…"] * (len(ranges) > MAX_RANGES))


def _row(sentence: Sentence) -> int | None:
    block, at = sentence.block, sentence.line.number
    return block.rows[at].number if isinstance(block, Table) and at >= 0 else None


def _directive(sentence: Sentence) -> str:
    # A match cannot cross from one line, or one cell of a table, into the next.
    longest = max(regex.split(r"[|\n]", FOOTNOTES.sub("", sentence.text)), key=len)
    pieces = PIECE.findall(" ".join(longest.split()))
    half = WHOLE_WORDS // 2
    parts = [pieces] if len(pieces) <= WHOLE_WORDS else [pieces[:half], pieces[-half:]]
    encoded = (quote("".join(part).strip(), safe="", errors="replace") for part in parts)
    return "text=" + ",".join(encoded).replace("-", "%2D")
