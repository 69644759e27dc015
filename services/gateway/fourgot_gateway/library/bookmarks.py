"""The HTML file in which browsers export and import bookmarks."""

import time
from collections.abc import Iterable
from html import escape

from fourgot.store.library import Bookmark
from fourgot.web.guarded import MAX_URL_LENGTH

HEAD = """<!DOCTYPE NETSCAPE-Bookmark-file-1>
<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
<TITLE>Bookmarks</TITLE>
<H1>Bookmarks</H1>
"""


def read_bookmarks(content: bytes) -> list[Bookmark]:
    """Those of web pages. Browsers also keep scripts, local files and searches of their own as bookmarks."""
    from selectolax.lexbor import LexborHTMLParser
    from w3lib.encoding import html_to_unicode

    bookmarks = []
    for link in LexborHTMLParser(html_to_unicode(None, content)[1]).css("a[href]"):
        url = (link.attributes["href"] or "").strip()
        if (
            url.lower().startswith(("http://", "https://"))
            and len(url) <= MAX_URL_LENGTH
            and url.isprintable()
        ):
            title = " ".join(link.text().split())
            bookmarks.append(Bookmark(url, title, _time(link.attributes.get("add_date") or "")))
    return bookmarks


def write_bookmarks(bookmarks: Iterable[Bookmark]) -> str:
    lines = (
        f'    <DT><A HREF="{escape(url)}" ADD_DATE="{added:.0f}">{escape(title)}</A>\n'
        for url, title, added in bookmarks
    )
    return f"{HEAD}<DL><p>\n{''.join(lines)}</DL><p>\n"


def _time(written: str) -> float:
    """Programs write it in seconds, milliseconds or microseconds."""
    now = time.time()
    since_1970 = int(written) if written.isdecimal() and len(written) < 20 else 0
    return next((since_1970 / unit for unit in (1, 1e3, 1e6) if 0 < since_1970 / unit <= now), now)
