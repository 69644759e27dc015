"""Web pages, and the HTML that other formats hold."""

import re
from bisect import bisect_left
from collections import defaultdict
from itertools import islice, pairwise

import trafilatura
from lxml.html import HtmlElement
from msgspec.structs import replace
from w3lib.encoding import html_to_unicode

from fourgot.documents import Block, Cause, Document, Heading
from fourgot.documents.parsing import from_markdown
from fourgot.documents.writing import plain_text
from fourgot.messages.notices import notice
from fourgot_research.documents.formats.html import metadata, walls
from fourgot_research.documents.formats.html.blocks import HEADINGS, Part, parts_of
from fourgot_research.documents.formats.html.inline import simplify
from fourgot_research.documents.formats.html.main_text import main_text, reply_containers
from fourgot_research.documents.pages import MAX_FILE_TAGS, MAX_TAGS, Moved, Page, Unreadable

MAX_ANCHORS = 8  # of a block
MAX_REFRESH_SECONDS = 10  # a longer wait is a page that reloads itself while it is being read
WHOLE_BLOCKS = (*HEADINGS, "p", "dt", "ul", "ol", "table", "pre")
REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)


def decode(body: bytes, charset: str | None) -> str:
    """By its byte order mark, or else `charset`, or else what the HTML declares, or else as UTF-8."""
    return html_to_unicode(f"charset={charset or ''}", body)[1].replace("\r\n", "\n").replace("\r", "\n")


def read_web_page(html: str, url: str, refresh_header: str) -> Page | Moved:
    """Its main text, and then the replies to it."""
    tree, cut = _parse(html, MAX_TAGS)
    things = metadata.linked_data(tree)
    about = Document(metadata.title_of(tree), published=metadata.published(tree, things))
    needs_a_browser = bool(tree.xpath(walls.NEEDS_A_BROWSER))
    refreshes = [refresh_header, *_refreshes(tree, "not(ancestor::noscript)")]
    refreshes_without_scripts = _refreshes(tree, "ancestor::noscript")
    scripts = tree.xpath("//script/text()")

    _unwrap_noscript(tree)
    simplify(tree, url)
    asks_for_consent = walls.drop_consent_requests(tree)
    replies = reply_containers(tree)
    everything = parts_of(tree)
    is_notice = walls.is_notice(tree, everything)
    for refresh in refreshes + (refreshes_without_scripts if is_notice else []):
        if (found := REFRESH.match(refresh)) and int(found[1]) <= MAX_REFRESH_SECONDS:
            return Moved(found[2].strip())

    is_paid = any(str(thing.get("isAccessibleForFree")).lower() == "false" for thing in things)
    parts, is_teaser = walls.before_paywall(everything, main_text(tree, everything, replies), is_paid)
    is_wall = is_notice and (needs_a_browser or asks_for_consent)
    if not asks_for_consent and walls.is_consent_request(about.title, parts):
        is_wall = asks_for_consent = True
    blocks = [] if is_wall else _with_anchors(tree, parts)
    if not (is_teaser and parts):
        blocks = _or_scripted(blocks, scripts)
    blocks = _with_described(blocks, things)
    if not blocks and asks_for_consent:
        raise Unreadable(notice("page-only-asks-for-consent"))
    if not blocks and is_wall and everything:
        raise Unreadable(notice("page-shows-text-only-to-a-browser"))
    cause: Cause = "paywall" if is_teaser else "length"
    return Page(url, replace(about, blocks=tuple(blocks), cut=cut or is_teaser, cut_by=cause))


def read_html_file(html: str) -> Document:
    """All its text: a file has no menus around it."""
    tree, cut = _parse(html, MAX_FILE_TAGS)
    things = metadata.linked_data(tree)
    about = Document(metadata.title_of(tree), published=metadata.published(tree, things), cut=cut)
    scripts = tree.xpath("//script/text()")
    simplify(tree, "")
    blocks = _or_scripted(_with_anchors(tree, parts_of(tree)), scripts)
    return replace(about, blocks=tuple(_with_described(blocks, things)))


def all_blocks(html: str) -> list[Block]:
    tree, cut = _parse(html, MAX_FILE_TAGS)
    if cut:
        raise Unreadable(notice("file-has-too-much-text"))
    simplify(tree, "")
    return _with_anchors(tree, parts_of(tree))


def _parse(html: str, max_tags: int) -> tuple[HtmlElement, bool]:
    cut = next(islice(re.finditer("<", html), max_tags, None), None)
    kept = html[: cut.start()] if cut else html
    tree = trafilatura.load_html(f"<html>{kept}")  # browsers show a bare fragment too
    return HtmlElement() if tree is None else tree, bool(cut)


def _refreshes(tree: HtmlElement, condition: str) -> list[str]:
    tags = tree.xpath(f"//meta[@http-equiv][{condition}]")
    return [tag.get("content", "") for tag in tags if tag.get("http-equiv").lower() == "refresh"]


def _unwrap_noscript(tree: HtmlElement) -> None:
    """Some forums put a whole thread there. A short one only asks for JavaScript."""
    for element in list(tree.iter("noscript")):
        if len(" ".join(element.text_content().split()).encode()) > walls.MAX_NOTICE_BYTES:
            element.drop_tag()
        else:
            element.drop_tree()


def _or_scripted(blocks: list[Block], scripts: list[str]) -> list[Block]:
    """The text in the page's data, if the page itself has next to none."""
    shown = sum(len(plain_text(block).encode()) for block in blocks)
    if shown > walls.MAX_TEASER_BYTES:
        return blocks
    found = [
        block
        for text in metadata.scripted_text(scripts)
        for block in (all_blocks(text) if re.search(r"</\w+>", text) else from_markdown(text).blocks)
    ]
    size = sum(len(plain_text(block).encode()) for block in found)
    return found if size > max(walls.MAX_NOTICE_BYTES / 2, 3 * shown) else blocks


def _with_described(blocks: list[Block], things: list[metadata.Thing]) -> list[Block]:
    """Adds, above the replies, each section of the linked data that the text does not have."""
    added: list[Block] = []
    sections = list(metadata.described(things))
    known = _word_pairs(" ".join(map(plain_text, blocks))) if sections else set()
    for section in sections:
        wanted = _word_pairs(
            " ".join(plain_text(block) for block in section if not isinstance(block, Heading))
        )
        if len(wanted - known) > len(wanted) / 2:
            added += [block for block in section if block not in added]
    replies = next((at for at, block in enumerate(blocks) if block.role == "reply"), len(blocks))
    return [*blocks[:replies], *added, *blocks[replies:]]


def _word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(re.findall(r"\w+", text.lower())))


def _with_anchors(tree: HtmlElement, parts: list[Part]) -> list[Block]:
    """An `id` leads to the block that holds it, or else to the next one."""
    position = {element: at for at, element in enumerate(tree.iter())}
    first = {part.element: part for part in reversed(parts) if part.element in position}
    ordered = sorted(first, key=position.__getitem__)
    anchors: defaultdict[Part, list[str]] = defaultdict(list)
    for named in tree.xpath("/descendant::*[@id or @name and self::a]"):
        holder = next((e for e in (named, *named.iterancestors(*WHOLE_BLOCKS)) if e in first), None)
        following = bisect_left(ordered, position[named], key=position.__getitem__)
        if holder is not None or following < len(ordered):
            part = first[ordered[following] if holder is None else holder]
            anchors[part].append(named.get("id") or named.get("name", ""))
    return [replace(part.block, anchors=tuple(anchors[part][-MAX_ANCHORS:])) for part in parts]
