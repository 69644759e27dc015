"""Chooses the reader for a file: by its content first, since names and servers lie."""

import re

from msgspec.structs import replace

from fourgot.documents import Document
from fourgot.documents.inline import CONTROLS
from fourgot.documents.parsing import from_markdown, from_text
from fourgot.messages.notices import notice
from fourgot_research.documents.formats.archive import Archive
from fourgot_research.documents.formats.csv import read_csv
from fourgot_research.documents.formats.epub import read_epub
from fourgot_research.documents.formats.html import decode, read_html_file
from fourgot_research.documents.formats.mail import read_mail
from fourgot_research.documents.formats.opendocument import read_opendocument
from fourgot_research.documents.formats.powerpoint import read_powerpoint
from fourgot_research.documents.formats.word import read_word
from fourgot_research.documents.pages import (
    HTML_TYPES,
    Download,
    Report,
    Unreadable,
    type_by_name,
)

MAX_TEXT_CHARACTERS = 8_000_000
MAX_MARKDOWN_CHARACTERS = 1_000_000  # beyond it, markup within lines is left as it is, which is much quicker
MAX_NESTED_MAILS = 5

CSV_TYPES = ("text/csv", "text/tab-separated-values", "application/csv", "application/vnd.ms-excel")
TEXT_TYPE = re.compile(r"text/.*|application/(?:.*[+-])?(?:(?:nd)?json|xml|yaml|toml|javascript|sql|sh)")
MAIL = re.compile(rb"(?:Received|Return-Path|Delivered-To|MIME-Version|Message-ID): ", re.IGNORECASE)
PICTURE = re.compile(rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|II\*\0|MM\0\*|RIFF....WEBP", re.DOTALL)
ZIP, RTF = b"PK\3\4", b"{\\rtf"
OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also what Office wraps an encrypted file in


def read_file(download: Download, report: Report, depth: int = 0) -> Document:
    def read_attachment(name: str, kind: str, charset: str | None, body: bytes) -> Document:
        kind = type_by_name(name) or kind
        attached = Download("", kind, charset, body, deadline=download.deadline)
        return read_file(attached, report, depth + 1)

    body, kind = download.body, download.content_type
    if body.lstrip().startswith(b"%PDF-") or kind == "application/pdf":
        from fourgot_research.documents.formats.pdf import read_pdf  # most runs need neither this nor sheets

        return read_pdf(body, download.deadline, report)
    if body.startswith(ZIP):
        return _read_archive(body)
    if body.startswith(OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in body:
            raise Unreadable(notice("file-is-encrypted"))
        if "Workbook".encode("utf-16-le") in body and "WordDocument".encode("utf-16-le") not in body:
            return _read_sheets(body)
        raise Unreadable(notice("file-is-in-an-old-office-format"))
    if PICTURE.match(body):
        from fourgot_research.documents.formats.pdf import read_picture

        return read_picture(body, download.deadline, report)
    if (kind == "message/rfc822" or MAIL.match(body)) and depth < MAX_NESTED_MAILS:
        return read_mail(body, read_attachment)
    if kind in HTML_TYPES:
        return read_html_file(decode(body, download.charset))
    if (kind in CSV_TYPES or TEXT_TYPE.fullmatch(kind)) and not body.startswith(RTF):
        return _read_text(download)
    is_damaged = kind in ("application/zip", "image/png", "image/jpeg")  # it does not begin as those do
    raise Unreadable(notice("file-is-damaged") if is_damaged else notice("file-is-not-in-a-known-format"))


def _read_archive(body: bytes) -> Document:
    archive = Archive(body)
    if b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise Unreadable(notice("file-is-encrypted"))
    kind = archive.read("mimetype")
    if b"opendocument.spreadsheet" in kind or archive.names & {"xl/workbook.xml", "xl/workbook.bin"}:
        return _read_sheets(body)
    if b"opendocument" in kind:
        return read_opendocument(archive)
    if "META-INF/container.xml" in archive.names:
        return read_epub(archive)
    if "ppt/presentation.xml" in archive.names:
        return read_powerpoint(archive, "ppt/presentation.xml")
    if parts := sorted(name for name in archive.names if re.fullmatch(r"word/document\d*\.xml", name)):
        return read_word(archive, parts[0])
    raise Unreadable(notice("file-is-not-in-a-known-format"))


def _read_sheets(body: bytes) -> Document:
    from fourgot_research.documents.formats.sheets import read_sheets

    return read_sheets(body)


def _read_text(download: Download) -> Document:
    text = decode(download.body, download.charset or "utf-8")  # a `<meta>` in it is only mentioned
    if not download.url and "\0" in text:
        raise Unreadable(notice("file-is-not-in-a-known-format"))
    if not download.url and "\ufffd" in text[:-1] and "\ufffd".encode() not in download.body:
        raise Unreadable(notice("file-is-not-utf-8"))
    text = CONTROLS.sub("", text)
    if download.content_type in CSV_TYPES:
        return read_csv(text)
    is_markdown = download.content_type.endswith("markdown") and len(text) <= MAX_MARKDOWN_CHARACTERS
    document = from_markdown(text) if is_markdown else from_text(text[:MAX_TEXT_CHARACTERS])
    return replace(document, cut=len(text) > MAX_TEXT_CHARACTERS)
