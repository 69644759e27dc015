"""A page's text as paragraphs, lists, code and tables, each under its headings.

The text is what `extraction` writes: Markdown's block marks around plain inline text.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, cast

import regex

from fourgot_research.documents.pages import REPLIES
from fourgot_research.language.sentences import REFERS_BACK, Sentence

Kind = Literal["paragraph", "definition", "list", "code", "table", "outline"]

ITEM = r"[^\S\n]*+(?:[-*+•]|\d{1,3}[.)])[ ]++"
BULLET = regex.compile(rf"(?m)^{ITEM}")
MARKED_LINE = rf"(?:{ITEM}|\#{{1,6}}[ ]|\||```|<!--|:[ ])"
SHORT_LINE = rf"(?!{MARKED_LINE})\S[^\n]{{0,80}}+(?<![.!?:。])(?:\n|\Z)"
BLOCK = regex.compile(
    rf"""(?m)
    ^(?P<marker> <!--[^\n]*--> )$
    | ^(?P<heading> \#{{1,6}}[ ][^\n]+ )
    | ^(?P<code> (?P<fence>```++)[^\n]*+ (?:\n(?!(?P=fence))[^\n]*+)*+ (?:\n(?P=fence))? )
    | ^(?P<table> \|[^\n]*+ (?:\n\|[^\n]*+)*+ )
    | ^(?P<list> {ITEM}[^\n]*+ (?:\n{{1,2}}{ITEM}[^\n]*+ | \n[ ]{{2}}[^\n]*+)*+ | (?:{SHORT_LINE}){{3,}}+ )
    | (?P<definition> \S[^\n]*+ \n:[ ][^\n]++ )
    | (?P<paragraph> \S[^\n]*+ (?:(?<=[\p{{L}},])\n[ ]{{0,8}}\p{{Ll}}[^\n]*+)*+ )  # with its wrapped lines
    """,
    regex.VERBOSE,
)
TITLE_LINE = regex.compile(r"[^\n]{1,70}(?<=[\p{L}\d?？)])")  # many pages make a heading from a bold line
TERM_LEVEL = 7  # a defined term heads its description, below all other headings
LEAD_CHARACTERS = 150  # a longer paragraph above a list or a table is about something else, unless it says so


@dataclass(eq=False)
class Block:
    kind: Kind
    start: int  # in the page's text
    text: str
    headings: tuple[str, ...]  # from the outermost in
    is_reply: bool
    previous: "Block | None" = None  # in the same section
    next: "Block | None" = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_prose(self) -> bool:
        return self.kind in ("paragraph", "definition")

    @property
    def is_title(self) -> bool:
        return self.kind == "paragraph" and bool(TITLE_LINE.fullmatch(self.text))

    @property
    def announces(self) -> bool:
        return self.text.endswith((":", "："))

    @property
    def lead(self) -> "Block | None":
        """What introduces a list, code or a table, or what a paragraph refers back to."""
        before = self.previous
        if before is None:
            return None
        if self.is_prose:
            return before if before.is_prose and REFERS_BACK.match(self.text) else None
        if self.kind == "code":
            return before if before.is_prose or before.kind == "list" else None
        is_lead = before.is_title or before.announces or len(before.text) <= LEAD_CHARACTERS
        return before if before.is_prose and is_lead else None

    def starts_item(self, sentence: Sentence) -> bool:
        line = self.text[: sentence.start - self.start].rpartition("\n")[2]
        return line.startswith("#") if self.kind == "outline" else not any(map(str.isalpha, line))

    def between(self, first: Sentence, second: Sentence) -> str:
        return self.text[first.end - self.start : second.start - self.start]


def split_blocks(text: str) -> Iterator[Block]:
    headings: dict[int, str] = {}  # by level
    is_reply = False
    previous = None
    for found in BLOCK.finditer(text):
        kind, content = found.lastgroup, found[0].rstrip()
        if kind == "marker":
            if content == REPLIES:
                headings, is_reply, previous = {}, True, None
        elif kind == "heading":
            marks, title = content.split(" ", 1)
            headings = {level: name for level, name in headings.items() if level < len(marks)}
            headings[len(marks)], previous = title, None
        else:
            if kind == "definition":
                headings[TERM_LEVEL], previous = content.partition("\n")[0], None
            above: list[str] = [previous.text] if previous and previous.is_title else []
            block = Block(
                cast(Kind, kind), found.start(), content, (*headings.values(), *above), is_reply, previous
            )
            if previous:
                previous.next = block
            previous = block
            yield block
