"""Web pages, and the HTML that other formats hold."""

import re
from bisect import bisect_left
from collections import defaultdict
from itertools import islice

import trafilatura
from lxml.html import HtmlElement
from msgspec.structs import replace

from fourgot.documents import Block, Document
from fourgot_research.documents.formats.html.blocks import HEADINGS, Part, parts_of
from fourgot_research.documents.formats.html.inline import simplify
from fourgot_research.documents.formats.html.main_text import main_text
from fourgot_research.documents.pages import MAX_TAGS, Moved, Unreadable

MAX_ANCHORS = 8  # of a block
WHOLE_BLOCKS = (*HEADINGS, "p", "dt", "ul", "ol", "table", "pre")


def read_html(html: str, url: str = "", refresh: str = "") -> Document | Moved:
    """The main text of a page at `url`. Without one, all the text: a file has no menus around it."""
    cut = next(islice(re.finditer("<", html), MAX_TAGS, None), None)
    tree = parse(html[: cut.start()] if cut else html)
    title = tree.findtext(".//title") or ""
    parts = main_text(tree, url, refresh) if url else all_parts(tree)
    if isinstance(parts, Moved):
        return parts
    return Document(title, with_anchors(tree, parts), cut=bool(cut))


def parse(html: str) -> HtmlElement:
    tree = trafilatura.load_html(f"<html>{html}")  # browsers show a bare fragment too
    if tree is None:
        raise Unreadable("it has no text")
    return tree


def all_parts(tree: HtmlElement) -> list[Part]:
    simplify(tree, "")
    return parts_of(tree)


def with_anchors(tree: HtmlElement, parts: list[Part]) -> tuple[Block, ...]:
    """An `id` leads to the block that holds it, or else to the next one."""
    position = {element: at for at, element in enumerate(tree.iter())}
    first = {part.element: part for part in reversed(parts) if part.element in position}
    ordered = sorted(first, key=position.__getitem__)
    anchors: defaultdict[Part, list[str]] = defaultdict(list)
    for named in tree.xpath("//*[@id] | //a[@name]"):
        holder = next((e for e in (named, *named.iterancestors(*WHOLE_BLOCKS)) if e in first), None)
        following = bisect_left(ordered, position[named], key=position.__getitem__)
        if holder is not None or following < len(ordered):
            anchors[first[ordered[following] if holder is None else holder]].append(
                named.get("id") or named.get("name", "")
            )
    return tuple(replace(part.block, anchors=tuple(anchors[part][-MAX_ANCHORS:])) for part in parts)
