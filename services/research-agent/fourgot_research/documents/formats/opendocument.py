"""OpenDocument text (.odt) and slides (.odp)."""

from collections.abc import Iterator

from lxml.etree import _Element as Element
from msgspec.structs import replace

from fourgot.documents import Block, Document, Heading, Inline, Item, Paragraph, Place
from fourgot.documents.inline import one_line
from fourgot_research.documents.formats.archive import Archive, number_in, resolve
from fourgot_research.documents.formats.notation import mathml
from fourgot_research.documents.formats.office import EMPTY, cell_of, numeral, table_of, with_lists
from fourgot_research.documents.formats.styled import Position, Styled, inline_of

MAX_SPAN = 64
CHARACTERS = {"s": " ", "tab": " ", "line-break": "\n"}
NOT_SHOWN = ("tracked-changes", "annotation", "title", "desc", "binary-data", "forms", "number", "ruby-text")
INDEXES = ("table-of-content", "alphabetical-index", "illustration-index", "table-index")
MARGINS = ("page-number", "date-time", "footer", "header")  # frames that repeat on every slide


def read_opendocument(archive: Archive) -> Document:
    content = archive.xml("content.xml")
    reader = OpenDocumentReader(archive, content)
    blocks: list[Block] = []
    for text in content.iterfind("body/text"):
        blocks += with_lists(reader.flow(text))
    for number, slide in enumerate(content.iterfind("body/*/page"), 1):
        slide[:] = sorted(slide, key=lambda frame: frame.get("class") != "title")
        blocks += [replace(block, place=Place(slide=number)) for block in with_lists(reader.flow(slide))]
    return Document(archive.xml("meta.xml").findtext("meta/title") or "", (*blocks, *reader.notes))


