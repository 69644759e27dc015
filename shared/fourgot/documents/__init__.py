"""The document: what every format is read into, and what everything else works from.

Text is plain, with no marks or escapes. It is stored as JSON, so add fields with defaults and rename none.
"""

from collections.abc import Sequence
from typing import Literal, Self

from msgspec import Struct

Role = Literal[
    "body",
    "reply",  # a comment or a forum post below the main text
    "contents",  # a table of contents or an index, which leads to an answer and is not one
]
Cause = Literal["length", "paywall", "unreadable-part"]  # why a document was cut


class Link(Struct, frozen=True, array_like=True):
    start: int  # in the text
    end: int
    url: str


class Struck(Struct, frozen=True, array_like=True):
    offset: int  # where in the text it stood
    text: str


class Inline(Struct, frozen=True, omit_defaults=True):
    """Struck-out words are kept beside the text and not in it, so that nothing quotes them as fact."""

    text: str  # a newline in it is a line break that the author meant
    links: tuple[Link, ...] = ()
    struck: tuple[Struck, ...] = ()


class Place(Struct, frozen=True, omit_defaults=True):
    """Where a reader finds a block in the original. Numbers count from 1."""

    page: int | None = None
    slide: int | None = None
    sheet: str | None = None
    chapter: str | None = None
    attachment: str | None = None  # its name, in a mail


class _Block(Struct, frozen=True, omit_defaults=True, kw_only=True, tag=str.lower):
    place: Place | None = None
    role: Role = "body"
    anchors: tuple[str, ...] = ()  # the URL fragments that lead here


class Heading(_Block, frozen=True):
    content: Inline
    level: int  # 1 is the outermost


class Paragraph(_Block, frozen=True):
    content: Inline


class Definition(_Block, frozen=True):
    """A term, and the first paragraph about it."""

    term: Inline
    content: Inline


class Item(Struct, frozen=True, omit_defaults=True):
    content: Inline
    number: str = ""  # as it is shown, such as "3."; empty for a bullet
    depth: int = 0


class List(_Block, frozen=True):
    items: tuple[Item, ...]


class Code(_Block, frozen=True):
    text: str
    language: str = ""


class Row(Struct, frozen=True, array_like=True):
    cells: tuple[str, ...]
    number: int | None = None  # in its sheet
    inlines: tuple[Inline, ...] = ()  # the cells again, if any has a link or struck text

    @classmethod
    def of(cls, cells: Sequence[Inline]) -> Self:
        is_marked = any(cell.links or cell.struck for cell in cells)
        return cls(tuple(cell.text for cell in cells), inlines=tuple(cells) if is_marked else ())


class Table(_Block, frozen=True):
    head: tuple[str, ...]  # empty where the columns have no names
    rows: tuple[Row, ...]
    typed: bool = False  # a sheet's numbers and dates, written as 1234.5 and 2024-03-01 whatever it shows


Block = Heading | Paragraph | Definition | List | Code | Table


class Document(Struct, frozen=True, omit_defaults=True):
    title: str = ""
    blocks: tuple[Block, ...] = ()
    language: str | None = None  # ISO 639-1
    published: str | None = None  # YYYY-MM-DD
    cut: bool = False  # part of it was left out
    cut_by: Cause = "length"
