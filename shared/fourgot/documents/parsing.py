"""A document from Markdown or plain text. It is light enough to call in a service's own process."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING

from msgspec.structs import replace

from fourgot.documents import (
    Block,
    Code,
    Definition,
    Document,
    Heading,
    Inline,
    Item,
    List,
    Paragraph,
    Place,
    Role,
    Row,
    Table,
)
from fourgot.documents.inline import Run, compose, one_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

PAGE_COMMENT = re.compile(r"<!-- page (\d{1,5}) -->")
# A long line that ends in mid-sentence was only wrapped.
WRAP = re.compile(r"(?<=[^\n]{40}(?:[^\W\d_]|,))\n {0,8}(?=[A-Z]?[^\W\d_A-Z])(?![^\s:]+:)")
FRONT_MATTER = re.compile(r"(?s)--- *\n(\w+:.{0,5000}?)\n--- *\n")
STRIKING_TAG = re.compile(r"<(/?)(?:del|s|strike)>")
TAG_TEXTS = {"<sup>": "^", "</sup>": "", "<sub>": "", "</sub>": "", "<br>": "\n", "<br/>": "\n"}
FULL_LINE = 50  # characters


def from_markdown(text: str, title: str = "") -> Document:
    if front := FRONT_MATTER.match(text):  # settings, which would read as a heading
        text = f"```yaml\n{front[1]}\n```\n{text[front.end() :]}"
    return Document(title, tuple(_placed(_blocks(_parser(inline=True).parse(text), _marked_up))))


def from_text(text: str, title: str = "") -> Document:
    """Lists, headings, tables and fences count as in Markdown. Within a line, nothing is markup."""
    lines = re.split(r"\r\n?|\n", text.replace("\0", ""))

    def literal(token: Token) -> Inline:
        is_paragraph = token.level == 1 and token.map and lines[token.map[0]].lstrip()[:1] != "#"
        indent = re.split(r"\S", lines[token.map[0]], maxsplit=1)[0] if token.map and is_paragraph else ""
        return Inline(WRAP.sub(" ", indent + token.content))

    return Document(title, tuple(_placed(_blocks(_parser(inline=False).parse("\n".join(lines)), literal))))


@cache
def _parser(inline: bool) -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("html_block")
    return parser if inline else parser.disable(["inline", "code", "reference", "blockquote", "hr"])


def _marked_up(token: Token) -> Inline:
    runs: list[Run] = []
    url, struck, width = "", False, 0
    children = token.children or []
    for at, child in enumerate(children):
        match child.type:
            case "link_open" | "link_close":
                url = str(child.attrs.get("href", ""))
            case "s_open" | "s_close":
                struck = child.nesting > 0
            case "html_inline" if tag := STRIKING_TAG.fullmatch(child.content):
                struck = not tag[1]
            case "html_inline" if child.content in TAG_TEXTS:
                runs.append(Run(TAG_TEXTS[child.content], url, struck))
            case "softbreak" | "hardbreak":
                start = "".join(each.content for each in children[at + 1 : at + 3])[:1]
                is_wrap = (
                    child.type == "softbreak" and start != ":" and (width > FULL_LINE or start.islower())
                )
                runs.append(Run(" " if is_wrap else "\n", url, struck))
                width = 0
            case _:
                runs.append(Run(child.content, url, struck))
                width += len(child.content)
    return compose(runs)


def _blocks(tokens: list[Token], read: Callable[[Token], Inline]) -> Iterator[Block]:
    items: list[Item] = []
    depth, number = -1, None  # of the list item that is open; its number until its first paragraph
    stream = iter(tokens)
    for token in stream:
        block: Block | None = None
        match token.type:
            case "bullet_list_open" | "ordered_list_open" | "bullet_list_close" | "ordered_list_close":
                depth += token.nesting
            case "list_item_open":
                number = token.info and token.info + token.markup
            case "paragraph_open" if depth >= 0 and (number is not None or items):
                content = one_line([read(next(stream))])
                if number is None:
                    items[-1] = replace(items[-1], content=one_line([items[-1].content, content]))
                else:
                    items.append(Item(content, number, depth))
                number = None
            case "paragraph_open":
                block = _paragraph(read(next(stream)))
            case "heading_open":
                content = one_line([read(next(stream))])
                block = Heading(content, int(token.tag[1]), anchors=(_slug(content.text),))
            case "fence" | "code_block":
                block = Code(token.content.rstrip("\n"), token.info.strip().partition(" ")[0])
            case "table_open":
                block = _table(takewhile(lambda each: each.type != "table_close", stream), read)
        if items and (block or depth < 0):
            yield List(tuple(items))
            items = []
        if block:
            yield block


def _paragraph(content: Inline) -> Block:
    term, colon, meaning = content.text.partition("\n: ")
    is_definition = colon and "\n" not in term and not (content.links or content.struck)
    return Definition(Inline(term), Inline(meaning)) if is_definition else Paragraph(content)


def _table(tokens: Iterator[Token], read: Callable[[Token], Inline]) -> Table:
    rows: list[list[Inline]] = []
    for token in tokens:
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(one_line([read(token)]))
    return Table(tuple(cell.text for cell in rows[0]), tuple(Row.of(row) for row in rows[1:]))


def _placed(blocks: Iterator[Block]) -> Iterator[Block]:
    """Reads the comments that `to_markdown` writes, so that a page that was saved keeps its places."""
    place = None
    role: Role = "body"
    for block in blocks:
        text = block.content.text if isinstance(block, Paragraph) else ""
        if page := PAGE_COMMENT.fullmatch(text):
            place = Place(page=int(page[1]))
        elif text == "<!-- replies -->":
            role = "reply"
        else:
            yield replace(block, place=place, role=role)


def _slug(heading: str) -> str:
    """The fragment that code forges give a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
