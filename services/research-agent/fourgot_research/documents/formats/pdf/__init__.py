"""PDF, and pictures of text, of which Tesseract makes one.

A PDF only says where each character is drawn. The steps from there are words, lines, margins, cells,
columns, and then tables and text.
"""

import re
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby

from msgspec.structs import replace
from pypdfium2 import PdfDocument, PdfiumError, PdfPage, raw

from fourgot.documents import Block, Document, Heading, Inline, Item, Paragraph, Place, Table
from fourgot.documents.inline import Run, compose, runs_of
from fourgot.messages.notices import notice
from fourgot_research.documents.formats.office import with_lists
from fourgot_research.documents.formats.pdf import ocr
from fourgot_research.documents.formats.pdf.cells import with_cells_joined
from fourgot_research.documents.formats.pdf.columns import columns_of
from fourgot_research.documents.formats.pdf.lines import TextLine, lines_of, spans_by_direction
from fourgot_research.documents.formats.pdf.margins import Margins
from fourgot_research.documents.formats.pdf.marks import read_words
from fourgot_research.documents.formats.pdf.text import Printed, blocks_of
from fourgot_research.documents.formats.pdf.typesetting import Typesetting
from fourgot_research.documents.formats.pdf.words import Edges, Word, edges_of, is_a_picture
from fourgot_research.documents.pages import Report, Unreadable

MAX_PAGES = 2500
BATCH_PAGES = 20  # laid out together, so that what repeats is known and only their words are in memory
MIN_WORDS = 10  # a scan may have a few, such as a stamp
NO_TITLE = re.compile(r"(?i)^\W*(?:untitled|anonymous|about:blank)?\W*$|^microsoft \w+ - |\.[a-z]{3,4}$")
SENTENCE = re.compile(r"(?s).*?[.!?。](?=\s+[^\sa-z]|$)")


def read_picture(body: bytes, deadline: float, report: Report) -> Document:
    document = read_pdf(ocr.recognise(body, deadline), deadline, report)
    if all(block.place == Place(page=1) for block in document.blocks):
        return replace(document, blocks=tuple(replace(block, place=None) for block in document.blocks))
    return document


def read_pdf(body: bytes, deadline: float, report: Report) -> Document:
    """Pages past `deadline` are left out, and so are scanned ones that cannot be read."""
    try:
        pdf = PdfDocument(body)
    except PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Unreadable(notice("file-is-encrypted") if is_locked else notice("file-is-damaged")) from None
    pdf.init_forms()
    layout, total = Layout(), len(pdf)
    failures: list[Unreadable] = []
    number = 0
    for number in range(1, min(total, MAX_PAGES) + 1):
        try:
            with closing(pdf[number - 1]) as page:
                layout.add(number, *_words(page, deadline))
        except PdfiumError:
            failures.append(Unreadable(notice("file-is-damaged")))
        except Unreadable as error:
            failures.append(error)
        report(number, total)
        if time.monotonic() > deadline:
            break
    blocks = tuple(layout.blocks())
    if failures and not blocks:
        raise failures[0]
    title = pdf.get_metadata_value("Title")
    if NO_TITLE.search(title):
        title = next((block.content.text for block in blocks[:5] if isinstance(block, Heading)), "")
    if failures and number == total:
        return Document(title, blocks, cut=True, cut_by="unreadable-part")
    return Document(title, blocks, cut=number < total)


def _words(page: PdfPage, deadline: float) -> tuple[list[Word], list[Edges]]:
    words = read_words(page)
    if len(words) < MIN_WORDS and is_a_picture(page) and (ocr.is_installed() or not words):
        scan = PdfDocument(ocr.recognise(ocr.picture_of(page), deadline))[0]
        if len(recognised := read_words(scan)) > 2 * len(words):
            return recognised, edges_of(scan)
    return words, edges_of(page)


class Layout:
    def __init__(self) -> None:
        self._margins, self._setting = Margins(), Typesetting()
        self._waiting: list[tuple[int, list[TextLine], Edges]] = []  # by page, and then by direction
        self._printed: list[tuple[int, Printed]] = []

    def add(self, page: int, words: list[Word], edges: list[Edges]) -> None:
        for lines in map(lines_of, spans_by_direction(words)):
            self._margins.learn(page, lines)
            self._setting.learn(lines)
            self._waiting.append((page, lines, edges[lines[0].words[0].font.turns]))
        if len(self._waiting) > BATCH_PAGES:
            self._lay_out(*self._waiting.pop(0))

    def blocks(self) -> Iterator[Block]:
        while self._waiting:
            self._lay_out(*self._waiting.pop(0))
        sizes = sorted(
            {round(p.size) for _, p in self._printed if isinstance(p.content, Heading)}, reverse=True
        )
        for page, group in groupby(self._printed, key=lambda each: each[0]):
            flow = (
                replace(each.content, level=sizes.index(round(each.size)) + 1)
                if isinstance(each.content, Heading)
                else each.content
                for _, each in group
            )
            yield from (replace(block, place=Place(page=page)) for block in with_lists(flow))

    def _lay_out(self, page: int, lines: list[TextLine], edges: Edges) -> None:
        body = [
            span
            for line in self._margins.strip(page, lines, edges, self._setting.size)
            for span in line.spans
        ]
        for column in columns_of(lines_of(with_cells_joined(body))):
            found = list(blocks_of(column, self._setting))
            self._continue(page, found[0])
            self._printed += [(page, each) for each in found]

    def _continue(self, page: int, first: Printed) -> None:
        """Mends the sentence or the table that the start of a column breaks. Footnotes may lie between."""
        earlier = (each for each in self._printed[:-12:-1] if not 0 < each[1].size < 0.95 * first.size)
        last_page, last = next(earlier, (0, None))
        if last is None:
            return
        before, after = last.content, first.content
        if isinstance(before, Table) and isinstance(after, Table) and not after.head:
            if after.rows and len(after.rows[0].cells) == len(before.head):
                first.content = replace(after, head=before.head)
        elif last.is_open and isinstance(before, Paragraph | Item) and isinstance(after, Paragraph):
            if abs(last.size - first.size) > 0.1 * first.size or last_page < page - 1:
                return
            sentence = SENTENCE.match(after.content.text) if last_page != page else None
            if after.content.text[:1].isupper() and not SENTENCE.match(after.content.text):
                return
            start, rest = _split(after.content, sentence.end() if sentence else len(after.content.text))
            *runs, end = runs_of(before.content)
            end = end._replace(text=self._setting.joined(end.text, after.content.text))
            last.content = replace(before, content=compose([*runs, end, *runs_of(start)]))
            first.content = Paragraph(rest)


def _split(inline: Inline, offset: int) -> tuple[Inline, Inline]:
    before: list[Run] = []
    after: list[Run] = []
    for run in runs_of(inline):
        count = len(run.text) * (offset > 0) if run.struck else max(0, offset)
        before.append(run._replace(text=run.text[:count]))
        after.append(run._replace(text=run.text[count:]))
        offset -= 0 if run.struck else len(run.text)
    return compose(before), compose(after)
