"""Running headers, footers and page numbers: what repeats from page to page and stands apart."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from fourgot_research.documents.formats.pdf.lines import TextLine
from fourgot_research.documents.formats.pdf.words import Edges

MAX_LINES = 3  # of a header or a footer
NEAR = 0.1  # of the page's height, to its edge
APART = 1.8  # ems between baselines
NUMBER = re.compile(r"[-–— ]*(\d{1,4}|[ivxl]{1,6})[-–— ]*")
NUMBERED = re.compile(
    r"(?i)(?:\b(?:page|seite|p[aá]gina|p\.) ?|\| )(\d{1,4})\b|^(\d{1,4}) ?(?:/ ?\d+$|of \d+$|\|)"
)

Key = tuple[int, str | int]  # a height on the page, with a text or with how far a number is from its page's


class Margins:
    def __init__(self) -> None:
        self._pages: defaultdict[Key, set[int]] = defaultdict(set)

    def learn(self, page: int, lines: list[TextLine]) -> None:
        for line in (*_apart(lines), *_apart(lines[::-1])):
            for key in _keys(page, line):
                self._pages[key].add(page)

    def strip(self, page: int, lines: list[TextLine], edges: Edges, body_size: float) -> list[TextLine]:
        """The first page keeps the words of its header, which often say whose document it is."""
        dropped = set()
        for is_top, edge, inwards in ((True, edges[0], lines), (False, edges[1], lines[::-1])):
            for line in _apart(inwards):
                distance = abs(line.baseline - edge) / (edges[1] - edges[0])
                is_number = bool(NUMBER.fullmatch(line.text)) and (not is_top or line.size <= body_size)
                repeats = [key[1] for key in _keys(page, line) if len(self._pages[key]) > 1]
                if repeats == [line.text] and distance > NEAR and line.size >= body_size:
                    break  # a form or a slide may well begin like the one before
                is_running = repeats and line.size < 1.15 * body_size and (page > 1 or not is_top)
                if distance > 2 * NEAR or not (is_number or is_running):
                    break
                dropped.add(line)
        return [line for line in lines if line not in dropped]


def _apart(lines: list[TextLine]) -> list[TextLine]:
    """The first few lines, up to the last wide gap among them."""
    gaps = enumerate(pairwise(lines[: MAX_LINES + 1]), 1)
    ends = (
        at
        for at, (one, other) in gaps
        if abs(one.baseline - other.baseline) > APART * min(one.size, other.size)
    )
    return lines[: max(ends, default=0)]


def _keys(page: int, line: TextLine) -> Iterator[Key]:
    height = round(line.baseline / 4)
    yield height, line.text
    for span in {line.spans[0], line.spans[-1]} if len(line.spans) < 4 else ():
        if found := NUMBER.fullmatch(span.text) or NUMBERED.search(span.text):
            number = found[found.lastindex or 0]
            yield height, int(number) - page if number.isdecimal() else "roman"
