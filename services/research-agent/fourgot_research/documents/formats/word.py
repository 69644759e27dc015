"""Word files (.docx), as Word shows them with all tracked changes accepted."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lxml.etree import _Element as Element

from fourgot.documents import Block, Document, Heading, Inline, Item, Paragraph
from fourgot.documents.inline import one_line
from fourgot_research.documents.formats.archive import Archive, number_in
from fourgot_research.documents.formats.notation import omml
from fourgot_research.documents.formats.office import EMPTY, cell_of, numeral, table_of, with_lists
from fourgot_research.documents.formats.styled import Position, Styled, inline_of

MAX_SPAN = 63  # Word's own limit of columns
NUMERALS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
POSITIONS: dict[str, Position] = {"superscript": "raised", "subscript": "lowered"}
CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
NOT_SHOWN = ("del", "moveFrom", "pPr", "rPr", "sdtPr", "Fallback", "txbxContent")


def read_word(archive: Archive, part: str) -> Document:
    reader = WordReader(archive, part)
    blocks = tuple(with_lists([*reader.flow(archive.xml(part)), *reader.notes()]))
    return Document(archive.xml("docProps/core.xml").findtext("title") or "", blocks)


class Numbering:
    """Counts as Word does: lists that share a definition go on from each other, unless one restarts."""

    def __init__(self, root: Element) -> None:
        self._definitions = {each.get("abstractNumId"): each for each in root.iterchildren("abstractNum")}
        self._lists = {each.get("numId", ""): each for each in root.iterchildren("num")}
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)  # by definition, then depth
        self._begun: set[tuple[str, int]] = set()

    def next(self, name: str, depth: int) -> str | None:
        """The next item's label. Empty for a bullet, and None if there is no such list."""
        if (level := self._level(name, depth)) is None:
            return None
        counts = self._counts[_value(self._lists[name].find("abstractNumId"))]
        restart = self._lists[name].find(f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart is not None and (name, depth) not in self._begun:
            counts[depth] = number_in(restart, "val", 1)
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else number_in(level.find("start"), "val", 1)
        self._begun.add((name, depth))
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]

        def shown(found: re.Match[str]) -> str:
            other = self._level(name, at := int(found[1]) - 1)
            if other is None:
                return ""
            style = NUMERALS.get(_value(other.find("numFmt")), "1") if level.find("isLgl") is None else "1"
            return numeral(counts.get(at, number_in(other.find("start"), "val", 1)), style)

        if _value(level.find("numFmt")) in ("bullet", "none"):
            return ""
        return re.sub(r"%([1-9])", shown, _value(level.find("lvlText"))).strip()

    def _level(self, name: str, depth: int) -> Element | None:
        if name not in self._lists:
            return None
        definition = self._definitions.get(_value(self._lists[name].find("abstractNumId")))
        levels = self._lists[name].findall(f"lvlOverride/lvl[@ilvl='{depth}']")
        levels += [] if definition is None else definition.findall(f"lvl[@ilvl='{depth}']")
        return next(iter(levels), None)


