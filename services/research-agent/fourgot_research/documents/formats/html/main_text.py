"""Which blocks of a web page are its text: the main text, then the replies to it.

trafilatura is good at telling the main text from what surrounds it, but drops list numbers, cells and
formulas on the way. So it only chooses, and the blocks are taken from the page itself.
"""

import re
from collections import Counter
from copy import deepcopy
from itertools import islice, pairwise

import trafilatura
from lxml.etree import XPath
from lxml.html import HtmlElement
from msgspec.structs import replace

from fourgot.documents import Code, Heading, List, Table
from fourgot_research.documents.formats.html.blocks import HEADINGS, Part

SAMPLED_ROWS = 200  # enough to tell whether a table or a list is part of the main text
MIN_REPLY_BYTES = 30
MATCHED_LETTERS = 30
LONG_PARAGRAPH = 150

REPLY_NAME = re.compile(r"comment(?!ary)|(?<![a-z])(?:repl(?:y|ies)|answers?)(?![a-z])", re.IGNORECASE)
POST_NAME = re.compile(r"(?:^|\s)(?:[a-z]+[-_])?(?:post|message)(?:[-_]?\d+)?(?:\s|$)", re.IGNORECASE)
POINTER = re.compile(r"[\w ]{1,20}: (?:\S+ ){3}")  # "Related: " and the title of another page
IS_IN_A_MENU = XPath(
    """boolean(ancestor::nav | ancestor::aside | ancestor::footer | ancestor::*[@role='navigation']
    | self::table/parent::*[starts-with(@class, 'nav')])"""
)
BESIDE_THE_TEXT = ("nav", "aside", "footer", "header", "figure", "button", "dialog")


def main_text(tree: HtmlElement, everything: list[Part], containers: dict[HtmlElement, bool]) -> list[Part]:
    extracted = trafilatura.extract(_sample(tree), include_comments=False) or ""
    chosen = _with_gaps_filled(everything, _matching(everything, extracted))
    return _with_replies(everything, chosen, containers)


def _sample(tree: HtmlElement) -> HtmlElement:
    """A copy with its long tables and lists cut short, which would take most of trafilatura's time."""
    sample = deepcopy(tree)
    for long in sample.xpath(f"//*[tr[{SAMPLED_ROWS}] or li[{SAMPLED_ROWS}]]"):
        del long[SAMPLED_ROWS:]
    for word in sample.iter("time", "label", "button", "output"):  # it would drop the sentence around one
        if (parent := word.getparent()) is not None and parent.xpath("boolean(text()[normalize-space()])"):
            word.tag = "span"
    return sample


def _matching(everything: list[Part], extracted: str) -> list[Part]:
    """The blocks of which at least half is in the extracted text."""
    lines = {_letters(line) for line in re.split(r"[\n|]", re.sub(r"(?m)^\s*\d+\. ", "", extracted))}
    whole = _letters(extracted)
    taken: Counter[str] = Counter()

    def is_there(piece: str) -> bool:
        ends = piece[:MATCHED_LETTERS], piece[-MATCHED_LETTERS:]
        return piece in lines or (len(piece) >= MATCHED_LETTERS and any(end in whole for end in ends))

    def is_matched(part: Part) -> bool:
        pieces = [_letters(piece) for piece in part.pieces[:SAMPLED_ROWS]]
        own = "".join(pieces)
        if not own or len(own) > 2 * sum(len(piece) for piece in pieces if is_there(piece)):
            return False
        if isinstance(part.block, List | Table) and _is_navigation(part.element):
            return isinstance(part.block, List) and own in whole  # a table of contents repeats the headings
        if POINTER.match(part.text) and part.is_prose and _is_navigation(part.element):
            return False
        taken[own] += 1  # a caption or a teaser may be on the page several times
        return not part.is_prose or taken[own] == 1 or taken[own] <= whole.count(own)

    return [part for part in everything if is_matched(part)]


def _with_gaps_filled(everything: list[Part], chosen: list[Part]) -> list[Part]:
    """Add paragraphs in the style of the chosen ones, and the headings, lists, code and tables among them."""
    styles = {_style(part) for part in chosen} - {None}
    kept = set(chosen)
    for part in everything:
        if part not in kept and _style(part) in styles and not _is_navigation(part.element):
            kept.add(part)
    for before, part in pairwise(everything):
        follows = before in kept and part not in kept and _is_near(before.element, part.element)
        if follows and isinstance(part.block, List | Code | Table) and not _is_navigation(part.element):
            kept.add(part)
    for after, part in pairwise(reversed(everything)):
        introduces = isinstance(part.block, Heading) or part.text.endswith((":", "："))
        if introduces and after in kept and _is_near(part.element, after.element):
            kept.add(part)
    return [part for part in everything if part in kept]


def _style(part: Part) -> tuple[object, ...] | None:
    """The tags and classes around a long paragraph. An article that is in several parts repeats them."""
    if not part.is_prose or len(part.text) < LONG_PARAGRAPH:
        return None
    around = (part.element, *islice(part.element.iterancestors(), 2))
    style = tuple((each.tag, each.get("class")) for each in around)
    return style if any(classes for _, classes in style) else None


def _with_replies(
    everything: list[Part], chosen: list[Part], containers: dict[HtmlElement, bool]
) -> list[Part]:
    kept = set(chosen)
    main: list[Part] = []
    replies = []
    lead = max(chosen, key=lambda part: len(part.text), default=None)
    around_lead = {lead.element, *lead.element.iterancestors()} if lead else set()
    for part in everything:
        holders = [e for e in (part.element, *part.element.iterancestors()) if e in containers]
        is_post = any(containers[holder] for holder in holders)
        may_be_reply = is_post or (main and not around_lead.issuperset(holders))
        if part in kept and not is_post:
            main.append(part)
        elif part in kept or (may_be_reply and _says_something(part)):
            replies.append(part)
    while len(main) > 1 and isinstance(main[-1].block, Heading):
        main.pop()
    if not main:
        return replies
    return main + [Part(replace(part.block, role="reply"), part.element) for part in replies]


def reply_containers(tree: HtmlElement) -> dict[HtmlElement, bool]:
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


def _says_something(part: Part) -> bool:
    """Leaves out the names, dates, buttons and forms around a reply."""
    if isinstance(part.block, Heading) or next(part.element.iterancestors("form"), None) is not None:
        return False
    is_sentence = len(part.text.encode()) >= MIN_REPLY_BYTES or part.text.endswith(tuple(".!?。"))
    return (not part.is_prose or is_sentence) and not _is_navigation(part.element)


def _is_navigation(element: HtmlElement) -> bool:
    if element.tag in BESIDE_THE_TEXT or IS_IN_A_MENU(element):
        return True
    if element.tag in ("pre", "table"):
        return False
    linked = sum(len(_letters(link.text_content())) for link in element.iter("a"))
    return linked > 0 and linked > len(_letters(element.text_content())) / 2


def _is_near(one: HtmlElement, other: HtmlElement) -> bool:
    """Whether they have a parent in common, but for a wrapper or two."""
    while (parent := one.getparent()) is not None and len(parent) == 1:  # wraps nothing else
        one = parent
    return not {one, *islice(one.iterancestors(), 2)}.isdisjoint(islice(other.iterancestors(), 3))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
