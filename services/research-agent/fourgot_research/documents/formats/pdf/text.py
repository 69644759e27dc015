"""A column's lines as headings, paragraphs, lists, code and tables."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile

from fourgot.documents import Block, Code, Heading, Inline, Item, Paragraph
from fourgot.documents.inline import CONTROLS
from fourgot_research.documents.formats.pdf.lines import BULLET, MARKER, TextLine
from fourgot_research.documents.formats.pdf.tables import LEADER, table_blocks, table_length
from fourgot_research.documents.formats.pdf.typesetting import WORD, Typesetting
from fourgot_research.documents.formats.styled import Styled, inline_of

MAX_HEADING_CHARACTERS = 150
MIN_LINE = 13  # ems
SENTENCE_END = re.compile(
    r"""[.!?:。！？؟]["”’')\]]*(?:\[\d{1,2}]|(?<=[a-z]\.)\d{1,2})?$"""
)  # and a note's mark


@dataclass
class Printed:
    """A block or an item, and what later steps need to know of how it was printed."""

    content: Block | Item
    size: float = 0
    is_open: bool = False  # its last sentence goes on in the next column or page


def blocks_of(lines: list[TextLine], setting: Typesetting) -> Iterator[Printed]:
    width = max(line.right for line in lines) - min(line.left for line in lines)
    indents: list[float] = []  # of the list items that are open
    at = 0
    while at < len(lines):
        code = list(takewhile(setting.is_code, lines[at:]))
        count = table_length(lines, at)
        if count > len(code):
            table = table_blocks(lines[at : at + count], lambda cell: _inline(cell, setting))
            yield from map(Printed, table)
        elif count := len(code):
            yield Printed(_code(code))
        else:
            count = _close_lines(lines, at, setting)
            yield from _prose(lines[at : at + count], setting, width, indents)
        at += count


def _close_lines(lines: list[TextLine], start: int, setting: Typesetting) -> int:
    """How many lines follow each other closely, in one style."""
    for at in range(start + 1, len(lines)):
        above, line = lines[at - 1], lines[at]
        is_unfinished = not SENTENCE_END.search(above.text[-8:])
        runs_on = is_unfinished and line.text[:1].islower()
        slack = 0.17 + is_unfinished * 0.3 * (runs_on + (len(above.text) > 50))
        if (
            line.baseline - above.bottom > (setting.leading + slack) * line.size
            or abs(line.size - above.size) > (0.3 if runs_on else 0.1) * line.size
            or (setting.is_bold(line) != setting.is_bold(above) and not runs_on)
            or (setting.is_code(line) and above.text.endswith(":"))
            or table_length(lines, at)
        ):
            return at - start
    return len(lines) - start


def _prose(
    lines: list[TextLine], setting: Typesetting, width: float, indents: list[float]
) -> Iterator[Printed]:
    size, text = lines[0].size, " ".join(line.text for line in lines)
    stands_out = size > 1.15 * setting.size or (setting.is_bold(lines[0]) and size > 0.95 * setting.size)
    is_title = len(text) < MAX_HEADING_CHARACTERS and len(lines) < 4 and not text.endswith((".", ",", ";"))
    if stands_out and is_title and WORD.search(text) and not LEADER.search(text):
        indents.clear()
        yield Printed(Heading(_inline(lines, setting), 1), size)
        return
    breaks = _meant_breaks(lines, width)
    for group in _paragraphs(lines, breaks):
        first, last = group[0], group[-1]
        is_ended = SENTENCE_END.search(last.text) or LEADER.search(last.text)
        is_open = not is_ended and last.right - last.left > 0.6 * width
        if marker := _marker(first):
            indents[:] = [*(each for each in indents if each < first.left - size / 2), first.left]
            depth = 0 if first.is_right_to_left else len(indents) - 1
            number = marker if any(map(str.isalnum, marker)) else ""
            yield Printed(Item(_inline(group, setting, skip=1), number, depth), size, is_open)
        else:
            indents.clear()
            yield Printed(Paragraph(_inline(group, setting, breaks)), size, is_open)


def _paragraphs(lines: list[TextLine], breaks: set[TextLine]) -> list[list[TextLine]]:
    groups = [lines[:1]]
    for above, line in pairwise(lines):
        in_an_item, marker = _marker(groups[-1][0]), _marker(line)
        # A wrapped line may begin with a number or a dash by chance, but not with a bullet.
        is_item = marker and (line in breaks or in_an_item or BULLET.fullmatch(marker))
        is_indented = line.left > above.left + line.size and not in_an_item
        if is_item or (SENTENCE_END.search(above.text) and (line in breaks or is_indented)):
            groups.append([])
        groups[-1].append(line)
    return groups


def _meant_breaks(lines: list[TextLine], width: float) -> set[TextLine]:
    """The lines whose first word would have fitted on the line above."""
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    full = max(right - left, 0.4 * width, MIN_LINE * lines[0].size)  # short lines are an address or verse

    def is_wrapped(above: TextLine, line: TextLine) -> bool:
        if LEADER.search(above.text) or line.pieces[0].text.endswith("] "):  # an entry, or a footnote
            return False
        runs_on = line.text[:1].islower() and not SENTENCE_END.search(above.text)
        used, first = above.right - left, line.words[0]
        if line.is_right_to_left:
            used, first = right - above.left, line.words[-1]
        needed = full / 2 if runs_on else min(first.right - first.left, full / 3) + 2 * line.size
        return used + needed > full

    return {line for above, line in pairwise(lines) if not is_wrapped(above, line)}


def _marker(line: TextLine) -> str:
    first = line.pieces[0].text
    is_marker = len(line.pieces) > 2 and line.pieces[1].text == " " and MARKER.fullmatch(first)
    return first if is_marker and not first.startswith("[") and not LEADER.search(line.text) else ""


def _inline(
    lines: list[TextLine], setting: Typesetting, breaks: Container[TextLine] = (), skip: int = 0
) -> Inline:
    """Without its first `skip` pieces."""
    pieces: list[Styled] = []
    for line in lines:
        if pieces and line in breaks:
            pieces.append(Styled("\n"))
        elif pieces:
            pieces[-1] = pieces[-1]._replace(text=setting.joined(pieces[-1].text, line.text))
        pieces += [Styled(LEADER.sub(" … ", line.text))] if LEADER.search(line.text) else line.pieces
    return inline_of(pieces[skip:])


def _code(lines: list[TextLine]) -> Code:
    margin = min(line.left for line in lines)
    printed = []
    for above, line in pairwise([lines[0], *lines]):
        first, text = line.words[0], "\n" * (line.baseline - above.baseline > 1.8 * line.size)
        pitch, end = max(1, (first.right - first.left) / max(1, len(first.text))), margin
        for word in line.words:
            text += " " * round((word.left - end) / pitch) + word.text
            end = word.right
        printed.append(text)
    return Code(CONTROLS.sub("", "\n".join(printed)))
