"""An HTML tree as blocks, each with the element that it came from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, zip_longest

from lxml.html import HtmlElement
from msgspec.structs import replace

from fourgot.documents import Block, Code, Definition, Heading, Inline, Item, List, Paragraph, Row, Table
from fourgot.documents.inline import CONTROLS, Run, compose, one_line, plain
from fourgot.documents.writing import inline_markdown
from fourgot_research.documents.formats.archive import number_in
from fourgot_research.documents.formats.html.inline import LINK, STRUCK

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
CONTAINERS = frozenset(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption "  # noqa: SIM905
    "figure footer form header hr legend li main menu nav ol p section summary table td th tr ul".split()
)
STRUCTURES = frozenset([*HEADINGS, "ul", "ol", "pre", "p", "table"])
IS_ALL_CODE = "code and not(text()[normalize-space()] | ancestor::li | ancestor::td | ancestor::th)"
CODE_LANGUAGE = re.compile(r"\blang(?:uage)?-([\w+#]+)")
MAX_SPAN = 50  # also the last column in which a cell is repeated
MAX_REPEATED_CHARACTERS = 200
MAX_CELL_CHARACTERS = 800
EMPTY = Inline("")


@dataclass(eq=False)
class Part:
    """A block of the page."""

    block: Block
    element: HtmlElement

    @cached_property
    def pieces(self) -> list[str]:
        """Its lines, items or cells as a browser shows them, with what is struck out."""
        return [line for each in _inlines(self.block) for line in inline_markdown(each).split("\n") if line]

    @cached_property
    def text(self) -> str:
        return "\n".join(self.pieces)

    @property
    def is_prose(self) -> bool:
        return isinstance(self.block, Paragraph | Definition)


# Runs of text with their containers, and lists of finished blocks. Even an empty list ends a paragraph.
Flow = list[tuple[Run, HtmlElement] | list[Part]]


def parts_of(root: HtmlElement) -> list[Part]:
    """The blocks inside `root`, in the page's order."""
    found: list[Part] = []
    runs: list[Run] = []
    container = root
    for each in [*_flow(root, root, []), []]:
        if isinstance(each, tuple):
            run, container = each
            runs.append(run)
            continue
        if runs:
            for paragraph in _paragraphs(runs):
                _add_paragraph(found, paragraph, container)
            runs = []
        found += each
    return found


def _paragraphs(runs: list[Run]) -> Iterator[Inline]:
    """Two line breaks in a row end a paragraph."""
    paragraphs: list[list[Run]] = [[]]
    for is_blank, alike in groupby(runs, key=lambda run: run.text.isspace()):
        group = list(alike)
        if is_blank and group.count(Run("\n")) > 1:
            paragraphs.append([])
        else:
            paragraphs[-1] += group
    return (content for content in map(compose, paragraphs) if content != EMPTY)


def _add_paragraph(found: list[Part], content: Inline, element: HtmlElement) -> None:
    """A term stays with its other names, and with the first paragraph of its definition."""
    last = found[-1] if found and found[-1].element.tag == "dt" else None
    if not (last and isinstance(last.block, Paragraph) and element.xpath("self::dt | self::dd | parent::dd")):
        found.append(Part(Paragraph(content), element))
    elif element.tag == "dt":
        last.block = Paragraph(one_line([last.block.content, content], ", "))
    else:
        last.block = Definition(one_line([last.block.content]), content)


def _flow(element: HtmlElement, container: HtmlElement, flow: Flow) -> Flow:
    """Adds to `flow`. Nested generators would pass each run up through every ancestor."""
    style = element.get(LINK, ""), element.get(STRUCK) is not None

    def add(text: str | None) -> None:
        is_in_paragraph = flow and isinstance(flow[-1], tuple)
        if text and (is_in_paragraph or not text.isspace()):  # most text is only the markup's indentation
            flow.append((Run(text.replace("\n", " "), *style), container))

    add(element.text)
    for child in element:
        tag = child.tag
        if tag == "br":
            flow.append((Run("\n"), container))
        elif tag in STRUCTURES and (finished := _structure(child)) is not None:
            flow.append(finished)
        elif tag in CONTAINERS:
            flow.append([])
            _flow(child, child, flow).append([])
        elif isinstance(tag, str) and tag not in ("head", "title"):
            _flow(child, container, flow)
        add(child.tail)
    return flow


def _structure(element: HtmlElement) -> list[Part] | None:
    if element.tag in HEADINGS:
        content = _line(element)
        return [] if content == EMPTY else [Part(Heading(content, HEADINGS.index(element.tag) + 1), element)]
    if element.tag in ("ul", "ol") and not element.xpath("text()[normalize-space()]"):
        return _list(element)
    if element.tag == "pre" or (element.tag == "p" and len(element) == 1 and element.xpath(IS_ALL_CODE)):
        return _code(element)
    if element.tag == "table" and not _is_layout(element):
        return _table(element)
    return None


