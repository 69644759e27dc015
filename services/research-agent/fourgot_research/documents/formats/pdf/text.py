"""A column's lines as headings, paragraphs, lists, code and tables."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile

from fourgot.documents import Block, Code, Heading, Inline, Item, Paragraph
from fourgot.documents.inline import CONTROLS
from fourgot_research.documents.formats.office import Styled, inline_of
from fourgot_research.documents.formats.pdf.lines import MARKER, Line
from fourgot_research.documents.formats.pdf.tables import LEADER, table_blocks, table_length

MAX_HEADING_CHARACTERS = 150
MIN_LINE = 13  # ems
WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
BROKEN = re.compile(r"((?:[^\W\d_]+-)*[^\W\d_]+)[-‐]$")
SENTENCE_END = re.compile(r"""[.!?:。！？؟]["”’')\]]*(?:\[?\d{1,2}]?)?$""")
UNSPACED = re.compile("[\u3000-\u9fff\uff00-\uffef]")


@dataclass
class Passage:
    """A block or an item, and what later steps need to know of how it was printed."""

    content: Block | Item
    size: float = 0
    is_open: bool = False  # its last sentence goes on in the next column or page


class Typesetting:
    """What the pages so far say about how the document is set."""

    def __init__(self) -> None:
        self._sizes = Counter[float]()  # by letters, as are the next two
        self._bold = Counter[bool]()
        self._monospaced = Counter[bool]()
        self._leadings = Counter[float]()  # in ems
        self._words = Counter[str]()

    def learn(self, lines: list[Line]) -> None:
        for line in lines:
            words = WORD.findall(line.text.lower())
            self._words.update(
                words[line.text[:1].islower() : -1 if line.text[-1:] in "-‐" else None]
            )  # unbroken
            for span in line.spans:
                self._sizes[span.font.size] += len(span.text)
                self._bold[span.font.bold] += len(span.text)
                self._monospaced[span.font.monospaced] += len(span.text)
        for above, line in pairwise(lines):
            if line.text[:1].islower() and 1 <= (gap := (line.baseline - above.baseline) / line.size) < 2.6:
                self._leadings[round(gap, 1)] += 1

    @property
    def size(self) -> float:
        return max(self._sizes, key=self._sizes.__getitem__, default=10)

    @property
    def leading(self) -> float:
        return max(1.25, max(self._leadings, key=self._leadings.__getitem__, default=0))

    def is_code(self, line: Line) -> bool:
        is_unusual = self._monospaced[True] < 2 * self._monospaced[False]
        return is_unusual and all(word.font.monospaced for word in line.words)

    def is_bold(self, line: Line) -> bool:
        return line.is_bold and self._bold[True] < self._bold[False]

    def joined(self, end: str, start: str) -> str:
        """`end` as it stands before `start` on one line. A hyphen stays if it is the word's own."""
        broken, rest = BROKEN.search(end[-60:]), WORD.match(start)
        if not (broken and rest):
            is_tight = re.search(r"\S[-–—/]$", end[-2:]) or (
                UNSPACED.match(end[-1:]) and UNSPACED.match(start)
            )
            return end if is_tight else f"{end} "
        one, other = broken[1].lower(), rest[0].lower()
        if other in ("and", "or", "und", "oder"):  # "pre- and post-war"
            return f"{end} "
        hyphenated, closed = self._words[f"{one}-{other}"], self._words[one + other]
        are_words = min(len(one), len(other)) > 3 and self._words[one] and self._words[other]
        is_compound = (
            are_words or one in ("self", "non", "well") or (rest[0][0].isupper() and not end.isupper())
        )
        return end if hyphenated > closed or (is_compound and not closed) else end[:-1]


def passages(lines: list[Line], setting: Typesetting) -> Iterator[Passage]:
    width = max(line.right for line in lines) - min(line.left for line in lines)
    indents: list[float] = []  # of the list items that are open
    at = 0
    while at < len(lines):
        code = list(takewhile(setting.is_code, lines[at:]))
        count = table_length(lines, at)
        if count > len(code):
            yield from map(
                Passage, table_blocks(lines[at : at + count], lambda cell: _inline(cell, setting, 0))
            )
        elif count := len(code):
            yield Passage(_code(code))
        else:
            count = _close_lines(lines, at, setting)
            yield from _prose(lines[at : at + count], setting, width, indents)
        at += count


