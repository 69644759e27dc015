"""An HTML tree as a sequence of Markdown blocks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Literal, NamedTuple

from lxml.html import HtmlElement

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
CONTAINERS = frozenset(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption "  # noqa: SIM905
    "figure footer form header hr legend li main menu nav ol p section summary table td th tr ul".split()
)
IS_ALL_CODE = "code and not(text()[normalize-space()] | ancestor::li | ancestor::td | ancestor::th)"
MAX_SPAN = 50  # also the last column in which a cell is repeated
MAX_REPEATED_CHARACTERS = 200
MAX_CELL_CHARACTERS = 800


@dataclass
class Block:
    kind: Literal["heading", "paragraph", "list", "code", "table"]
    markdown: str
    pieces: list[str]  # its lines, items or cells, with no marks
    element: HtmlElement


class _Run(NamedTuple):
    """Text within a line."""

    text: str
    container: HtmlElement


def blocks(root: HtmlElement) -> list[Block]:
    """The blocks inside `root`, in the page's order."""
    found: list[Block] = []
    runs: list[_Run] = []
    for part in chain(_flow(root, root), [[]]):
        if isinstance(part, _Run):
            runs.append(part)
            continue
        for paragraph in re.split(r"\n\s*\n", "".join(run.text for run in runs)):
            if lines := [" ".join(words) for line in paragraph.split("\n") if (words := line.split())]:
                _add_paragraph(found, Block("paragraph", "\n".join(lines), lines, runs[0].container))
        runs = []
        found += part
    return found


def join(chosen: Iterable[Block]) -> str:
    return "\n\n".join(block.markdown for block in chosen)


def table_markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows] if header else rows
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def _add_paragraph(found: list[Block], paragraph: Block) -> None:
    """A term stays with its other names, and with the first paragraph of its definition."""
    term = found[-1] if found and found[-1].element.tag == "dt" and "\n: " not in found[-1].markdown else None
    if term and paragraph.element.xpath("boolean(self::dt | self::dd | parent::dd)"):
        term.markdown += (", " if paragraph.element.tag == "dt" else "\n: ") + paragraph.markdown
        term.pieces += paragraph.pieces
    else:
        found.append(paragraph)


def _flow(element: HtmlElement, container: HtmlElement) -> Iterator[_Run | list[Block]]:
    """Runs of text, and lists of finished blocks. Each list, even an empty one, ends a paragraph."""
    if element.text:
        yield _Run(element.text.replace("\n", " "), container)
    for child in element:
        if child.tag == "br":
            yield _Run("\n", container)
        elif (finished := _structure(child)) is not None:
            yield finished
        elif child.tag in CONTAINERS:
            yield []
            yield from _flow(child, child)
            yield []
        elif isinstance(child.tag, str) and child.tag not in ("head", "title"):
            yield from _flow(child, container)
        if child.tail:
            yield _Run(child.tail.replace("\n", " "), container)


def _structure(element: HtmlElement) -> list[Block] | None:
    if element.tag in HEADINGS:
        text = _one_line(element)
        marks = "#" * (HEADINGS.index(element.tag) + 1)
        return [Block("heading", f"{marks} {text}", [text], element)] if text else []
    if element.tag in ("ul", "ol") and not element.xpath("text()[normalize-space()]"):
        return _list(element)
    if element.tag == "pre" or (element.tag == "p" and len(element) == 1 and element.xpath(IS_ALL_CODE)):
        return _code(element)
    if element.tag == "table" and not _is_layout(element):
        return _table(element)
    return None


def _one_line(element: HtmlElement) -> str:
    if not len(element):
        return " ".join((element.text or "").split())
    parts = ((", " if block.kind == "list" else " ").join(block.pieces) for block in blocks(element))
    return " ".join(" ".join(parts).split())


def _code(element: HtmlElement) -> list[Block]:
    for line in element.iter("br", "div"):  # highlighters make lines of these
        if not (line.text_content().endswith("\n") or (line.tail or "").startswith("\n")):
            line.tail = "\n" + (line.tail or "")
    code = element.text_content().strip("\n").rstrip()
    if element.tag != "pre":  # so its indents are only the markup's
        code = "\n".join(line.strip() for line in code.strip().split("\n"))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return [Block("code", f"{fence}\n{code}\n{fence}", code.split("\n"), element)] if code else []


