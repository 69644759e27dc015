"""One reader for each format. Only that of web pages loads at the start, since most runs need no other."""

from fourgot_research.documents.finishing import finished
from fourgot_research.documents.formats.html import decode, read_web_page
from fourgot_research.documents.pages import Download, Moved, Page, Report


def extract(download: Download, report: Report = lambda done, total: None) -> Page | Moved:
    """`report` is told how many pages of a long document have been read."""
    if download.is_web_page:
        page = read_web_page(decode(download.body, download.charset), download.url, download.refresh)
        return page if isinstance(page, Moved) else Page(page.url, finished(page.document))
    from fourgot_research.documents.formats.files import read_file

    return Page(download.url, finished(read_file(download, report)))
