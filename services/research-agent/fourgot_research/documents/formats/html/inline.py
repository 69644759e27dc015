"""Rewrites the inline elements whose meaning would change if only their tags were dropped."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from lxml.html import HtmlElement

LINK, STRUCK = (
    "data-4got-link",
    "data-4got-struck",
)  # attributes, set on all that is inside too
STRIKES = "//s | //del | //strike | //*[contains(@style, 'line-through')]"
NEVER_TEXT = ("script", "style", "template", "svg", "select", "textarea", "iframe", "video", "audio", "rp")
# Formula renderers hide the MathML and show a copy of it, which is marked as decoration.
HIDDEN = (
    "//*[self::span or self::a or self::i or self::img or self::sup][not(.//math)]"
    "[@hidden or @aria-hidden='true' or contains(translate(@style, ' ', ''), 'display:none')]"
)
CONTROLS = (
    "//pre//button | //a[starts-with(@href, '#')][string-length(normalize-space()) = 1][not(ancestor::sup)]"
)
PERMALINKS = "¶#§🔗"
MAX_ALT_CHARACTERS = 40

SIMPLE = re.compile(r"[-+−]?[\w.]*\w[-+−]?|\(.*\)|\W")
NO_EXPONENT = re.compile(r"st|nd|rd|th|è?re|er|è?me|TM|\[.*\]|\W*")
MATHML = {
    "mfrac": "{}/{}",
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munder": "{}_{}",
    "munderover": "{}_{}^{}",
    "mroot": "{}^(1/{})",
}


def simplify(tree: HtmlElement, url: str) -> None:
    for formula in tree.xpath("//script[starts-with(@type, 'math/tex')]"):
        _replace(formula, formula.text or "")
    for element in [*tree.iter(*NEVER_TEXT), *tree.xpath(HIDDEN)]:
        _replace(element, "")
    for control in tree.xpath(CONTROLS):
        if control.tag == "button" or _text(control) in PERMALINKS:
            _replace(control, "")
    for formula in list(tree.iter("math")):
        _replace(formula, _formula(formula).strip() or formula.get("alttext", ""))
    for element in reversed(list(tree.iter("sup", "sub", "rt", "img"))):
        if (text := _inline_text(element)) is not None:
            _replace(element, text)
    for quote in tree.iter("q"):
        quote.tag, quote.text, quote.tail = "span", f"“{quote.text or ''}", f"”{quote.tail or ''}"
    for struck in tree.xpath(STRIKES):
        _mark(struck, STRUCK, "")
        if struck.tag in ("s", "del", "strike"):
            struck.tag = "span"
    base = absolute(url, "".join(tree.xpath("(//base/@href)[1]"))) or url
    for link in tree.xpath("//a[@href]"):
        if target := absolute(base, link.get("href")):
            _mark(link, LINK, target)


def absolute(base: str, reference: str) -> str:
    """Empty unless it leads to a web page or a mail address."""
    with suppress(ValueError):
        if (url := urljoin(base, reference.strip())).startswith(("http://", "https://", "mailto:")):
            return url
    return ""


def _mark(element: HtmlElement, attribute: str, value: str) -> None:
    for each in element.iter("*"):
        each.set(attribute, value)


def _inline_text(element: HtmlElement) -> str | None:
    text, before, after = _text(element), _text_before(element), element.tail or ""
    apart = " " if after[:1].isdigit() else ""
    match element.tag:
        case "img":  # within a sentence it stands for a word: an emoji, a key or a formula
            alt = element.get("alt", "")
            return alt if before.strip() and 0 < len(alt) <= MAX_ALT_CHARACTERS else None
        case _ if not text:
            return None
        case "sup" if after.startswith(("/", "⁄")):  # a numerator
            return f" {text}" if before[-1:].isdigit() else text
        case "sup" if NO_EXPONENT.fullmatch(text):
            return text
        case "sup" if element.xpath("boolean(.//a | parent::a)"):  # a footnote
            return f"[{text}]"
        case "sup":
            return f"^{_grouped(text)}{apart}"
        case "sub" if before.endswith(("/", "⁄")) or (text.isdigit() and not before[-1:].isdigit()):
            return text + apart  # a denominator, or H2O as people type it
        case "sub":
            return f"_{_grouped(text)}{apart}"
    return f"({text})"  # a ruby annotation


def _formula(element: HtmlElement) -> str:
    """MathML on one line, as people type formulas."""
    if element.tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [_formula(child) for child in element]
    pattern = MATHML.get(str(element.tag), "")
    if pattern and pattern.count("{}") == len(parts):
        return pattern.format(*map(_grouped, parts))
    text = (element.text or "").strip()
    if element.tag == "mo" and text in ("=", "<", ">", "≤", "≥", "≈", "≠"):
        return f" {text} "
    for child, part in zip(element, parts, strict=True):
        apart = element.tag in ("mtable", "mtr") or (text[-1:].isdigit() and part[:1].isdigit())
        text += " " * apart + part + (child.tail or "").strip()
    text = re.sub("[\u2061-\u2064]", " ", text)  # invisible operators
    return {"msqrt": f"√{_grouped(text)}", "mfenced": f"({', '.join(parts)})"}.get(str(element.tag), text)


def _grouped(text: str) -> str:
    return text if SIMPLE.fullmatch(text) and ")" not in text[:-1] else f"({text})"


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
