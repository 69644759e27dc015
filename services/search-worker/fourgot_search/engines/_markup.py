"""Small helpers for the engines' parsers."""

from urllib.parse import parse_qs, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode


def text(node: LexborNode, selector: str) -> str:
    """The text of the first match, or "" if there is none."""
    match = node.css_first(selector)
    return match.text() if match else ""


def texts(page: LexborHTMLParser, selector: str) -> list[str]:
    return [match.text() for match in page.css(selector)]


def attribute(node: LexborNode, selector: str, name: str) -> str:
    """An attribute of the first match, or "" if there is none."""
    match = node.css_first(selector)
    return match.attrs.sget(name) if match else ""


def plain(html: str) -> str:
    """The text of an HTML fragment, such as a snippet with <b> and &amp; in it."""
    return LexborHTMLParser(html).text() if "<" in html or "&" in html else html


def parameter(url: str, name: str) -> str:
    """One parameter of a URL, decoded, or "" if it has none. Redirect wrappers keep their target in one."""
    return parse_qs(urlsplit(url).query).get(name, [""])[0]