def _list(element: HtmlElement) -> list[Block]:
    """One block, or several where an item holds a heading, code or a table."""
    found: list[Block] = []

    def add(markdown: str, pieces: list[str], separator: str = "\n") -> None:
        if found and found[-1].element is element:
            found[-1].markdown += separator + markdown
            found[-1].pieces += pieces
        else:
            found.append(Block("list", markdown, list(pieces), element))

    number = _number(element, "start", 1)
    for item in element.iterchildren("*"):
        number = _number(item, "value", number)
        marker = f"{number}. " if element.tag == "ol" else "- "
        number += item.tag == "li"
        for at, block in enumerate(_structure(item) or blocks(item)):
            text = " ".join(block.pieces)
            continues = bool(found) and found[-1].element is element
            if block.kind == "paragraph" and at == 0:
                add(marker + text, [text])
            elif block.kind == "paragraph" and continues:
                add(text, [text], "\n  " if found[-1].markdown.rpartition("\n")[2].startswith(" ") else " ")
            elif block.kind == "list" and continues:
                add("  " + block.markdown.replace("\n", "\n  "), block.pieces)
            else:
                found.append(block)
    return found


def _is_layout(table: HtmlElement) -> bool:
    """Whether the table only arranges the page, so that its rows mean nothing."""
    if table.get("role") == "presentation" or not table.xpath("boolean(.//tr/*[2])"):
        return True
    cells = table.xpath("./caption | (./tr | ./*/tr)/*[self::td or self::th]")
    if sum(map(_size, cells)) < _size(table):  # faulty markup has left text outside the cells
        return True
    if table.xpath("boolean(./tr/th | ./*/tr/th)"):
        return False
    long_cell = f".//td[string-length(normalize-space()) > {MAX_CELL_CHARACTERS}]"
    return bool(table.xpath(f"boolean(.//table | .//pre | .//h1 | .//h2 | {long_cell})"))


def _table(table: HtmlElement) -> list[Block]:
    header: list[str] = []
    rows: list[list[str]] = []
    found = [block for caption in table.iterchildren("caption") for block in blocks(caption)]
    for row, cells in _rows(table):
        heads = not rows and (
            row.find("td") is None
            or row.xpath("boolean(parent::thead)")
            or (not cells[0] and all(cell.tag == "th" for cell in row[1:]))
        )
        if heads and len(cells) == 1:
            found.append(Block("paragraph", cells[0], cells, row))
        elif heads:  # a header of several rows reads downwards in each column
            header = [
                a if a == b else f"{a} {b}".strip() for a, b in zip_longest(header, cells, fillvalue="")
            ]
        else:
            rows.append(cells)
    if pieces := [cell for row in (header, *rows) for cell in row if cell]:
        found.append(Block("table", table_markdown(header, rows), pieces, table))
    return found


def _rows(table: HtmlElement) -> Iterator[tuple[HtmlElement, list[str]]]:
    """A cell that spans rows or columns is repeated in each, so that every row can be read alone."""
    spanning: dict[int, list[str]] = {}  # by column: its text in the rows to come
    for row in table.xpath("./tr | ./*/tr"):
        cells = {column: texts.pop() for column, texts in spanning.items() if texts}
        own = list(row.iterchildren("td", "th"))
        column = 0
        for cell in own:
            text = _one_line(cell)
            repeated = text if len(text) <= MAX_REPEATED_CHARACTERS else ""
            width = min(_number(cell, "colspan", 1), MAX_SPAN - column) if len(own) > 1 or cells else 1
            for at in range(max(1, width)):
                while column in cells:
                    column += 1
                cells[column] = repeated if at else text
                if column < MAX_SPAN:
                    spanning[column] = [repeated] * (min(_number(cell, "rowspan", 1), MAX_SPAN) - 1)
        if any(cells.values()):
            yield row, [cells.get(column, "") for column in range(max(cells) + 1)]


def _size(element: HtmlElement) -> int:
    return sum(map(len, element.text_content().split()))


def _number(element: HtmlElement, attribute: str, default: int) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default
