"""Citations whose links scroll to the passage: https://wicg.github.io/scroll-to-text-fragment/"""

from urllib.parse import quote

import regex

from fourgot.messages.answers import Citation
from fourgot_research.documents.pages import page_at
from fourgot_research.language.sentences import Sentence
from fourgot_research.retrieval.documents import Document

WHOLE_WORDS = 8  # a longer sentence is given by its two ends, since its middle may hold hidden text
PIECE = regex.compile(r"[^\s，、；：]+[\s，、；：]*")  # browsers match whole words only
FOOTNOTES = regex.compile(r"(?:\[\d{1,3}\])+$")


def cite(document: Document, positions: list[int]) -> Citation:
    """The sentences at `positions`, in the page's order. The link goes to the first position given."""
    ordered = sorted(positions)
    passage = "".join(
        ("" if at == ordered[0] else " " if at - 1 in ordered else " … ") + document.sentences[at].text
        for at in ordered
    )
    return citation(document, passage, [document.sentences[at] for at in positions])


def citation(document: Document, passage: str, targets: list[Sentence]) -> Citation:
    """Its link opens the page at the first of the `targets`, or a PDF at that one's page."""
    link = document.source.url
    page = page_at(document.text, targets[0].start) if targets else None
    if link and targets:
        fragment = f"page={page}" if page else ":~:" + "&".join(_directive(each.text) for each in targets)
        link = f"{link.partition('#')[0]}#{fragment}"
    return Citation(document.source.number, " ".join(passage.split()), link, page)


def _directive(sentence: str) -> str:
    # A match cannot cross from one line, or one cell of a table, into the next.
    longest = max(regex.split(r"[|\n]", FOOTNOTES.sub("", sentence)), key=len)
    pieces = PIECE.findall(" ".join(longest.split()))
    half = WHOLE_WORDS // 2
    parts = [pieces] if len(pieces) <= WHOLE_WORDS else [pieces[:half], pieces[-half:]]
    encoded = (quote("".join(part).strip(), safe="", errors="replace") for part in parts)
    return "text=" + ",".join(encoded).replace("-", "%2D")
