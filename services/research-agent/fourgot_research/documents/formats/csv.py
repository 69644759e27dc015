"""Values divided by commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from fourgot.documents import Document, Row
from fourgot.documents.inline import squeeze
from fourgot.messages.notices import notice
from fourgot_research.documents.formats.grid import grid_blocks
from fourgot_research.documents.pages import Unreadable

DELIMITERS = "\t;|,"  # a comma is last, because numbers and sentences hold one too
DECLARED = re.compile(r'"?sep=(.)"?[;,\t]*\n', re.IGNORECASE)  # Excel reads this line, and gives it no number
FENCE = re.compile(r"\A```\w*\n|\n```\s*\Z")  # as copied from a chat
ONE_COLUMN = re.compile(r"[^,;\t|\n]+(?:\n++-?\d[\d. ]*+(?:,\d++)?(?: ?[€%])?)++\s*")  # with decimal commas
SAMPLED_ROWS = 200


def read_csv(text: str) -> Document:
    text = FENCE.sub("", text)
    if declared := DECLARED.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    elif ONE_COLUMN.fullmatch(text):
        delimiter = ";"
    else:
        delimiter = max(DELIMITERS, key=lambda each: _regular_rows(text[:100_000], each))
    rows: list[Row] = []
    try:
        for cells in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True):
            rows.append(Row(tuple(map(squeeze, cells)), len(rows) + 1))
            swallowed = any(cell.count("\n") and cell.count(delimiter) >= len(cells) for cell in cells)
            if swallowed and text.count('"') % 2:
                raise csv.Error
    except csv.Error:
        raise Unreadable(notice("csv-quote-is-never-closed", row=len(rows))) from None
    return Document(blocks=tuple(grid_blocks(rows)))


def _regular_rows(sample: str, delimiter: str) -> int:
    """How many rows it divides into the same number of cells. `csv.Sniffer` is misled by a title."""
    rows = islice(csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True), SAMPLED_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