def _close_lines(lines: list[Line], start: int, setting: Typesetting) -> int:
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


def _prose(lines: list[Line], setting: Typesetting, width: float, indents: list[float]) -> Iterator[Passage]:
    size, text = lines[0].size, " ".join(line.text for line in lines)
    stands_out = size > 1.15 * setting.size or (setting.is_bold(lines[0]) and size > 0.95 * setting.size)
    is_title = len(text) < MAX_HEADING_CHARACTERS and len(lines) < 4 and not text.endswith((".", ",", ";"))
    if stands_out and is_title and WORD.search(text) and not LEADER.search(text):
        indents.clear()
        yield Passage(Heading(_inline(lines, setting, 0), 1), size)
        return
    # The width that a line must reach to have been wrapped. Lines that are all short are an address or verse.
    full = max(
        width * 0.4, MIN_LINE * size, max(line.right for line in lines) - min(line.left for line in lines)
    )
    start = 0
    for at, (above, line) in enumerate(pairwise([*lines, None]), 1):
        assert above
        wraps = line is not None and _wraps(above, line, lines, full)
        if line and not (
            _marker(line) and (not wraps or _marker(lines[start]) or not _marker(line)[-1].isascii())
        ):
            is_indented = line.left > above.left + size and not _marker(lines[start])
            if not SENTENCE_END.search(above.text) or (wraps and not is_indented):
                continue
        group, start = lines[start:at], at
        is_ended = SENTENCE_END.search(above.text) or LEADER.search(above.text)
        is_open = not is_ended and above.right - above.left > 0.6 * width
        if marker := _marker(group[0]):
            indents[:] = [each for each in indents if each < group[0].left - size / 2] + [group[0].left]
            depth = 0 if group[0].is_right_to_left else len(indents) - 1
            number = marker if any(map(str.isalnum, marker)) else ""
            yield Passage(Item(_inline(group, setting, 0, skip=1), number, depth), size, is_open)
        else:
            indents.clear()
            yield Passage(Paragraph(_inline(group, setting, full, lines=lines)), size, is_open)


def _marker(line: Line) -> str:
    first = line.pieces[0].text
    is_marker = len(line.pieces) > 2 and line.pieces[1].text == " " and MARKER.fullmatch(first)
    return first if is_marker and not first.startswith("[") and not LEADER.search(line.text) else ""


def _wraps(above: Line, line: Line, lines: list[Line], full: float) -> bool:
    """Whether the first word of `line` would not have fitted on the line above."""
    if LEADER.search(above.text) or line.pieces[0].text.endswith("] "):  # an entry, or a footnote
        return False
    if (
        line.text[:1].islower()
        and not SENTENCE_END.search(above.text)
        and above.right - above.left > full / 2
    ):
        return True
    if line.is_right_to_left:
        used, first = max(each.right for each in lines) - above.left, line.words[-1]
    else:
        used, first = above.right - min(each.left for each in lines), line.words[0]
    return used + min(first.right - first.left, full / 3) + 2 * line.size > full


def _inline(
    group: list[Line], setting: Typesetting, full: float, skip: int = 0, lines: list[Line] | None = None
) -> Inline:
    """With `lines`, the paragraph's surroundings, a line that was not wrapped keeps its break."""
    pieces: list[Styled] = []
    for above, line in pairwise([*group[:1], *group]):
        if pieces and lines and not _wraps(above, line, lines, full):
            pieces.append(Styled("\n"))
        elif pieces:
            pieces[-1] = pieces[-1]._replace(text=setting.joined(pieces[-1].text, line.text))
        pieces += [Styled(LEADER.sub(" … ", line.text))] if LEADER.search(line.text) else line.pieces
    return inline_of(pieces[skip:])


def _code(lines: list[Line]) -> Code:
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
