"""Divides a page into the columns that are read one after the other."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from fourgot_research.documents.formats.pdf.lines import TextLine, TextSpan, lines_of

MAX_GUTTERS = 12  # that are tried
MAX_DEPTH = 8
PROSE_CHARACTERS = 20


class Division(NamedTuple):
    start: int  # among the lines
    end: int
    left: list[TextSpan]
    right: list[TextSpan]


def columns_of(lines: list[TextLine], depth: int = 0) -> Iterator[list[TextLine]]:
    divisions = (each for each in _divisions(lines) if _are_columns(each.left, each.right))
    best = max(divisions, key=lambda each: min(_length(each.left), _length(each.right)), default=None)
    if best is None or depth == MAX_DEPTH:
        yield from [lines] if lines else []
        return
    sides = [lines_of(best.left), lines_of(best.right)]
    if 2 * sum(span.is_right_to_left for span in best.right) > len(best.right):
        sides.reverse()
    for part in (lines[: best.start], *sides, lines[best.end :]):
        yield from columns_of(part, depth + 1)


def _divisions(lines: list[TextLine]) -> Iterator[Division]:
    """Each stretch of lines that leaves a gutter free. A gutter is beside an edge that many spans share."""
    spans = [span for line in lines for span in line.spans]
    first_end = min((span.right for span in spans), default=0)
    edges = Counter(
        round(span.left) - 3 for span in spans if span.left > first_end and not span.is_right_to_left
    )
    edges.update(round(span.right) + 3 for span in spans if span.is_right_to_left)
    for x, _ in edges.most_common(MAX_GUTTERS):
        start = 0
        for is_crossed, group in groupby(
            lines, key=lambda line: any(s.row[0] < x < s.row[1] or s.left < x < s.right for s in line.spans)
        ):
            stretch = list(group)
            end = start + len(stretch)
            # What stands above the second column is read first anyway, and may be no part of the first.
            top = next((at for at, line in enumerate(stretch) if line.right > x), 0)
            top = 0 if stretch[0].is_right_to_left else max(0, top - 1)
            inside = [] if is_crossed else [span for line in stretch[top:] for span in line.spans]
            left, right = [s for s in inside if s.right <= x], [s for s in inside if s.left >= x]
            if left and right and end - start - top > 1:
                yield Division(start + top, end, left, right)
            start = end


def _are_columns(left: list[TextSpan], right: list[TextSpan]) -> bool:
    """Or else they are a table, which is drawn row by row and whose cells are short."""
    if left[0].baseline > right[-1].baseline + 1 or right[0].baseline > left[-1].baseline + 1:
        return False
    on_the_left = set(left)
    drawn = [span in on_the_left for span in sorted(left + right, key=lambda span: span.order)]
    switches = sum(one != other for one, other in pairwise(drawn))
    prose = _is_prose(left), _is_prose(right)
    shorter = min(len(left), len(right))
    if shorter == 1:  # a note in the margin, drawn apart from the text
        return switches == 1 and len(left) > 1 and right[0].baseline < left[-1].baseline - 1
    if all(prose):
        runs_on = 3 * sum(span.text[:1].islower() for span in left + right) > len(drawn)
        return switches <= 2 or (runs_on and 2 < shorter < switches) or 8 * switches < shorter
    if switches > 2 + shorter / 10:
        return False
    baselines = {round(span.baseline) for span in left}
    is_aligned = sum(round(span.baseline) in baselines for span in right) > 0.8 * len(right)
    are_values = 2 * sum(not span.text[:1].isalpha() for span in right) > len(right)
    are_labels = 2 * sum(span.text.endswith(":") for span in left) > len(left)
    return not (is_aligned and (are_values or are_labels or (shorter < 25 and not any(prose))))


def _is_prose(spans: list[TextSpan]) -> bool:
    """Whether most of its text is in lines that fill its width."""
    width = max(span.right for span in spans) - min(span.left for span in spans)
    full = [s for s in spans if s.right - s.left > 0.7 * width and len(s.text) >= PROSE_CHARACTERS]
    return len(full) > 1 and 2 * _length(full) > _length(spans)


def _length(spans: list[TextSpan]) -> int:
    return sum(len(span.text) for span in spans)
