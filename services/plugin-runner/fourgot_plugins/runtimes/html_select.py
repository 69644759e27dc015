"""`html_select`. It runs in the plugin's own process, so that the plugin's limits cover the parser."""

import re

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

MAX_HTML_LENGTH = 5 * 1024 * 1024
MAX_ELEMENTS = 1000
TABLE_PART = re.compile(r"\s*<t[rdh]\b", re.IGNORECASE)


def html_select(html: str, selector: str) -> list[dict[str, object]]:
    """Raises ValueError."""
    if len(html) > MAX_HTML_LENGTH:
        raise ValueError("the HTML is larger than 5 MB")
    if TABLE_PART.match(html):  # an earlier match, whose tags a parser drops outside a table
        html = f"<table>{html}"
    try:
        elements = LexborHTMLParser(html).css(selector)
    except SelectolaxError:
        raise ValueError("not a valid CSS selector") from None
    return [
        {
            "text": " ".join(element.text().split()),
            "attributes": {name: value or "" for name, value in element.attributes.items()},
            "html": element.html,
        }
        for element in elements[:MAX_ELEMENTS]
    ]
