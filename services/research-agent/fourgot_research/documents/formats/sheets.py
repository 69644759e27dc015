"""Excel and OpenDocument sheets. A cell gives its value, not the way that it is formatted."""

import io
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import product

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from fourgot.documents import Block, Document, Heading, Inline, Place, Row
from fourgot.documents.inline import squeeze
from fourgot.messages.notices import notice
from fourgot_research.documents.formats.grid import grid_blocks
from fourgot_research.documents.pages import Unreadable

MAX_CELLS = 3_000_000  # of a sheet, with the empty ones between those that are filled


def read_sheets(body: bytes) -> Document:
    blocks: list[Block] = []
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(body))
        for each in workbook.sheets_metadata:
            if each.visible == SheetVisibleEnum.Visible:
                place = Place(sheet=each.name)
                found = list(grid_blocks(_rows(workbook.get_sheet_by_name(each.name)), place, typed=True))
                blocks += [Heading(Inline(each.name), 1, place=place), *found] if found else []
    except PasswordError:
        raise Unreadable(notice("file-is-encrypted")) from None
    except CalamineError as error:
        if "Cell limit" in str(error):  # its own, for a stray value in a far corner
            raise Unreadable(notice("sheet-has-too-many-cells", limit=MAX_CELLS)) from None
        raise Unreadable(notice("file-is-damaged")) from None
    return Document(blocks=tuple(blocks))


def _rows(sheet: CalamineSheet) -> list[Row]:
    if sheet.start is None:
        return []
    if sheet.height * sheet.width > MAX_CELLS:
        raise Unreadable(notice("sheet-has-too-many-cells", limit=MAX_CELLS))
    top, left = sheet.start
    grid = sheet.to_python()
    # Words in a merged cell are repeated, so that each row can be read alone. A figure would count twice.
    for (y0, x0), (y1, x1) in sheet.merged_cell_ranges or ():
        ys, xs = range(sheet.height)[y0 - top : y1 - top + 1], range(sheet.width)[x0 - left : x1 - left + 1]
        if y0 < top or x0 < left or not (ys and xs):
            continue
        value = grid[ys[0]][xs[0]]
        is_title = len(xs) > 1 and sum(cell != "" for cell in grid[ys[0]]) == 1
        if not isinstance(value, int | float) and not is_title:
            for y, x in product(ys, xs):
                grid[y][x] = value
    return [Row(tuple(map(_written, cells)), number) for number, cells in enumerate(grid, top + 1)]


def _written(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float():
            return f"{Decimal(f'{value:.15g}'):f}"  # the digits that a spreadsheet shows
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return squeeze(str(value))
