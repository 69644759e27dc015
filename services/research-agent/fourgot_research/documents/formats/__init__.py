"""One reader for each format, and the choice between them."""

import re

from msgspec.structs import replace
from w3lib.encoding import html_to_unicode

from fourgot.documents import Document
from fourgot.documents.parsing import from_markdown, from_text
from fourgot_research.documents.formats.csv import read_csv
from fourgot_research.documents.formats.html import read_html
from fourgot_research.documents.formats.pdf import read_pdf
from fourgot_research.documents.formats.word import read_word
from fourgot_research.documents.pages import MAX_CHARACTERS, Download, Moved, Page, Unreadable

MAX_TITLE_CHARACTERS = 200

HTML_TYPES = ("text/html", "application/xhtml+xml")
CSV_TYPES = ("text/csv", "text/tab-separated-values")
TEXT_TYPE = re.compile(r"text/.*|application/(?:.*[+-])?(?:(?:nd)?json|xml|yaml|toml|javascript)")
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\ufffe\uffff]")
ZIP, RTF = b"PK\3\4", b"{\\rtf"
OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also what Word wraps an encrypted file in


def extract(download: Download) -> Page | Moved:
    document = _read(download)
    if isinstance(document, Moved):
        return document
    if not document.blocks:
        raise Unreadable("it has no text")
    title = CONTROLS.sub("", " ".join(document.title.split()))[:MAX_TITLE_CHARACTERS]
    return Page(download.url, replace(document, title=title))


def _read(download: Download) -> Document | Moved:
    body, kind = download.body, download.content_type
    # Servers often call a document something else.
    if body.startswith(b"%PDF-") or kind == "application/pdf":
        return read_pdf(body)
    if body.startswith(b"PK") and b"word/" in body:
        return read_word(body)
    if body.startswith(OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in body:
            raise Unreadable("the file is encrypted and needs a password")
        raise Unreadable("it is in an old Office format; save it as .docx or PDF")
    if kind in HTML_TYPES:
        return read_html(CONTROLS.sub("", _decoded(download)), download.url, download.refresh)
    if not TEXT_TYPE.fullmatch(kind) or body.startswith((ZIP, RTF)):
        raise Unreadable("it is not a web page, PDF, Word, Markdown, CSV or text")
    text = _decoded(download)[: 2 * MAX_CHARACTERS]
    if not download.url and ("\0" in text or ("\ufffd" in text[:-1] and b"\xef\xbf\xbd" not in body)):
        raise Unreadable("it is not UTF-8 text; save it as UTF-8")
    text = CONTROLS.sub("", text)
    if kind in CSV_TYPES:
        return read_csv(text)
    return from_markdown(text) if kind == "text/markdown" else from_text(text)


def _decoded(download: Download) -> str:
    text = html_to_unicode(f"charset={download.charset or ''}", download.body)[1]
    return text.replace("\r\n", "\n").replace("\r", "\n")
