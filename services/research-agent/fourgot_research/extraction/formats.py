"""The title and text of HTML, PDF and plain text."""

import re

import trafilatura
from w3lib.encoding import html_to_unicode

from fourgot_research.extraction.pages import Download, Page, Unreadable

MAX_CHARACTERS = 500_000
MAX_TITLE_CHARACTERS = 200
MAX_PDF_PAGES = 300
MAX_NOTICE_CHARACTERS = 400

HTML_TYPES = ("text/html", "application/xhtml+xml")
TEXT_TYPE = re.compile(r"text/.*|application/(?:.*[+-])?(?:(?:nd)?json|xml|yaml|toml|javascript)")
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")
NOTICE = re.compile(
    r"(?i)(?:enable|turn on|requires?) javascript|javascript is (?:disabled|required|not available)"
    r"|checking your browser|(?:verify|confirm)\w* (?:that )?you(?: are|['’]re) (?:a human|human|not a)"
)
WRAPPED_TEXT = "//text()[contains(., '\n')][normalize-space()][not(ancestor::pre | ancestor::code)]"
# A long line that ends in mid-sentence was wrapped. Headings and the cells of tables are short.
WRAP = re.compile(r"(?<=[^\n]{40}[^\n.!?:。！？])\n(?=\w)")
WRAP_IN_CJK = re.compile(r"(?<=[^\n]{20}[\u3040-\u9fff，、])\n(?=[\u3040-\u9fff])")


def extract(download: Download) -> Page:
    if download.body.startswith(b"%PDF-"):  # servers often call a PDF something else
        title, text = _from_pdf(download.body)
    elif download.content_type in HTML_TYPES:
        title, text = _from_html(_decoded(download))
    elif TEXT_TYPE.fullmatch(download.content_type):
        title, text = "", _decoded(download)
    else:
        raise Unreadable("it is not a web page, a PDF or text")
    text = CONTROLS.sub("", re.sub(r"\r\n?", "\n", text[:MAX_CHARACTERS]))
    if not text.strip():
        raise Unreadable("it has no text")
    return Page(download.url, CONTROLS.sub("", " ".join(title.split()))[:MAX_TITLE_CHARACTERS], text)


def _decoded(download: Download) -> str:
    return html_to_unicode(f"charset={download.charset or ''}", download.body)[1]


def _from_html(html: str) -> tuple[str, str]:
    tree = trafilatura.load_html(f"<html>{html}")  # browsers show a bare fragment too
    if tree is None:
        return "", ""
    title = tree.findtext(".//title") or ""
    for wrapped in tree.xpath(WRAPPED_TEXT):  # the lines of the source are not those of the page
        one_line = re.sub(r"\s+", " ", CONTROLS.sub("", wrapped))
        setattr(wrapped.getparent(), "tail" if wrapped.is_tail else "text", one_line)
    text = trafilatura.extract(tree, include_comments=False) or ""
    if len(text) <= MAX_NOTICE_CHARACTERS and NOTICE.search(text):
        raise Unreadable("it shows its text only to a browser")
    return title, text


def _from_pdf(body: bytes) -> tuple[str, str]:
    import pypdfium2  # most runs read no PDF

    try:
        pdf = pypdfium2.PdfDocument(body)
        pages = [pdf[at].get_textpage().get_text_bounded() for at in range(min(len(pdf), MAX_PDF_PAGES))]
    except pypdfium2.PdfiumError as error:
        locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        raise Unreadable("the PDF needs a password" if locked else "the PDF is damaged") from None
    text = "\n\n".join(pages).replace("\r\n", "\n")
    return pdf.get_metadata_value("Title"), WRAP.sub(" ", WRAP_IN_CJK.sub("", text))