class WordReader:
    def __init__(self, archive: Archive, part: str) -> None:
        self._archive = archive
        self._links = archive.relationships(part)
        self._styles = {each.get("styleId"): each for each in archive.xml("word/styles.xml").iter("style")}
        self._numbering = Numbering(archive.xml("word/numbering.xml"))
        self._notes: list[tuple[str, str]] = []  # kind and id, in the order of their marks

    def flow(self, parent: Element) -> Iterator[Block | Item]:
        for child in parent:
            if child.tag == "p":
                yield self._paragraph(child)
                for box in child.iter("txbxContent"):
                    holder = next(box.iterancestors("p"))
                    if holder is child and next(box.iterancestors("Fallback"), None) is None:
                        yield from self.flow(box)
            elif child.tag == "tbl":
                yield from self._table(child)
            elif child.tag not in NOT_SHOWN:
                yield from self.flow(child)

    def notes(self) -> Iterator[Block]:
        kinds = {kind for kind, _ in self._notes}
        found = {(k, note.get("id")): note for k in kinds for note in self._archive.xml(f"word/{k}s.xml")}
        for number, key in enumerate(list(self._notes), 1):
            if key in found:
                yield Paragraph(one_line([Inline(f"[{number}]"), cell_of(self.flow(found[key]))]))

    def _paragraph(self, paragraph: Element) -> Block | Item:
        content = inline_of(self._pieces(paragraph, ""))
        styled = self._with_styles(paragraph, "pPr/pStyle")
        name = _value(_first(styled[1:], "name")).lower()
        depth = min(8, number_in(_first(styled, "pPr/numPr/ilvl"), "val", 0))
        label = self._numbering.next(_value(_first(styled, "pPr/numPr/numId")), depth)
        level = number_in(_first(styled, "pPr/outlineLvl"), "val", 9) + 1
        if named := re.fullmatch(r"heading (\d)|title", name):
            level = int(named[1] or 1)
        if level < 10 and content != EMPTY:
            return Heading(one_line([Inline(label or ""), content]), level)
        if name.startswith(("toc ", "index ", "table of figures")):
            return Paragraph(content, role="contents")
        return Paragraph(content) if label is None else Item(one_line([content]), label, depth)

    def _pieces(self, parent: Element, url: str) -> Iterator[Styled]:
        for child in parent:
            if child.tag == "r":
                yield from self._run(child, url)
            elif child.tag == "oMath":
                yield Styled(omml(child))
            elif child.tag not in NOT_SHOWN:
                yield from self._pieces(child, self._links.get(child.get("rid", ""), url))

    def _run(self, run: Element, url: str) -> Iterator[Styled]:
        styled = self._with_styles(run, "rPr/rStyle")
        struck = False
        position: Position = "normal"
        if run.find("rPr") is not None:
            if _is_on(_first(styled, "rPr/vanish")):
                return
            struck = _is_on(_first(styled, "rPr/strike")) or _is_on(_first(styled, "rPr/dstrike"))
            position = POSITIONS.get(_value(_first(styled, "rPr/vertAlign")), "normal")
        for child in run:
            if child.tag in ("footnoteReference", "endnoteReference"):
                self._notes.append((str(child.tag).removesuffix("Reference"), child.get("id", "")))
                yield Styled(f"[{len(self._notes)}]")
            elif child.tag == "t":
                yield Styled((child.text or "").replace("\n", " "), url, struck, position)
            elif child.tag == "ruby":
                yield Styled("".join(each.text or "" for each in child.iterfind("rubyBase//t")), url, struck)
            elif (box := child.find("ffData/checkBox")) is not None:
                yield Styled("☒ " if _is_on(_first([box], "checked")) else "☐ ")
            else:
                yield Styled(CHARACTERS.get(str(child.tag), ""))

    def _table(self, table: Element) -> Iterator[Block | Item]:
        rows = [row for row in _own(table, "tr") if row.find("trPr/del") is None]
        if all(len(_own(row, "tc")) < 2 for row in rows):  # a frame around ordinary text
            yield from (each for row in rows for each in self.flow(row))
            return
        grid: list[list[Inline]] = [[]]
        for row in rows:
            cells = [EMPTY] * min(MAX_SPAN, number_in(row.find("trPr/gridBefore"), "val", 0))
            for cell in _own(row, "tc"):
                content, merge = cell_of(self.flow(cell)), cell.find("tcPr/vMerge")
                if merge is not None and _value(merge) != "restart" and len(cells) < len(grid[-1]):
                    content = grid[-1][len(cells)]
                cells += [content] * min(MAX_SPAN, number_in(cell.find("tcPr/gridSpan"), "val", 1))
            grid.append(cells)
        yield from table_of(grid)

    def _with_styles(self, element: Element, path: str) -> list[Element]:
        """The element, its style, and the styles which that is based on."""
        found = [element]
        while (style := self._styles.get(_value(found[-1].find(path)))) is not None and style not in found:
            found.append(style)
            path = "basedOn"
        return found


def _own(parent: Element, tag: str) -> list[Element]:
    """Rows or cells, also those in a content control, but not those of an inner table."""
    return [each for child in parent for each in ([child] if child.tag == tag else _own(child, tag))]


def _first(elements: list[Element], path: str) -> Element | None:
    return next((found for each in elements if (found := each.find(path)) is not None), None)


def _value(element: Element | None) -> str:
    return "" if element is None else element.get("val", "")


def _is_on(switch: Element | None) -> bool:
    return switch is not None and _value(switch) not in ("0", "false", "off")
