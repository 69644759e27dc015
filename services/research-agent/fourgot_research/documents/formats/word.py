"""Word files."""

import io
import zipfile

from fourgot.documents import Document
from fourgot_research.documents.formats.html import all_parts, parse
from fourgot_research.documents.pages import Unreadable

MAX_WORD_XML_BYTES = 12 * 1024 * 1024
WORD_STYLES = "p[style-name='Title'] => h1:fresh"


def read_word(body: bytes) -> Document:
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
    return Document(blocks=tuple(part.block for part in all_parts(tree)))
