"""The title and text of a download or an upload, whatever its format."""

import re

from w3lib.encoding import html_to_unicode

from fourgot_research.documents.documents import from_csv, from_pdf, from_word, is_word
from fourgot_research.documents.pages import MAX_CHARACTERS, Download, Moved, Page, Unreadable
from fourgot_research.documents.webpage import main_text, parse, whole_text

MAX_TITLE_CHARACTERS = 200

HTML_TYPES = ("text/html", "application/xhtml+xml")
CSV_TYPES = ("text/csv", "text/tab-separated-values")
TEXT_TYPE = re.compile(r"text/.*|application/(?:.*[+-])?(?:(?:nd)?json|xml|yaml|toml|javascript)")
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\ufffe\uffff]")
ZIP, RTF = b"PK\3\4", b"{\\rtf"
OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also what Word wraps an encrypted file in


def extract(download: Download) -> Page | Moved:
    title, text = _title_and_text(download)
    if isinstance(text, Moved):
        return text
    kept = CONTROLS.sub("", text[:MAX_CHARACTERS])
    if not kept.strip():
        raise Unreadable("it has no text")
    title = CONTROLS.sub("", " ".join(title.split()))[:MAX_TITLE_CHARACTERS]
    return Page(download.url, title, kept, is_cut=len(text) > MAX_CHARACTERS)


def _title_and_text(download: Download) -> tuple[str, str | Moved]:
    body, kind = download.body, download.content_type
    # Servers often call a document something else.
    if body.startswith(b"%PDF-") or kind == "application/pdf":
        return from_pdf(body)
    if is_word(body):
        return "", from_word(body)
    if body.startswith(OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in body:
            raise Unreadable("the file is encrypted and needs a password")
        raise Unreadable("it is in an old Office format; save it as .docx or PDF")
    if kind in HTML_TYPES:
        tree = parse(_decoded(download))
        title = tree.findtext(".//title") or ""
        return title, main_text(tree, download.refresh) if download.url else whole_text(tree)
    if not TEXT_TYPE.fullmatch(kind) or body.startswith((ZIP, RTF)):
        raise Unreadable("it is not a web page, PDF, Word, Markdown, CSV or text")
    text = _decoded(download)[: 2 * MAX_CHARACTERS]
    if not download.url and ("\0" in text or ("\ufffd" in text[:-1] and b"\xef\xbf\xbd" not in body)):
        raise Unreadable("it is not UTF-8 text; save it as UTF-8")
    return "", from_csv(text) if kind in CSV_TYPES else text


def _decoded(download: Download) -> str:
    text = html_to_unicode(f"charset={download.charset or ''}", download.body)[1]
    return text.replace("\r\n", "\n").replace("\r", "\n")
