"""Which blocks of a web page are its text: the main text, then the replies to it.

trafilatura is good at telling the main text from what surrounds it, but drops list numbers, cells and
formulas on the way. So it only chooses, and the blocks are taken from the page itself.
"""

import re
from collections import Counter
from copy import deepcopy
from itertools import islice, pairwise

import trafilatura
from lxml.html import HtmlElement

from fourgot_research.documents.blocks import HEADINGS, Block, blocks, join
from fourgot_research.documents.inline import simplify
from fourgot_research.documents.pages import MAX_TAGS, REPLIES, Moved, Unreadable

SAMPLED_ROWS = 200  # enough to tell whether a table or a list is part of the main text
MAX_REFRESH_SECONDS = 10  # a longer wait is a page that reloads itself while it is being read
MAX_NOTICE_BYTES = 400
MAX_UNINDEXED_NOTICE_BYTES = 2000
MIN_REPLY_BYTES = 30
MATCHED_LETTERS = 30
LONG_PARAGRAPH = 150

REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
NEEDS_A_BROWSER = """//script[not(contains(@type, 'json'))] | //noscript | //iframe
    | //input[@type='password'] | //form[@method='post' or @method='POST']"""
REPLY_NAME = re.compile(r"comment(?!ary)|(?<![a-z])(?:repl(?:y|ies)|answers?)(?![a-z])", re.IGNORECASE)
POST_NAME = re.compile(r"(?:^|\s)(?:[a-z]+[-_])?(?:post|message)(?:[-_]?\d+)?(?:\s|$)", re.IGNORECASE)
POINTER = re.compile(r"[\w ]{1,20}: (?:\S+ ){3}")  # "Related: " and the title of another page
IN_A_MENU = """boolean(ancestor::nav | ancestor::aside | ancestor::footer | ancestor::*[@role='navigation']
    | self::table/parent::*[starts-with(@class, 'nav')])"""
BESIDE_THE_TEXT = ("nav", "aside", "footer", "header", "figure", "button", "dialog")


def parse(html: str) -> HtmlElement:
    if cut := next(islice(re.finditer("<", html), MAX_TAGS, None), None):
        html = html[: cut.start()]
    tree = trafilatura.load_html(f"<html>{html}")  # browsers show a bare fragment too
    if tree is None:
        raise Unreadable("it has no text")
    return tree


def whole_text(tree: HtmlElement) -> str:
    """Every block, for a document that has no menus around its text."""
    simplify(tree)
    return join(blocks(tree))


def main_text(tree: HtmlElement, refresh_header: str) -> str | Moved:
    needs_a_browser = bool(tree.xpath(NEEDS_A_BROWSER))
    refreshes = [refresh_header, *_meta(tree, "http-equiv", "refresh", "[not(ancestor::noscript)]")]
    refreshes_without_scripts = _meta(tree, "http-equiv", "refresh", "[ancestor::noscript]")
    _unwrap_noscript(tree)
    linked_data = deepcopy(tree.xpath("//script[@type='application/ld+json']"))
    simplify(tree)
    sample = _sample(tree)
    sample.extend(linked_data)  # trafilatura also looks for the text there
    replies = _reply_containers(tree)
    everything = blocks(tree)

    is_notice = _is_notice(tree, everything)
    for refresh in refreshes + (refreshes_without_scripts if is_notice else []):
        if (found := REFRESH.match(refresh)) and int(found[1]) <= MAX_REFRESH_SECONDS:
            return Moved(found[2].strip())

    extracted = trafilatura.extract(sample, include_comments=False) or ""
    chosen = _matching(everything, extracted)
    if (
        sum(len(block.markdown) for block in chosen) < len(extracted) / 3
        and len(extracted) > MAX_NOTICE_BYTES
    ):
        return extracted  # the text is in the page's data, for a script to show
    if is_notice and needs_a_browser and everything:
        raise Unreadable("it shows its text only to a browser")
    return _with_replies(everything, _with_gaps_filled(everything, chosen), replies)


def _meta(tree: HtmlElement, attribute: str, value: str, condition: str = "") -> list[str]:
    tags = tree.xpath(f"//meta[@{attribute}]{condition}")
    return [tag.get("content", "") for tag in tags if tag.get(attribute).lower() == value]


def _unwrap_noscript(tree: HtmlElement) -> None:
    """Some forums put a whole thread there. A short one only asks for JavaScript."""
    for element in list(tree.iter("noscript")):
        if len(" ".join(element.text_content().split()).encode()) > MAX_NOTICE_BYTES:
            element.drop_tag()
        else:
            element.drop_tree()


def _sample(tree: HtmlElement) -> HtmlElement:
    """A copy with its long tables and lists cut short, which would take most of trafilatura's time."""
    sample = deepcopy(tree)
    for long in sample.xpath(f"//*[tr[{SAMPLED_ROWS}] or li[{SAMPLED_ROWS}]]"):
        del long[SAMPLED_ROWS:]
    return sample


def _is_notice(tree: HtmlElement, everything: list[Block]) -> bool:
    """A few lines and nothing else: the form of a bot check, a sign-in wall or a forwarding page."""
    unindexed = any("noindex" in robots.lower() for robots in _meta(tree, "name", "robots"))
    limit = MAX_UNINDEXED_NOTICE_BYTES if unindexed else MAX_NOTICE_BYTES
    # Bytes, because a script that needs fewer characters for a sentence needs more bytes for each.
    if len(join(everything).encode()) > limit:
        return False
    return tree.find(".//article") is None and not any(b.element.tag in ("pre", "table") for b in everything)