class OpenDocumentReader:
    def __init__(self, archive: Archive, content: Element) -> None:
        self._archive = archive
        roots = archive.xml("styles.xml"), content
        self._styles = {each.get("name"): each for root in roots for each in root.iter("style")}
        self._list_styles = {each.get("name"): each for root in roots for each in root.iter("list-style")}
        self._list_styles[""] = next(roots[0].iter("outline-style"), content)  # numbers the headings
        self._counts: dict[str, list[int]] = {}  # by list style: the last number at each depth
        self.notes: list[Block] = []

    def flow(self, parent: Element) -> Iterator[Block | Item]:
        for child in parent:
            if child.tag in ("p", "h"):
                yield self._paragraph(child)
                for box in child.iter("text-box"):
                    if next(box.iterancestors("p", "h")) is child:
                        yield from self.flow(box)
            elif child.tag == "list":
                name = child.get("style-name", "unnamed")
                if child.get("continue-numbering") != "true" and child.get("continue-list") is None:
                    self._counts.pop(name, None)
                yield from self._list(child, name, 0)
            elif child.tag == "table":
                yield from table_of(self._grid(child))
            elif child.tag in INDEXES:
                yield from (replace(block, role="contents") for block in with_lists(self.flow(child)))
            elif child.get("class") == "title":
                yield Heading(cell_of(self.flow(child)), 1)
            elif child.tag not in NOT_SHOWN and child.get("class") not in MARGINS:
                yield from self.flow(child)

    def _paragraph(self, paragraph: Element) -> Block:
        content = inline_of(self._pieces(paragraph, Styled("")))
        if paragraph.tag == "h":
            level = min(10, number_in(paragraph, "outline-level", 1)) or 1
            label = self._label("", level - 1, None) if paragraph.get("is-list-header") != "true" else ""
            return Heading(one_line([Inline(label), content]), level)
        is_title = any(style.get("name") == "Title" for style in self._styles_of(paragraph))
        return Heading(one_line([content]), 1) if is_title else Paragraph(content)

    def _pieces(self, element: Element, look: Styled) -> Iterator[Styled]:
        for style in reversed(self._styles_of(element)):
            for properties in style.iterchildren("text-properties"):
                if properties.get("display") == "none":
                    return
                if line := properties.get("text-line-through-style"):
                    look = look._replace(struck=line != "none")
                if shift := properties.get("text-position"):
                    moved: Position = "lowered" if shift.startswith(("sub", "-")) else "raised"
                    look = look._replace(position="normal" if shift.startswith("0%") else moved)
        look = look._replace(url=element.get("href", "") if element.tag == "a" else look.url)
        yield look._replace(text=CHARACTERS.get(str(element.tag)) or (element.text or "").replace("\n", " "))
        for child in element:
            if child.tag == "note":
                mark = f"[{child.findtext('note-citation') or ''}]"
                body = cell_of(each for text in child.iterfind("note-body") for each in self.flow(text))
                self.notes.append(Paragraph(one_line([Inline(mark), body])))
                yield Styled(mark)
            elif child.tag == "object":
                root = self._archive.xml(resolve("", f"{child.get('href')}/content.xml"))
                yield Styled("".join(mathml(each) for each in (root, *child) if each.tag == "math"))
            elif child.tag not in (*NOT_SHOWN, "text-box"):
                yield from self._pieces(child, look)
            yield look._replace(text=(child.tail or "").replace("\n", " "))

    def _list(self, element: Element, name: str, depth: int) -> Iterator[Block | Item]:
        for item in element:
            for at, child in enumerate(item):
                if child.tag == "list":
                    yield from self._list(child, child.get("style-name", name), min(9, depth + 1))
                elif child.tag == "p":
                    label = self._label(name, depth, item) if at == 0 and item.tag == "list-item" else ""
                    yield Item(cell_of([self._paragraph(child)]), label, depth + (at > 0))
                elif child.tag == "h":
                    yield self._paragraph(child)

    def _label(self, name: str, depth: int, item: Element | None) -> str:
        """Counts an item, and gives its number as it is shown. Empty for a bullet."""
        levels = {number_in(each, "level", 0) - 1: each for each in self._list_styles.get(name, ())}
        counts = [*self._counts.get(name, ()), *[0] * 10][: depth + 1]
        following = counts[depth] + 1 if counts[depth] else number_in(levels.get(depth), "start-value", 1)
        self._counts[name] = counts = [*counts[:depth], number_in(item, "start-value", following)]
        if depth not in levels or not (level := levels[depth]).get("num-format"):
            return ""
        shown = range(max(0, depth + 1 - number_in(level, "display-levels", 1)), depth + 1)
        numbers = (numeral(counts[at] or 1, levels.get(at, level).get("num-format", "1")) for at in shown)
        return f"{level.get('num-prefix', '')}{'.'.join(numbers)}{level.get('num-suffix', '')}".strip()

    def _grid(self, table: Element) -> Iterator[list[Inline]]:
        """A merged cell is repeated, so that every row can be read alone."""
        covered: dict[tuple[int, int], Inline] = {}
        for down, row in enumerate(table.xpath("table-row | *[not(self::table-row)]/table-row")):
            cells: list[Inline] = []
            for cell in row:
                height, width, repeats = (
                    min(MAX_SPAN, number_in(cell, f"number-{each}", 1))
                    for each in ("rows-spanned", "columns-spanned", "columns-repeated")
                )
                content = cell_of(self.flow(cell))
                covered |= {
                    (down + y, len(cells) + x): content for y in range(height) for x in range(width) if x or y
                }
                for _ in range(repeats):
                    cells.append(
                        covered.pop((down, len(cells)), content if cell.tag == "table-cell" else EMPTY)
                    )
            yield cells

    def _styles_of(self, element: Element) -> list[Element]:
        """Its own style first, then those that it inherits from."""
        found: list[Element] = []
        name = element.get("style-name")
        while name and (style := self._styles.get(name)) is not None and style not in found:
            found.append(style)
            name = style.get("parent-style-name")
        return found
