"""The words on a page, each with its place and style.

Distances are in points. Whichever way a word is turned, x runs along its line and y down the lines.
"""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from statistics import median
from typing import Any, NamedTuple

from pypdfium2 import PdfPage, raw

BOLD = re.compile(r"(?i)bold|black|heavy|demi|-medi|cmbx|sfbx|cmb\d")
MONOSPACED = re.compile(r"(?i)courier|mono(?!type)|monl|consol|menlo|typewriter|(?:cm|sf)s?[il]?tt")
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
LEFT_TO_RIGHT_RUN = re.compile(r"[\dA-Za-zÀ-ɏ](?:[\dA-Za-zÀ-ɏ.,:/%@+-]*[\dA-Za-zÀ-ɏ])?")
LIGATURE = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
LOOSE_ACCENT = re.compile("([¨´ˆ˜ˇ])([aeiouyncszı])", re.IGNORECASE)  # TeX prints it before its letter
ACCENTS = {"¨": "\u0308", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "ˇ": "\u030c"}
HYPHENS = (0x2, 0xAD, 0xFFFE)  # PDFium gives the first and the last for one that ends a line
WORD_GAP = 0.15  # in ems, as are all such shares

Edges = tuple[float, float]  # a page's top and bottom


class Font(NamedTuple):
    size: float
    bold: bool = False
    monospaced: bool = False
    family: str = ""  # in lower case
    turns: int = 0  # quarters of a circle, anticlockwise
    skew: float = 0.0  # what is left of its angle, in radians


@dataclass(slots=True, eq=False)
class Word:
    text: str
    left: float
    right: float
    baseline: float
    font: Font
    spaced: bool = False  # the file has a space before it
    url: str = ""
    struck: bool = False


def edges_of(page: PdfPage) -> list[Edges]:
    """For each way that words may be turned."""
    left, bottom, right, top = page.get_bbox()
    return [(-top, -bottom), (left, right), (bottom, top), (-right, -left)]


def is_a_picture(page: PdfPage) -> bool:
    """Whether pictures cover much of it, as on a scan."""
    boxes = (each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE], max_depth=1))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    has_inner_picture = not covered and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    return has_inner_picture or bool(covered > math.prod(page.get_size()) / 5)


def printed_words(page: PdfPage) -> list[Word]:
    """In the order in which they are drawn."""
    words = list(_words(page))
    _mend_recognised([word for word in words if "glyphless" in word.font.family])
    return words


def _words(page: PdfPage) -> Iterator[Word]:
    """This loop runs for every character, so it asks for the font only where a word begins."""
    textpage = page.get_textpage()
    handle, box, x, y = textpage.raw, raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    fonts: dict[bytes, Font] = {}  # by text object
    glyphs: list[tuple[float, str]] = []
    word, spaced, last_baseline = None, False, 0.0
    for at in range(textpage.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, at)
        character = "-" if code in HYPHENS else chr(code) if 0x1F < code <= 0x10FFFF else " "
        if character.isspace():
            spaced = spaced or not raw.FPDFText_IsGenerated(handle, at)
            continue
        raw.FPDFText_GetLooseCharBox(handle, at, box)
        raw.FPDFText_GetCharOrigin(handle, at, x, y)
        if word and not spaced:
            left, right, baseline = _turned(box, x.value, y.value, word.font.turns)
            reach = WORD_GAP * word.font.size
            if (
                abs(baseline - last_baseline) < reach * 0.8
                and word.left - reach < right
                and left < word.right + reach
            ):
                glyphs.append((left, character))
                last_baseline = baseline
                word.left, word.right = min(left, word.left), max(right, word.right)
                continue
        if word:
            yield _spelled(word, glyphs)
        key = bytes(raw.FPDFText_GetTextObject(handle, at))
        font = fonts.get(key) or fonts.setdefault(key, _font(handle, at))
        word = Word("", *_turned(box, x.value, y.value, font.turns), font, spaced)
        glyphs, spaced, last_baseline = [(word.left, character)], False, word.baseline
    if word:
        yield _spelled(word, glyphs)
    textpage.close()


def _mend_recognised(words: list[Word]) -> None:
    """Tesseract gives a word's width to its letters and the space after them, and only estimates sizes."""
    usual = median(word.font.size for word in words) if words else 0
    for word in words:
        word.right += (word.right - word.left) / len(word.text)
        size = word.font.size if word.font.size > 1.2 * usual else usual
        word.font = word.font._replace(size=round(1.2 * size, 1))


def _turned(box: Any, x: float, y: float, turns: int) -> tuple[float, float, float]:
    """A character's left, right and baseline."""
    if turns == 0:
        return box.left, box.right, -y
    if turns == 1:
        return box.bottom, box.top, x
    return (-box.right, -box.left, y) if turns == 2 else (-box.top, -box.bottom, -x)


def _font(handle: Any, at: int) -> Font:
    matrix, name, flags = raw.FS_MATRIX(), ctypes.create_string_buffer(128), ctypes.c_int()
    raw.FPDFText_GetMatrix(handle, at, matrix)
    raw.FPDFText_GetFontInfo(handle, at, name, len(name), flags)
    size, family = raw.FPDFText_GetFontSize(handle, at), name.value.decode(errors="replace")
    angle = math.atan2(matrix.b, matrix.a) + math.pi * (size < 0)
    turns = round(angle / (math.pi / 2))
    height = abs(size * (matrix.a * matrix.d - matrix.b * matrix.c)) / (math.hypot(matrix.a, matrix.b) or 1)
    if height < 2:  # a bitmap font has no size of its own
        box = raw.FS_RECTF()
        raw.FPDFText_GetLooseCharBox(handle, at, box)
        height = max(2, box.top - box.bottom)
    is_bold, is_monospaced = bool(BOLD.search(family)), bool(MONOSPACED.search(family))
    return Font(
        round(height, 1),
        is_bold,
        is_monospaced,
        family.lower(),
        turns % 4,
        angle - turns * math.pi / 2,
    )


def _spelled(word: Word, glyphs: list[tuple[float, str]]) -> Word:
    is_reversed = glyphs[-1][0] < glyphs[0][0] and all(character.isascii() for _, character in glyphs)
    text = "".join([character for _, character in (sorted(glyphs) if is_reversed else glyphs)])
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if RIGHT_TO_LEFT.search(text):
            text = _from_the_right(glyphs)
        text = LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = LOOSE_ACCENT.sub(lambda found: found[2].replace("ı", "i") + ACCENTS[found[1]], text)
        text = unicodedata.normalize("NFC", text)
    word.text = "•" if "ding" in word.font.family and len(text) == 1 and text.isascii() else text
    return word


def _from_the_right(glyphs: list[tuple[float, str]]) -> str:
    """By position, since files draw in either direction. PDFium has reversed the letters of a ligature."""
    letters = [glyph for glyph in glyphs if not unicodedata.combining(glyph[1])] or glyphs
    clusters = [
        (left, "".join(c for _, c in same)[::-1]) for left, same in groupby(letters, key=itemgetter(0))
    ]
    for left, mark in (glyph for glyph in glyphs if glyph not in letters):  # each follows the letter below it
        clusters.append((min(letters, key=lambda letter: abs(letter[0] - left))[0], mark))
    text = "".join(cluster for _, cluster in sorted(clusters, key=lambda each: -each[0]))
    return LEFT_TO_RIGHT_RUN.sub(lambda found: found[0][::-1], text)
