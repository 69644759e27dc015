"""Rewrites the inline elements whose meaning would change if only their tags were dropped."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from lxml.html import HtmlElement

from fourgot_research.documents.formats.notation import NO_EXPONENT, mathml, subscript, superscript

LINK, STRUCK = "data-4got-link", "data-4got-struck"  # attributes, set on all that is inside too
STRIKES = ("s", "del", "strike")
# No `|` or `..` where matches may be many: libxml2 compares each match with all the others.
STRUCK_BY_STYLE = "/descendant::*[@style][contains(@style, 'line-through')]"
NEVER_TEXT = ("script", "style", "template", "svg", "select", "textarea", "iframe", "video", "audio", "rp")
# Formula renderers hide the MathML and show a copy of it, which is marked as decoration.
HIDDEN = (
    "/descendant::*[@hidden or @aria-hidden[. = 'true']"
    " or @style[contains(translate(., ' ', ''), 'display:none')]]"
    "[self::span or self::a or self::i or self::img or self::sup][not(.//math)]"
)
CONTROLS = (
    "//pre//button | //a[starts-with(@href, '#')][string-length(normalize-space()) = 1][not(ancestor::sup)]"
)
PERMALINKS = "¶#§🔗"
MAX_ALT_CHARACTERS = 40
EMPHASES = "//p/*[self::strong or self::b or self::em or self::i]"
SENTENCE_END = re.compile(r"[.!?][)\"”]?(\s*)\Z")


def simplify(tree: HtmlElement, url: str) -> None:
    for formula in tree.xpath("//script[starts-with(@type, 'math/tex')]"):
        _replace(formula, formula.text or "")
    for element in [*tree.iter(*NEVER_TEXT), *tree.xpath(HIDDEN)]:
        _replace(element, "")
    for control in tree.xpath(CONTROLS):
        if control.tag == "button" or _text(control) in PERMALINKS:
            _replace(control, "")
    for formula in list(tree.iter("math")):
        _replace(formula, mathml(formula).strip() or formula.get("alttext", ""))
    for element in reversed(list(tree.iter("sup", "sub", "rt", "img"))):
        if (text := _inline_text(element)) is not None:
            _replace(element, text)
    for emphasis in tree.xpath(EMPHASES):
        if _is_glued_heading(emphasis):
            _set_apart(emphasis)
    for quote in tree.iter("q"):
        quote.tag, quote.text, quote.tail = "span", f"“{quote.text or ''}", f"”{quote.tail or ''}"
    for struck in [*tree.iter(*STRIKES), *tree.xpath(STRUCK_BY_STYLE)]:
        _mark(struck, STRUCK, "")
        if struck.tag in STRIKES:
            struck.tag = "span"
    base = absolute(url, "".join(tree.xpath("(//base/@href)[1]"))) or url
    for link in tree.xpath("//a[@href]"):
        if target := absolute(base, link.get("href")):
            _mark(link, LINK, target)


def absolute(base: str, reference: str) -> str:
    """Empty unless it leads to a web page or a mail address."""
    if reference.startswith(("http://", "https://")):  # joining is slow
        return reference.strip()
    with suppress(ValueError):
        if (url := urljoin(base, reference.strip())).startswith(("http://", "https://", "mailto:")):
            return url
    return ""


def _is_glued_heading(emphasis: HtmlElement) -> bool:
    """Editors lose the breaks around a heading in bold: `…an answer.<b>The next question?</b></p>`."""
    text, after = _text(emphasis), emphasis.tail or ""
    ended = SENTENCE_END.search(_text_before(emphasis)[-20:])
    if not (ended and text[:1].isupper()):
        return False
    if after.strip() or emphasis.getnext() is not None:
        return not ended[1] and after[:1].isupper()
    return text.endswith("?") or (not ended[1] and " " in text)


def _set_apart(element: HtmlElement) -> None:
    """Two line breaks in a row end a paragraph."""
    before, after = ([element.makeelement("br") for _ in range(2)] for _ in range(2))
    element.tail, after[0].tail = None, element.tail
    for opening, closing in zip(before, after, strict=True):
        element.addprevious(opening)
        element.addnext(closing)


def _mark(element: HtmlElement, attribute: str, value: str) -> None:
    for each in element.iter("*"):
        each.set(attribute, value)


def _inline_text(element: HtmlElement) -> str | None:
    text, before, after = _text(element), _text_before(element), element.tail or ""
    match element.tag:
        case "img":  # within a sentence it stands for a word: an emoji, a key or a formula
            alt = element.get("alt", "")
            return alt if before.strip() and 0 < len(alt) <= MAX_ALT_CHARACTERS else None
        case _ if not text:
            return None
        case "sup" if element.xpath("boolean(.//a | parent::a)") and not NO_EXPONENT.fullmatch(text):
            return f"[{text}]"  # a footnote
        case "sup":
            return superscript(text, before, after)
        case "sub":
            return subscript(text, before, after)
    return f"({text})"  # a ruby annotation


def _text(element: HtmlElement) -> str:
    return " ".join(element.text_content().split())


def _text_before(element: HtmlElement) -> str:
    previous, parent = element.getprevious(), element.getparent()
    if previous is not None:
        return (previous.text or "") + (previous.tail or "")
    return (parent.text or "") if parent is not None else ""


def _replace(element: HtmlElement, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = "span", text
