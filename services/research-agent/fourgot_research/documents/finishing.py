"""What is done to every document once its format has been read."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from fourgot.documents import Block, Code, Document, List, Table
from fourgot.documents.inline import squeeze
from fourgot.documents.writing import plain_text
from fourgot.messages.notices import notice
from fourgot_research.documents.pages import MAX_CHARACTERS, Unreadable
from fourgot_research.language.detection import language_of

MAX_TITLE_CHARACTERS = 200
SAMPLED_BLOCKS = 40
MIN_ENTRIES = 3

CONTENTS_TITLE = re.compile(
    r"(?i)(?:appendix \w+|\w{1,2}\W)? ?(?:(?:table of |brief |short )?contents|list of (?:figures|tables)"
    r"|(?:[\w-]+ ){0,3}index(?: of .{1,30})?|inhalt|\w*verzeichnis|register|sommaire|table des matières"
    r"|[íi]ndice(?: \w+)?)"
)
CODES = re.compile(r"\b(?:\w*\d\w*|[A-Za-zÀ-ÿ])\b")  # a letter alone is a word in too many languages
PAGE_NUMBER = r"(?:\d{1,4}|[ivxlc]{1,7})"
ENTRY = re.compile(rf"(?:[\s,.…|]{PAGE_NUMBER}(?:[-–]\d+)?,?|^.{{1,2}})$")
LEADER = re.compile(rf"(?:[.·] ?){{4}}[\s|]*{PAGE_NUMBER}(?:, \d+)*$|…[\s|]*\d+$")


def finished(document: Document) -> Document:
    blocks = list(_within_the_limit(document.blocks))
    if not blocks:
        raise Unreadable(notice("file-has-no-text"))
    prose = [block for block in blocks if not isinstance(block, Code)]
    sample = "\n".join(plain_text(block)[:1000] for block in prose[:: len(prose) // SAMPLED_BLOCKS + 1])
    return replace(
        document,
        title=squeeze(document.title)[:MAX_TITLE_CHARACTERS],
        blocks=tuple(_with_contents_marked(blocks)),
        language=language_of(CODES.sub(" ", sample)),
        cut=document.cut or len(blocks) < len(document.blocks) or blocks[-1] is not document.blocks[-1],
    )


def _within_the_limit(blocks: Sequence[Block]) -> Iterator[Block]:
    left = MAX_CHARACTERS
    for block in blocks:
        size = sum(len(c) for row in block.rows for c in row.cells) if isinstance(block, Table) else 0
        size = size or len(plain_text(block))
        if size > left:
            if isinstance(block, Table):
                yield replace(block, rows=block.rows[: len(block.rows) * left // size])
            return
        left -= size
        yield block


def _with_contents_marked(blocks: list[Block]) -> Iterator[Block]:
    """Entries with dots up to a page number, and those with page numbers under a title such as "Index"."""
    is_entry: list[bool] = []
    under_title, misses = False, 0
    for block in blocks:
        is_sheet = isinstance(block, Table) and bool(block.rows) and block.rows[0].number is not None
        lines = [] if is_sheet or isinstance(block, Code) else plain_text(block).split("\n")
        if len(lines) == 1 and CONTENTS_TITLE.fullmatch(lines[0]):
            under_title, misses = True, 0
            is_entry.append(True)
            continue
        pattern = ENTRY if under_title and block.place and block.place.page else LEADER
        found = 2 * sum(bool(pattern.search(line[-40:])) for line in lines) > len(lines)
        is_entry.append(found or (under_title and _links_within(block)))
        misses = 0 if is_entry[-1] else misses + 1 + (sum(map(len, lines)) > 200)
        under_title = under_title and misses < 3
    for marked, alike in groupby(zip(is_entry, blocks, strict=True), key=lambda pair: pair[0]):
        run = [block for _, block in alike]
        enough = marked and sum(plain_text(block).count("\n") + 1 for block in run) >= MIN_ENTRIES
        yield from (replace(block, role="contents") for block in run) if enough else run


def _links_within(block: Block) -> bool:
    """A list of links to the page's own sections."""
    contents = [item.content for item in block.items] if isinstance(block, List) else []
    return bool(contents) and all(any("#" in link.url for link in each.links) for each in contents)
