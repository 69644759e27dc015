"""A researched answer, after its citations have been checked."""

from typing import Literal

from msgspec import Struct

Doubt = Literal["no-match", "figure", "quotation"]


class Source(Struct):
    number: int
    url: str  # empty for what an MCP tool returned
    title: str


class Citation(Struct):
    source: int
    passage: str  # the matching passage; empty if there is none
    link: str  # the source's URL, with a text fragment that scrolls to the passage


class Claim(Struct):
    """A sentence of the answer: `Answer.text[start:end]`."""

    start: int
    end: int
    citations: list[Citation] = []
    doubt: Doubt | None = None


class Answer(Struct):
    text: str  # Markdown, with no citation marks in it
    claims: list[Claim] = []
    sources: list[Source] = []
    note: str = ""  # why research stepped down, if it did
