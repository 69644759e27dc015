"""The structure of a model's Markdown: what is code, what is prose, and its own list of sources."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

import regex
from markdown_it import MarkdownIt

from fourgot.messages.answers import Source
from fourgot.research.markdown import FORMULA
from fourgot_research.citations.marks import MARK, SOURCE

BlockKind = Literal["code", "paragraph", "heading", "row", "other"]
KINDS: dict[str, BlockKind] = {
    "fence": "code",
    "code_block": "code",
    "paragraph_open": "paragraph",
    "heading_open": "heading",
    "tr_open": "row",
}
PARSER = MarkdownIt("js-default").disable(["reference", "inline"])

LINE_START = regex.compile(r"(?m)^(?:[ \t>]|(?:[-*+]|\d{1,9}[.)]|#{1,6})[ \t]|\[[ x]\] )*+")
SOURCES_HEADING = regex.compile(rf"(?i)\W*+{SOURCE}(?: used| cited)?\W*")
DEFINITION = regex.compile(r"\[\^[^\]]+\]:|\[[^\]]+\]: *<?(?:https?:)?/")
SOURCES_LINE = regex.compile(rf"(?i)\W*+{SOURCE}[*_]*[:：](?:\[[^\[\]]*+\]|https?://\S++|\W)++")
URL = regex.compile(r"https?://\S+")


class Lines(NamedTuple):
    kind: BlockKind
    lines: list[str]


def split_blocks(markdown: str, sources: list[Source]) -> Iterator[Lines]:
    """Every line, but for the model's own source list, whose place ours takes."""
    lines = regex.split(r"\r\n?|\n", markdown.rstrip())
    owners: list[tuple[BlockKind, int]] = [("other", 0)] * len(lines)
    tokens = PARSER.parse("\n".join(lines) + "\n")
    for index, token in enumerate(tokens):
        if token.type in KINDS and token.map:
            first, end = token.map
            is_header = index > 0 and tokens[index - 1].type == "thead_open"
            owners[first:end] = [("heading" if is_header else KINDS[token.type], first)] * (end - first)
            # An answer that was cut off in its code would swallow all that follows it.
            if token.type == "fence" and token.level == 0 and token.content.count("\n") == end - first - 1:
                lines.append(token.markup)
                owners.append(("code", first))

    prose = ["```" if kind == "code" else line for (kind, _), line in zip(owners, lines, strict=True)]
    listed = set(_source_list(prose, [source.title.casefold() for source in sources if source.title]))
    for (kind, _), numbers in groupby(range(len(lines)), key=owners.__getitem__):
        if kept := [lines[number] for number in numbers if number not in listed]:
            yield Lines(kind, _with_whole_formulas(kept) if kind == "paragraph" else kept)


def _with_whole_formulas(lines: list[str]) -> list[str]:
    """Each formula on one line, as marks are looked for line by line."""
    return FORMULA.sub(lambda tex: regex.sub(r"\n[ \t>]*", " ", tex[0]), "\n".join(lines)).split("\n")


def _source_list(lines: list[str], titles: list[str]) -> Iterator[int]:
    """The numbers of its lines. Under "Sources", "- Salmon [1]" may be the answer itself, and stays."""
    heading = None
    for number, line in enumerate(lines):
        text = LINE_START.sub("", line).strip()
        rest = URL.sub("", MARK.sub("", text)).casefold().strip(' *_"“”:-–—.,()[]<>')
        names_page = URL.search(text) or any(title in text.casefold() for title in titles)
        if SOURCES_HEADING.fullmatch(text):
            heading = number
        elif heading is not None and (
            MARK.match(text) or (names_page and text != line.strip()) or URL.match(text)
        ):
            yield from (heading, number)
        elif (
            DEFINITION.match(text)
            or (URL.search(text) and SOURCES_LINE.fullmatch(text))
            or (MARK.match(text) and names_page and (not rest or rest in titles))
        ):
            yield number
        elif text:
            heading = None
