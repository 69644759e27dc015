"""The text of PDF, Word and CSV files. Their libraries load here, since most runs read none."""

import csv
import io
import re
import zipfile
from contextlib import suppress

from fourgot_research.documents.blocks import table_markdown
from fourgot_research.documents.pages import MAX_CHARACTERS, Unreadable
from fourgot_research.documents.webpage import parse, whole_text

MAX_WORD_XML_BYTES = 12 * 1024 * 1024
WORD_STYLES = "p[style-name='Title'] => h1:fresh"

# A long line that ends in mid-sentence was wrapped. Headings and the cells of tables are short.
WRAP = re.compile(r"(?<=[^\n]{40}[^\n.!?:。！？])\n(?=\w)")
WRAP_IN_CJK = re.compile(r"(?<=[^\n]{20}[\u3040-\u9fff，、])\n(?=[\u3040-\u9fff])")


def from_pdf(body: bytes) -> tuple[str, str]:
    import pypdfium2

    pages: list[str] = []
    has_images = False
    try:
        pdf = pypdfium2.PdfDocument(body)
        for at in range(len(pdf)):
            page = pdf[at]
            if text := page.get_textpage().get_text_bounded().replace("\r\n", "\n").strip():
                pages.append(f"<!-- page {at + 1} -->\n\n{WRAP.sub(' ', WRAP_IN_CJK.sub('', text))}")
            elif not has_images:
                has_images = any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
            page.close()
            if sum(map(len, pages)) > MAX_CHARACTERS:
                break
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        raise Unreadable(
            "the PDF is encrypted and needs a password" if locked else "the PDF is damaged"
        ) from None
    if has_images and not pages:
        raise Unreadable("the PDF is only scanned images, with no text; run OCR on it first")
    return pdf.get_metadata_value("Title"), "\n\n".join(pages)


def is_word(body: bytes) -> bool:
    return body.startswith(b"PK") and b"word/" in body


def from_word(body: bytes) -> str:
    import mammoth  # type: ignore[import-untyped]

    try:
        parts = zipfile.ZipFile(io.BytesIO(body)).infolist()
        if sum(part.file_size for part in parts if part.filename.endswith(".xml")) > MAX_WORD_XML_BYTES:
            raise Unreadable("the Word file has too much text")
        html = mammoth.convert_to_html(
            io.BytesIO(body), style_map=WORD_STYLES, convert_image=lambda _: []
        ).value
    except (Unreadable, MemoryError):
        raise
    except Exception:  # mammoth has no error type of its own
        raise Unreadable("the Word file is damaged") from None
    tree = parse(html)
    for back in tree.xpath("//a[contains(@href, 'note-ref-')]"):
        back.drop_tree()
    for first_row in tree.xpath("//table[not(.//th)]/tr[1]"):  # few authors mark their header rows
        for cell in first_row:
            cell.tag = "th"
    return whole_text(tree)


def from_csv(text: str) -> str:
    delimiter = ","
    with suppress(csv.Error):
        delimiter = csv.Sniffer().sniff(text[:8192], ",;\t|").delimiter
    try:
        rows = [
            [" ".join(cell.split()) for cell in row]
            for row in csv.reader(io.StringIO(text), delimiter=delimiter)
        ]
    except csv.Error:
        raise Unreadable("the CSV file has a quote that is never closed") from None
    width = max((at + 1 for row in rows for at, cell in enumerate(row) if cell), default=0)
    rows = [row[:width] for row in rows if any(row)]
    # Spreadsheets often have a title above the header.
    first = next((at for at, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    titles = ["".join(row) for row in rows[:first]]
    return "\n\n".join([*titles, table_markdown(rows[first], rows[first + 1 :])]) if rows else ""
