"""PowerPoint files (.pptx): each slide's title, text, tables and charts, then its notes and comments."""

from collections.abc import Iterator

from lxml.etree import _Element as Element
from msgspec.structs import replace

from fourgot.documents import Block, Document, Heading, Inline, Item, Paragraph, Place
from fourgot.documents.inline import one_line, plain
from fourgot_research.documents.formats.archive import Archive, number_in
from fourgot_research.documents.formats.notation import omml
from fourgot_research.documents.formats.office import EMPTY, cell_of, numeral, table_of, with_lists
from fourgot_research.documents.formats.styled import Position, Styled, inline_of

MARGINS = ("sldNum", "dt", "ftr", "hdr", "sldImg")  # placeholders that repeat on every slide
NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def read_powerpoint(archive: Archive, part: str) -> Document:
    slides = archive.relationships(part)
    blocks: list[Block] = []
    for number, slide in enumerate(archive.xml(part).iterfind("sldIdLst/sldId"), 1):
        flow = _slide(archive, slides.get(slide.get("rid", ""), ""))
        blocks += [replace(block, place=Place(slide=number)) for block in with_lists(flow)]
    return Document(archive.xml("docProps/core.xml").findtext("title") or "", tuple(blocks))


def _slide(archive: Archive, part: str) -> Iterator[Block | Item]:
    links = archive.relationships(part)
    for tree in archive.xml(part).iter("spTree"):
        yield from _shapes(tree, archive, links)
    for name in links.values():
        if "/notesSlides/" in name:
            for body in archive.xml(name).xpath("//sp[.//ph/@type='body']/txBody"):
                yield from _text(body, {})
        elif "/comments/" in name:
            yield from _comments(archive, name)


def _comments(archive: Archive, part: str) -> Iterator[Block]:
    lists = archive.xml("ppt/commentAuthors.xml"), archive.xml("ppt/authors.xml")  # the old kind and the new
    authors = {author.get("id"): author.get("name") for each in lists for author in each}
    for comment in archive.xml(part).iter("cm", "reply"):
        text = comment.findtext("text") or " ".join(comment.xpath("txBody//t/text()"))
        yield Paragraph(plain(f"{authors.get(comment.get('authorId'), '?')}: {text}"), role="reply")


def _shapes(group: Element, archive: Archive, links: dict[str, str]) -> Iterator[Block | Item]:
    """The title first. The rest are in the order that a screen reader has, which is the author's."""
    for shape in sorted(group, key=lambda shape: _placeholder(shape) not in ("title", "ctrTitle")):
        kind, body = _placeholder(shape), shape.find("txBody")
        if shape.tag in ("grpSp", "AlternateContent", "Choice"):
            yield from _shapes(shape, archive, links)
        elif kind in MARGINS or shape.tag == "Fallback":
            continue
        elif body is not None and kind in ("title", "ctrTitle"):
            yield Heading(cell_of(_text(body, links)), 1)
        elif body is not None:
            yield from with_lists(_text(body, links, has_bullets=kind in ("body", "obj")))
        elif (table := shape.find(".//tbl")) is not None:
            yield from table_of(_grid(table, links))
        elif (chart := shape.find(".//chart")) is not None:
            yield from _chart(archive.xml(links.get(chart.get("rid", ""), "")))
        elif (diagram := shape.find(".//relIds")) is not None:
            for text in archive.xml(links.get(diagram.get("rdm", ""), "")).iterfind("ptLst/pt/t"):
                yield Item(cell_of(_text(text, {})))


def _placeholder(shape: Element) -> str | None:
    found = shape.find("*/nvPr/ph")
    return None if found is None else found.get("type", "obj")


def _text(body: Element, links: dict[str, str], *, has_bullets: bool = False) -> Iterator[Block | Item]:
    counts: dict[int, int] = {}  # by depth
    for paragraph in body.iterchildren("p"):
        if (content := inline_of(_piece(child, links) for child in paragraph)) == EMPTY:
            continue
        depth = min(8, number_in(paragraph.find("pPr"), "lvl", 0))
        numbered = paragraph.find("pPr/buAutoNum")
        counts = {at: count for at, count in counts.items() if at < depth + (numbered is not None)}
        if numbered is not None:
            counts[depth] = counts.get(depth, number_in(numbered, "startAt", 1) - 1) + 1
            style = NUMERALS.get(numbered.get("type", "")[:7], "1")
            yield Item(one_line([content]), f"{numeral(counts[depth], style)}.", depth)
        elif paragraph.find("pPr/buChar") is not None or (
            has_bullets and paragraph.find("pPr/buNone") is None
        ):
            yield Item(one_line([content]), depth=depth)
        else:
            yield Paragraph(content)


def _piece(run: Element, links: dict[str, str]) -> Styled:
    if run.tag == "br":
        return Styled("\n")
    if (formula := run.find(".//oMath")) is not None:
        return Styled(omml(formula))
    shift = "".join(run.xpath("rPr/@baseline")).strip("0")
    position: Position = "normal" if not shift else "lowered" if shift.startswith("-") else "raised"
    url = links.get("".join(run.xpath("rPr/hlinkClick/@rid")), "")
    return Styled(run.findtext("t") or "", url, run.xpath("boolean(rPr[@strike != 'noStrike'])"), position)


def _grid(table: Element, links: dict[str, str]) -> list[list[Inline]]:
    """A merged cell is repeated, so that every row can be read alone."""
    grid: list[list[Inline]] = [[]]
    for row in table.iterchildren("tr"):
        cells: list[Inline] = []
        for cell in row.iterchildren("tc"):
            if cell.get("hMerge") in ("1", "true") and cells:
                cells.append(cells[-1])
            elif cell.get("vMerge") in ("1", "true") and len(cells) < len(grid[-1]):
                cells.append(grid[-1][len(cells)])
            else:
                cells.append(cell_of(each for body in cell.iter("txBody") for each in _text(body, links)))
        grid.append(cells)
    return grid


def _chart(chart: Element) -> Iterator[Block]:
    """Its title, and its values as a table with a column for each series."""

    def points(series: Element, path: str) -> dict[str | None, Inline]:
        return {point.get("idx"): plain(point.findtext("v") or "") for point in series.xpath(f"({path})//pt")}

    yield Paragraph(plain("".join(chart.xpath("chart/title//t/text()"))))
    if all_series := list(chart.iter("ser")):
        names = [plain("".join(series.xpath("tx//v/text()"))) for series in all_series]
        values = [points(series, "val | yVal") for series in all_series]
        labels = points(all_series[0], "cat | xVal")
        rows = [
            [labels.get(at, EMPTY), *(each.get(at, EMPTY) for each in values)] for at in labels | values[0]
        ]
        yield from table_of([[EMPTY, *names], *rows])
