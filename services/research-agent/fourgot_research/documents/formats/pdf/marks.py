"""What a page has besides its printed words: links, strikes, drawn bullets and filled-in forms."""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

from pypdfium2 import PdfPage, raw

from fourgot_research.documents.formats.pdf.words import Font, Word, printed_words


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


def read_words(page: PdfPage) -> list[Word]:
    words = printed_words(page)
    upright = [word for word in words if word.font.turns == 0]
    for box, url in _links(page):
        for word in upright:
            if box.top < word.baseline - word.font.size / 3 < box.bottom and _is_within(word, box):
                word.url = url
    for box in _small_shapes(page):
        middle, width = (box.top + box.bottom) / 2, box.right - box.left
        level = [word for word in upright if 0.15 < (word.baseline - middle) / word.font.size < 0.5]
        if box.bottom - box.top < width / 2:
            for word in level:
                word.struck = word.struck or _is_within(word, box)
        elif item := next((word for word in level if 0 < word.left - box.right < 1.5 * word.font.size), None):
            words.insert(words.index(item), Word("•", box.left, box.right, item.baseline, item.font))
    return words + list(_filled_in(page, upright))


def _is_within(word: Word, box: Box) -> bool:
    return min(word.right, box.right) - max(word.left, box.left) > 0.6 * (word.right - word.left)


def _links(page: PdfPage) -> Iterator[tuple[Box, str]]:
    position, link, rect = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    address = ctypes.create_string_buffer(2048)
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and 0 < raw.FPDFAction_GetURIPath(page.pdf, action, address, len(address)) <= len(address):
            raw.FPDFLink_GetAnnotRect(link, rect)
            yield _box(rect), address.value.decode(errors="replace")


def _small_shapes(page: PdfPage) -> Iterator[Box]:
    """Level lines, which may strike words out, and dots, which may be bullets. A figure has too many."""
    left, bottom, right, top = sides = [ctypes.c_float() for _ in range(4)]
    objects = (raw.FPDFPage_GetObject(page, at) for at in range(raw.FPDFPage_CountObjects(page)))
    paths = [each for each in objects if raw.FPDFPageObj_GetType(each) == raw.FPDF_PAGEOBJ_PATH]
    for path in paths if len(paths) < 300 else ():
        raw.FPDFPageObj_GetBounds(path, *sides)
        width, height = right.value - left.value, top.value - bottom.value
        if height < 2.5 < width or (2.5 < width < 7 and abs(width - height) < 0.5):
            yield Box(left.value, -top.value, right.value, -bottom.value)


def _filled_in(page: PdfPage, printed: list[Word]) -> Iterator[Word]:
    """What was typed into a form or onto the page, on the line of the label to its left."""
    rect = raw.FS_RECTF()
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, at)
        if text := _typed(page, annotation).strip():
            raw.FPDFAnnot_GetRect(annotation, rect)
            box = _box(rect)
            beside = [word for word in printed if box.top < word.baseline - word.font.size / 3 < box.bottom]
            label = min(beside, key=lambda word: abs(word.right - box.left), default=None)
            baseline, size = (label.baseline, label.font.size) if label else (box.top + 10, 10)
            yield Word(
                text, box.left, min(box.right, box.left + len(text) * size / 2), baseline, Font(size), True
            )
        raw.FPDFPage_CloseAnnot(annotation)


def _typed(page: PdfPage, annotation: Any) -> str:
    kind, form = raw.FPDFAnnot_GetSubtype(annotation), page.pdf.formenv
    hidden = raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
    if hidden or not (kind == raw.FPDF_ANNOT_FREETEXT or (kind == raw.FPDF_ANNOT_WIDGET and form)):
        return ""
    value = (ctypes.c_ushort * 10_000)()
    if kind == raw.FPDF_ANNOT_FREETEXT:
        raw.FPDFAnnot_GetStringValue(annotation, b"Contents", value, ctypes.sizeof(value))
    elif raw.FPDFAnnot_GetFormFieldType(form, annotation) in (
        raw.FPDF_FORMFIELD_CHECKBOX,
        raw.FPDF_FORMFIELD_RADIOBUTTON,
    ):
        return "☒" if raw.FPDFAnnot_IsChecked(form, annotation) else "☐"
    else:
        raw.FPDFAnnot_GetFormFieldValue(form, annotation, value, ctypes.sizeof(value))
    return " ".join(bytes(value).decode("utf-16-le", "ignore").partition("\0")[0].split())


def _box(rect: Any) -> Box:
    return Box(rect.left, -max(rect.top, rect.bottom), rect.right, -min(rect.top, rect.bottom))
