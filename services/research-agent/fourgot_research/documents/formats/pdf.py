"""PDF."""

import re

from msgspec.structs import replace

from fourgot.documents import Block, Document, Place
from fourgot.documents.parsing import from_text
from fourgot.messages.notices import notice
from fourgot_research.documents.pages import Report, Unreadable

# A long line that ends in mid-sentence was wrapped. Headings and the cells of tables are short.
WRAP = re.compile(r"(?<=[^\n]{40}[^\n.!?:。！？])\n(?=\w)")
WRAP_IN_CJK = re.compile(r"(?<=[^\n]{20}[\u3040-\u9fff，、])\n(?=[\u3040-\u9fff])")


def read_pdf(body: bytes, deadline: float, report: Report) -> Document:
    import pypdfium2

    blocks: list[Block] = []
    has_images = False
    try:
        pdf = pypdfium2.PdfDocument(body)
        for at in range(len(pdf)):
            page = pdf[at]
            if text := page.get_textpage().get_text_bounded().replace("\r\n", "\n").strip():
                found = from_text(WRAP.sub(" ", WRAP_IN_CJK.sub("", text.replace("\x02", "")))).blocks
                blocks += [replace(block, place=Place(page=at + 1)) for block in found]
            elif not has_images:
                has_images = any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
            page.close()
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        raise Unreadable(notice("file-is-encrypted") if locked else notice("file-is-damaged")) from None
    if has_images and not blocks:
        raise Unreadable(notice("scan-needs-tesseract"))
    return Document(pdf.get_metadata_value("Title"), tuple(blocks))