def _matching(everything: list[Block], extracted: str) -> list[Block]:
    """The blocks of which at least half is in the extracted text."""
    lines = {_letters(line) for line in re.split(r"[\n|]", re.sub(r"(?m)^\s*\d+\. ", "", extracted))}
    whole = _letters(extracted)
    taken: Counter[str] = Counter()

    def is_there(letters: str) -> bool:
        ends = letters[:MATCHED_LETTERS], letters[-MATCHED_LETTERS:]
        return letters in lines or (len(letters) >= MATCHED_LETTERS and any(end in whole for end in ends))

    def is_matched(block: Block) -> bool:
        pieces = [_letters(piece) for piece in block.pieces[:SAMPLED_ROWS]]
        letters = "".join(pieces)
        if not letters or len(letters) > 2 * sum(len(piece) for piece in pieces if is_there(piece)):
            return False
        if block.kind in ("list", "table") and _is_navigation(block.element):
            return block.kind == "list" and letters in whole  # a table of contents repeats the headings
        if POINTER.match(block.markdown) and block.kind == "paragraph" and _is_navigation(block.element):
            return False
        taken[letters] += 1  # a caption or a teaser may be on the page several times
        return block.kind != "paragraph" or taken[letters] == 1 or taken[letters] <= whole.count(letters)

    return [block for block in everything if is_matched(block)]


def _with_gaps_filled(everything: list[Block], chosen: list[Block]) -> list[Block]:
    """Add paragraphs in the style of the chosen ones, and the headings, lists, code and tables among them."""
    styles = {_style(block) for block in chosen} - {None}
    alike = [block for block in everything if _style(block) in styles and not _is_navigation(block.element)]
    kept = {id(block) for block in (*chosen, *alike)}
    for before, block in pairwise(everything):
        follows = id(before) in kept and _is_near(before.element, block.element)
        if follows and block.kind in ("list", "code", "table") and not _is_navigation(block.element):
            kept.add(id(block))
    for after, block in pairwise(reversed(everything)):
        introduces = block.kind == "heading" or block.markdown.endswith((":", "："))
        if introduces and id(after) in kept and _is_near(block.element, after.element):
            kept.add(id(block))
    return [block for block in everything if id(block) in kept]


def _style(block: Block) -> tuple[object, ...] | None:
    """The tags and classes around a long paragraph. An article that is in several parts repeats them."""
    if block.kind != "paragraph" or len(block.markdown) < LONG_PARAGRAPH:
        return None
    around = (block.element, *islice(block.element.iterancestors(), 2))
    return (
        tuple((each.tag, each.get("class")) for each in around)
        if any(e.get("class") for e in around)
        else None
    )


def _with_replies(everything: list[Block], chosen: list[Block], containers: dict[HtmlElement, bool]) -> str:
    kept = {id(block) for block in chosen}
    main, replies = [], []
    lead = max(chosen, key=lambda block: len(block.markdown), default=None)
    around_lead = {lead.element, *lead.element.iterancestors()} if lead else set()
    for block in everything:
        holders = [e for e in (block.element, *block.element.iterancestors()) if e in containers]
        is_post = any(containers[holder] for holder in holders)
        if id(block) in kept and not is_post:
            main.append(block)
        elif id(block) in kept or (
            (is_post or (main and not around_lead.issuperset(holders))) and _says_something(block)
        ):
            replies.append(block)
    while len(main) > 1 and main[-1].kind == "heading":
        main.pop()
    return f"{join(main)}\n\n{REPLIES}\n\n{join(replies)}" if main and replies else join(main + replies)


def _reply_containers(tree: HtmlElement) -> dict[HtmlElement, bool]:
    """The elements that may hold replies, each with whether it is a later post of a thread."""
    containers = {}
    first_posts: dict[tuple[object, ...], HtmlElement] = {}  # by their place in the tree
    for element in tree.iter("article", "section", "div", "li", "ol", "ul", "table", "tr"):
        names = " ".join(element.get(name, "") for name in ("class", "id", "itemprop"))
        if (element.tag == "article" or POST_NAME.search(names)) and not _is_teaser(element):
            place = (element.tag, *(ancestor.tag for ancestor in element.iterancestors()))
            if first_posts.setdefault(place, element) is not element:
                containers[element] = True
        if REPLY_NAME.search(names):
            containers.setdefault(element, False)
    for element in containers:  # a list of comments is no list to quote whole
        if element.tag == "li" and (parent := element.getparent()) is not None:
            parent.tag = element.tag = "div"
    return containers


def _is_teaser(element: HtmlElement) -> bool:
    """An excerpt of another page: its heading is a link that leads there."""
    links = (link for heading in element.iter(*HEADINGS[:3]) for link in heading.xpath(".//a | ancestor::a"))
    return any("#" not in link.get("href", "#") for link in links) or _is_navigation(element)


def _says_something(block: Block) -> bool:
    """Leaves out the names, dates, buttons and forms around a reply."""
    if block.kind == "heading" or next(block.element.iterancestors("form"), None) is not None:
        return False
    is_sentence = len(block.markdown.encode()) >= MIN_REPLY_BYTES or block.markdown.endswith(tuple(".!?。"))
    return (block.kind != "paragraph" or is_sentence) and not _is_navigation(block.element)


def _is_navigation(element: HtmlElement) -> bool:
    if element.tag in BESIDE_THE_TEXT or element.xpath(IN_A_MENU):
        return True
    linked = sum(len(_letters(link.text_content())) for link in element.iter("a"))
    return element.tag not in ("pre", "table") and linked > len(_letters(element.text_content())) / 2


def _is_near(one: HtmlElement, other: HtmlElement) -> bool:
    """Whether they have a parent in common, but for a wrapper or two."""
    while (parent := one.getparent()) is not None and len(parent) == 1:  # wraps nothing else
        one = parent
    return not {one, *islice(one.iterancestors(), 2)}.isdisjoint(islice(other.iterancestors(), 3))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)
