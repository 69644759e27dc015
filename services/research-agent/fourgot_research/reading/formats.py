"""The title and text of HTML, PDF and plain text. Only extraction processes import this."""

import trafilatura

from fourgot.guarded import Fetched
from fourgot_research.reading.pages import Page, Unreadable


def extract(fetched: Fetched) -> Page:
    if "html" not in fetched.content_type:
        return Page(fetched.url, "", fetched.body.decode(errors="replace"))
    tree = trafilatura.load_html(fetched.body)
    title = "" if tree is None else tree.findtext(".//title") or ""
    if tree is None or not (text := trafilatura.extract(tree, include_comments=False)):
        raise Unreadable("it has no text")
    return Page(fetched.url, title, text)
