"""Values divided by commas, semicolons, tabs or bars."""

import csv
import io
from contextlib import suppress

from fourgot.documents import Document, Inline, Paragraph, Row, Table
from fourgot_research.documents.pages import Unreadable


def read_csv(text: str) -> Document:
    delimiter = ","
    with suppress(csv.Error):
        delimiter = csv.Sniffer().sniff(text[:8192], ",;\t|").delimiter
    try:
        cells = [
            tuple(" ".join(cell.split()) for cell in row)
            for row in csv.reader(io.StringIO(text), delimiter=delimiter)
        ]
    except csv.Error:
        raise Unreadable("the CSV file has a quote that is never closed") from None
    width = max((at + 1 for row in cells for at, cell in enumerate(row) if cell), default=0)
    rows = [Row(row[:width], number) for number, row in enumerate(cells, 1) if any(row)]
    first = next((at for at, row in enumerate(rows) if sum(map(bool, row.cells)) > 1), 0)
    titles = [Paragraph(Inline("".join(row.cells))) for row in rows[:first]]
    return Document(blocks=(*titles, Table(rows[first].cells, tuple(rows[first + 1 :]))) if rows else ())