def _inlines(block: Block) -> list[Inline]:
    match block:
        case Heading() | Paragraph():
            return [block.content]
        case Definition():
            return [block.term, block.content]
        case List():
            return [item.content for item in block.items]
        case Code():
            return [Inline(block.text)]
        case Table():
            cells = (cell for row in block.rows for cell in row.inlines or map(Inline, row.cells))
            return [*map(Inline, block.head), *cells]


def _line(element: HtmlElement) -> Inline:
    if not len(element) and LINK not in element.attrib and STRUCK not in element.attrib:
        return plain(element.text or "")
    blocks = [part.block for part in parts_of(element)]
    return one_line(one_line(_inlines(each), ", " if isinstance(each, List) else " ") for each in blocks)


def _code(element: HtmlElement) -> list[Part]:
    for line in element.iter("br", "div"):  # highlighters make lines of these
        if not (line.text_content().endswith("\n") or (line.tail or "").startswith("\n")):
            line.tail = "\n" + (line.tail or "")
    for struck in element.xpath(f"descendant-or-self::*[@{STRUCK}][text()]"):  # code is plain text
        struck.text = struck.text and f"~~{struck.text}~~"
    code = CONTROLS.sub("", element.text_content()).strip("\n").rstrip()
    if element.tag != "pre":  # so its indents are only the markup's
        code = "\n".join(line.strip() for line in code.strip().split("\n"))
    language = CODE_LANGUAGE.search(" ".join(element.xpath("@class | code/@class")))
    return [Part(Code(code, language[1] if language else ""), element)] if code else []


def _list(element: HtmlElement) -> list[Part]:
    """One block, or several where an item holds a heading, code or a table."""
    flat: list[Item | Part] = []
    number = number_in(element, "start", 1)
    for child in element.iterchildren("*"):
        number = number_in(child, "value", number)
        marker = f"{number}." if element.tag == "ol" else ""
        number += child.tag == "li"
        for at, part in enumerate(_structure(child) or parts_of(child)):
            last = flat[-1] if flat and isinstance(flat[-1], Item) else None
            if part.is_prose and at == 0:
                flat.append(Item(one_line(_inlines(part.block)), marker))
            elif part.is_prose and last and not last.depth:
                flat[-1] = replace(last, content=one_line([last.content, *_inlines(part.block)]))
            elif isinstance(part.block, List) and last:
                flat += [replace(item, depth=item.depth + 1) for item in part.block.items]
            else:
                flat.append(part)
    found: list[Part] = []
    for _, alike in groupby(flat, key=type):
        group = list(alike)
        items = tuple(each for each in group if isinstance(each, Item))
        found += [Part(List(items), element)] if items else [e for e in group if isinstance(e, Part)]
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


def _table(table: HtmlElement) -> list[Part]:
    head: list[str] = []
    rows: list[Row] = []
    found = [part for caption in table.iterchildren("caption") for part in parts_of(caption)]
    for row, cells in _rows(table):
        heads = (
            not rows
            and not any(cell.struck for cell in cells)
            and (
                row.find("td") is None
                or row.xpath("boolean(parent::thead)")
                or (not cells[0].text and all(cell.tag == "th" for cell in row[1:]))
            )
        )
        if heads and len(cells) == 1:
            found.append(Part(Paragraph(cells[0]), row))
        elif heads:  # a header of several rows reads downwards in each column
            pairs = zip_longest(head, (cell.text for cell in cells), fillvalue="")
            head = [above if above == name else f"{above} {name}".strip() for above, name in pairs]
        else:
            rows.append(Row.of(cells))
    return [*found, Part(Table(tuple(head), tuple(rows)), table)] if head or rows else found


def _rows(table: HtmlElement) -> Iterator[tuple[HtmlElement, list[Inline]]]:
    """A cell that spans rows or columns is repeated in each, so that every row can be read alone."""
    spanning: dict[int, list[Inline]] = {}  # by column: its text in the rows to come
    for row in table.xpath("./tr | ./*/tr"):
        cells = {column: texts.pop() for column, texts in spanning.items() if texts}
        own = list(row.iterchildren("td", "th"))
        column = 0
        for cell in own:
            content = _line(cell)
            repeated = content if len(content.text) <= MAX_REPEATED_CHARACTERS else EMPTY
            width = min(number_in(cell, "colspan", 1), MAX_SPAN - column) if len(own) > 1 or cells else 1
            for at in range(max(1, width)):
                while column in cells:
                    column += 1
                cells[column] = repeated if at else content
                if column < MAX_SPAN:
                    spanning[column] = [repeated] * (min(number_in(cell, "rowspan", 1), MAX_SPAN) - 1)
        if any(cell != EMPTY for cell in cells.values()):
            yield row, [cells.get(column, EMPTY) for column in range(max(cells) + 1)]


def _size(element: HtmlElement) -> int:
    return sum(map(len, element.text_content().split()))
