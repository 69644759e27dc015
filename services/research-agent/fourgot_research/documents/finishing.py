"""What is done to every document once its format has been read."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter

from msgspec.structs import replace

from fourgot.documents import Block, Code, Document, List, Paragraph, Table
from fourgot.documents.inline import squeeze
from fourgot.documents.writing import plain_text
from fourgot.messages.notices import notice
from fourgot_research.documents.pages import MAX_CHARACTERS, Unreadable
from fourgot_research.language.detection import language_of

MAX_TITLE_CHARACTERS = 200
SAMPLED_BLOCKS = 40
MIN_ENTRIES = 3
MAX_MISSES = 3

CONTENTS_TITLE = re.compile(
    r"""(?ix) (?:appendix\ \w+|\w{1,2}\W?\d?)?\ ?
    (?: (?:table\ of\ |brief\ |short\ )?contents | list\ of\ (?:figures|tables)
      | (?:(?:subject|general|alphabetical|author|name|keyword|concept|function|variable|command|and)\ )*index
      | index\ of\ .{1,30} | inhalt | \w*verzeichnis | register | sommaire | table\ des\ matières
      | [íi]ndice(?:\ (?:general|alfabético|analítico))? )"""
)
CODES = re.compile(r"\b(?:\w*\d\w*|[A-Za-zÀ-ÿ])\b")  # a letter alone is a word in too many languages
PAGE_NUMBER = r"(?:\d{1,4}|[ivxlc]{1,7})"
ENTRY = re.compile(rf"(?:(?:[\s…]|\.\.){PAGE_NUMBER}(?:[-–]\d+)?,?|^.{{1,2}})$")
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
    for are_entries, alike in groupby(zip(_are_entries(blocks), blocks, strict=True), key=itemgetter(0)):
        run = [block for _, block in alike]
        lines = [line for block in run for line in plain_text(block).split("\n")] if are_entries else []
        pages = [int(found[0]) for line in lines if (found := re.search(r"\d{1,4}$", line))]
        rises = sum(one <= other for one, other in pairwise(pages)) > 0.85 * (len(pages) - 1)  # unlike a menu
        if len(lines) >= MIN_ENTRIES and (rises or any(map(CONTENTS_TITLE.fullmatch, lines))):
            run = [replace(block, role="contents") for block in run]
        yield from run


def _are_entries(blocks: list[Block]) -> Iterator[bool]:
    """Those with dots up to a number. Below a title such as "Index", any that end in a page's number."""
    misses = MAX_MISSES  # since the title or the last entry
    for block in blocks:
        is_data = isinstance(block, Code) or (isinstance(block, Table) and len(block.head) > 3)
        lines = [] if is_data or (block.place and block.place.sheet) else plain_text(block).split("\n")
        if len(lines) == 1 and CONTENTS_TITLE.fullmatch(lines[0]):
            misses = 0
            yield True
            continue
        is_under_title = misses < MAX_MISSES
        pattern = ENTRY if is_under_title and block.place and block.place.page else LEADER
        found = 2 * sum(bool(pattern.search(line[-40:])) for line in lines) > len(lines)
        if is_under_title:
            found = found or _links_within(block)
            misses = 0 if found else misses + 1 + (sum(map(len, lines)) > 200)
        # A short line amid entries is one that wrapped.
        yield found or (misses == 1 and isinstance(block, Paragraph) and _is_brief(lines))


def _is_brief(lines: list[str]) -> bool:
    return len(lines) == 1 and len(lines[0]) < 100 and not lines[0].endswith(".")


def _links_within(block: Block) -> bool:
    """A list of links to the page's own sections."""
    contents = [item.content for item in block.items] if isinstance(block, List) else []
    return bool(contents) and all(any("#" in link.url for link in each.links) for each in contents)
