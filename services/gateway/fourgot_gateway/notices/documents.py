"""Why a page or a file could not be read. Each goes after a colon or into brackets."""

from fourgot_gateway.i18n import N_
from fourgot_gateway.notices import Wording

WORDING: Wording = {
    "file-has-no-text": N_("it has no text"),
    "file-is-damaged": N_("the file is damaged"),
    "file-is-encrypted": N_("the file is encrypted and needs a password"),
    "file-is-too-large": N_("it is larger than %(megabytes)s MB"),
    "file-has-too-much-text": N_("the file has too much text; split it into smaller files"),
    "file-is-in-an-old-office-format": N_(
        "it is in an old Office format; save it as .docx, .pptx, .eml or PDF"
    ),
    "file-is-not-in-a-known-format": N_(
        "it is not a web page, PDF, document, sheet, presentation, book, mail, picture or text"
    ),
    "file-is-not-utf-8": N_("it is not UTF-8 text; save it as UTF-8"),
    "csv-quote-is-never-closed": N_("the CSV file has a quote that is never closed, near row %(row)s"),
    "sheet-has-too-many-cells": N_("a sheet spans more than %(limit)s cells"),
    "book-is-copy-protected": N_("the book is copy-protected"),
    "scan-needs-tesseract": N_(
        "it is only scanned images or a picture; to read those, install Tesseract on the server "
        "(apt install tesseract-ocr, or brew install tesseract)"
    ),
    "picture-is-damaged-or-too-large": N_("the picture is damaged or too large"),
    "page-shows-text-only-to-a-browser": N_("it shows its text only to a browser"),
    "page-only-asks-for-consent": N_("it only asks for consent to cookies"),
    "page-is-behind-a-paywall": N_("it is behind a paywall"),
    "reading-is-busy": N_("too many pages are being read at once"),
    "reading-took-too-long": N_("extracting its text took too long"),
    "reading-takes-too-much-memory": N_("extracting its text takes too much memory"),
    "reading-failed": N_("extracting its text failed; it is damaged or too large"),
}
