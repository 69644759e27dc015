"""A document as text: Markdown for a model or a client, and plain words for an index.

Nothing within a line is escaped, so that what a model quotes matches the page.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from fourgot.documents import Block, Code, Definition, Heading, Inline, List, Paragraph, Place, Table
from fourgot.documents.inline import Run, runs_of


def plain_text(block: Block) -> str:
    """Its words with no marks and nothing that is struck out, with a line for each item or row."""
    match block:
        case Heading() | Paragraph():
            return block.content.text
        case Definition():
            return f"{block.term.text}\n{block.content.text}"
        case List():
            return "\n".join(item.content.text for item in block.items)
        case Code():
            return block.text
        case Table():
            return "\n".join(" | ".join(row) for row in (block.head, *(r.cells for r in block.rows)) if row)


def to_markdown(blocks: Iterable[Block], *, links: bool = False) -> str:
    """A comment such as `<!-- page 3 -->` stands where a page, or the replies, begin."""
    parts = []
    place, in_replies = None, False
    for block in blocks:
        if block.role == "reply" and not in_replies:
            parts.append("<!-- replies -->")
        if block.place and block.place != place:
            parts.append(f"<!-- {place_name(block.place)} -->")
        place, in_replies = block.place, block.role == "reply"
        parts.append(block_markdown(block, links=links))
    return "\n\n".join(parts)


def block_markdown(block: Block, *, links: bool = False) -> str:
    def line(inline: Inline) -> str:
        return inline_markdown(inline, links=links)

    match block:
        case Heading():
            return f"{'#' * min(block.level, 6)} {line(block.content)}"
        case Paragraph():
            return line(block.content)
        case Definition():
            return f"{line(block.term)}\n: {line(block.content)}"
        case List():
            return "\n".join(f"{'  ' * i.depth}{i.number or '-'} {line(i.content)}" for i in block.items)
        case Code():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            return f"{fence}{block.language}\n{block.text}\n{fence}"
        case Table():
            head = [block.head, ["---"] * len(block.head)] if block.head else []
            rows = [[line(cell) for cell in row.inlines] or row.cells for row in block.rows]
            return "\n".join(
                "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (*head, *rows)
            )


def inline_markdown(inline: Inline, *, links: bool = False) -> str:
    def marked(run: Run) -> str:
        if run.struck:
            return f"~~{run.text}~~"
        if links and run.url and run.text:
            return f"[{run.text}]({run.url.replace(' ', '%20').replace('(', '%28').replace(')', '%29')})"
        return run.text

    if not (inline.struck or (links and inline.links)):
        return inline.text
    return "".join(map(marked, runs_of(inline))).strip()


def place_name(place: Place) -> str:
    """For a model or a program, such as "page 3"."""
    return ", ".join(
        f"{name} {getattr(place, name)}" for name in place.__struct_fields__ if getattr(place, name)
    )


def split_chunks(text: str, size: int, unit: Literal["characters", "bytes"] = "characters") -> Iterator[str]:
    """At least one. Each ends with a block, or else a line or a word, if one ends in its second half."""
    start = 0
    while True:
        chunk = text[start : start + size]
        if unit == "bytes":
            chunk = chunk.encode()[:size].decode(errors="ignore") or chunk[:1]
        if start + len(chunk) == len(text):
            yield chunk
            return
        gaps = ((chunk.rfind(gap, len(chunk) // 2), gap) for gap in ("\n\n", "\n", " "))
        end = next((at + len(gap) for at, gap in gaps if at >= 0), len(chunk))
        yield chunk[:end]
        start += end
