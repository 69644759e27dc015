"""Words into spans, which a wide gap divides, and spans into the lines that share a baseline."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from statistics import median

from fourgot_research.documents.formats.pdf.words import RIGHT_TO_LEFT, WORD_GAP, Font, Word
from fourgot_research.documents.formats.styled import Position, Styled

SPAN_GAP = 0.8  # in ems; a wider one parts cells or columns
WIDE_GAP = 2.5  # after a bullet, or in a justified line
SPACE = Styled(" ")
BULLET = re.compile("[•◦▪▫‣∙·●○■□▶►➢\ue000-\uf8ff]")
MARKER = re.compile(rf"{BULLET.pattern}|[✓*–—-]|\(?(?:\d{{1,3}}|[a-z]|[ivx]{{1,4}})[.)]|\[\d+] ?")
LATIN = re.compile("[.,:;!?]?[A-Za-zÀ-ɏ]")
EXPONENT_BASE = re.compile(r"(?:\b10|\b[kcm]?m|\bft|\b[a-z]|\))$")


@dataclass(eq=False)
class TextSpan:
    words: list[Word]  # from the left
    order: int  # in which the page draws its spans, which is mostly the order of reading

    def __post_init__(self) -> None:
        self.words.sort(key=lambda word: word.left)
        letters = Counter[Font]()
        for word in self.words:
            letters[word.font] += len(word.text)
        largest = max(font.size for font in letters)
        self.font = max(letters, key=lambda font: letters[font] * (1 if font.size > 0.8 * largest else 0.3))
        self.left, self.right = self.words[0].left, max(word.right for word in self.words)
        self.baseline = next(word.baseline for word in self.words if word.font == self.font)
        # Only a table's cell has more than one line, and the left and right of its row.
        self.bottom, self.row = self.baseline, (self.left, self.right)
        self.lines: list[TextSpan] = []

    @cached_property
    def pieces(self) -> list[Styled]:
        """In the order of reading, with the spaces between them."""
        words = _from_the_right(self.words) if self.is_right_to_left else self.words
        pieces: list[Styled] = []
        for before, word in pairwise([words[0], *words]):
            piece = Styled(word.text, word.url, word.struck, self._position(word))
            gap = max(word.left - before.right, before.left - word.right) / self.font.size
            # Where the direction turns, the space is not drawn between its words.
            turns = self.is_right_to_left and bool(LATIN.match(word.text)) != bool(LATIN.match(before.text))
            if pieces and (turns or gap > (0.06 if word.spaced else WORD_GAP)):
                pieces.append(piece._replace(text=" ") if piece[1:] == pieces[-1][1:] else SPACE)
            pieces.append(piece)
        return _with_brackets_turned(pieces) if self.is_right_to_left else pieces

    @cached_property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @cached_property
    def is_right_to_left(self) -> bool:
        return 3 * sum(bool(RIGHT_TO_LEFT.search(word.text)) for word in self.words) > len(self.words)

    def _position(self, word: Word) -> Position:
        if word.font.size > 0.9 * self.font.size:
            return "normal"
        rise = (self.baseline - word.baseline) / self.font.size
        return "raised" if rise > 0.15 else "lowered" if rise < -0.1 else "normal"


@dataclass(eq=False)
class TextLine:
    spans: list[TextSpan]  # from the left

    def __post_init__(self) -> None:
        longest = max(self.spans, key=lambda span: span.right - span.left)
        self.size, self.baseline, self.bottom = longest.font.size, longest.baseline, longest.bottom
        self.is_right_to_left = longest.is_right_to_left
        self.left, self.right = self.spans[0].left, max(span.right for span in self.spans)

    @cached_property
    def pieces(self) -> list[Styled]:
        spans = self.spans[::-1] if self.is_right_to_left else self.spans
        return [piece for span in spans for piece in (SPACE, *span.pieces)][1:]

    @cached_property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @cached_property
    def words(self) -> list[Word]:
        return [word for span in self.spans for word in span.words]

    @cached_property
    def is_bold(self) -> bool:
        return all(word.font.bold for word in self.words if len(word.text) > 1) and self.spans[-1].font.bold


def spans_by_direction(words: list[Word]) -> list[list[TextSpan]]:
    """The direction that has the most words comes first."""
    directions: dict[int, list[Word]] = {}
    for word in words:
        directions.setdefault(word.font.turns, []).append(word)
    found = [_spans(_levelled(each)) for each in sorted(directions.values(), key=len, reverse=True)]
    for spans in found:
        _mark_footnotes(spans)
    return found


def lines_of(spans: Iterable[TextSpan]) -> list[TextLine]:
    """From the top."""
    rows: list[list[TextSpan]] = []
    for span in sorted(spans, key=lambda span: span.baseline):
        if rows and span.baseline - rows[-1][0].baseline < 0.45 * max(span.font.size, rows[-1][0].font.size):
            rows[-1].append(span)
        else:
            rows.append([span])
    return [TextLine(sorted(row, key=lambda span: span.left)) for row in rows]


def _levelled(words: list[Word]) -> list[Word]:
    """Straightens a scan, and leaves out a stamp that lies across the page."""
    skew = median(word.font.skew for word in words)
    level = [word for word in words if abs(word.font.skew - skew) < 0.3]
    for word in level if skew else ():
        across, down = word.baseline * math.tan(skew), word.left * math.tan(skew)
        word.left, word.right, word.baseline = word.left - across, word.right - across, word.baseline + down
    return level


def _spans(words: list[Word]) -> list[TextSpan]:
    """Words are joined as they are drawn, and then wherever two spans touch."""
    groups: list[list[Word]] = []
    between = (max(word.left - before.right, before.left - word.right) for before, word in pairwise(words))
    gaps = [0, *between, 0]
    for at, word in enumerate(words):
        before, gap = words[at - 1], gaps[at]
        size = max(before.font.size, word.font.size)
        is_even = min(abs(gap - gaps[at - 1]), abs(gap - gaps[at + 1])) < 0.02 * size
        is_justified = is_even and word.text.islower() and not word.font.monospaced
        is_new_sentence = (
            bool(groups) and len(groups[-1]) > 5 and before.text[-1:] == "." and gap < 1.3 * size
        )
        limit = WIDE_GAP if is_new_sentence or is_justified or BULLET.fullmatch(before.text) else SPAN_GAP
        if groups and gap < limit * size and abs(word.baseline - before.baseline) < 0.6 * size:
            groups[-1].append(word)
        else:
            groups.append([word])
    spans: list[TextSpan] = []
    for line in lines_of(TextSpan(group, order) for order, group in enumerate(groups)):
        spans.append(line.spans[0])
        for span in line.spans[1:]:
            if -span.font.size < span.left - spans[-1].right < 0.5 * min(span.font.size, spans[-1].font.size):
                spans[-1] = TextSpan(spans[-1].words + span.words, min(span.order, spans[-1].order))
            else:
                spans.append(span)
    return spans


def _mark_footnotes(spans: list[TextSpan]) -> None:
    """A raised number is a footnote's mark, and no exponent, if a note further down begins with it."""
    waiting: dict[str, list[tuple[TextSpan, int]]] = {}
    for span in spans:
        first = span.pieces[0]
        marks = [
            (holder, at)
            for holder, at in waiting.get(first.text, ())
            if first.position == "raised" or span.font.size < 0.92 * holder.font.size
        ]
        if marks:
            holder, at = min(marks, key=lambda mark: _may_be_an_exponent(*mark))
            holder.pieces[at] = Styled(f"[{first.text}]")
            span.pieces[0] = Styled(f"[{first.text}] ")
            del waiting[first.text]
        for at, piece in enumerate(span.pieces):
            if piece.position == "raised" and at:
                waiting.setdefault(piece.text, []).append((span, at))


def _may_be_an_exponent(span: TextSpan, at: int) -> bool:
    return bool(EXPONENT_BASE.search(span.pieces[at - 1].text))


def _from_the_right(words: list[Word]) -> list[Word]:
    """Latin words in a row still read from the left. What stands left of the first follows the last."""
    ordered: list[Word] = []
    for is_latin, group in groupby(reversed(words), key=lambda word: bool(LATIN.match(word.text))):
        run = list(group)[:: -1 if is_latin else 1]
        if is_latin and (stop := run[0].text[0]) in ".,:;!?":
            run[0].text = run[0].text[1:]
            run[-1].text += stop
        ordered += run
    return ordered


def _with_brackets_turned(pieces: list[Styled]) -> list[Styled]:
    """Some files name a bracket by its shape, and others by its meaning."""
    text = "".join(piece.text for piece in pieces)
    if not re.search(r"(?:^|\s)\) ?\w|\w\((?:\W|$)", text):
        return pieces
    return [piece._replace(text=piece.text.translate(str.maketrans("()", ")("))) for piece in pieces]
