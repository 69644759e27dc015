"""A researched answer, after its citations have been checked."""

from typing import Literal

from msgspec import Struct

from fourgot.messages.notices import Notice

SourceKind = Literal["page", "instant-answer", "tool-result", "upload", "library"]
Verdict = Literal["supported", "contradicted", "not-found", "unchecked"]
Doubt = Literal["no-match", "figure", "quotation"]


class Source(Struct):
    number: int
    url: str  # empty for what an MCP tool returned
    title: str
    kind: SourceKind = "page"
    published: str | None = None  # YYYY-MM-DD


class Citation(Struct):
    source: int
    passage: str  # the passage that matches the claim, or contradicts it; empty if there is none
    link: str  # the source's URL, with a text fragment that scrolls to the passage
    page: int | None = None  # of a PDF, from 1
    slide: int | None = None
    chapter: str | None = None
    sheet: str | None = None
    rows: str | None = None  # of a sheet, as in "4" or "2-9, 14"
    highlight: str | None = None  # the words of `passage` that answer
    attachment: str | None = None  # of a mail; the page, slide or rows are then in it


class Claim(Struct):
    """A sentence of the answer: `Answer.text[start:end]`."""

    start: int
    end: int
    citations: list[Citation] = []
    doubt: Doubt | None = None  # set whenever the sentence is marked; "no-match" for a contradiction
    verdict: Verdict = "supported"

    @property
    def warning(self) -> bool:
        return self.doubt is not None or self.verdict == "contradicted"


class Insert(Struct):
    """4got's own words in an answer's text, such as a report's heading."""

    offset: int
    notice: Notice


class Answer(Struct):
    text: str  # Markdown, with no citation marks in it
    claims: list[Claim] = []
    sources: list[Source] = []
    note: str = ""  # why research stepped down, if it did
    model: str = ""  # the language model that wrote it, if one did
    found: bool = True  # false when the sources do not answer the question
    sure: bool = True  # false with `found` true: the text may help, and is not shown as the answer
    confidence: float | None = None  # for quotes, the chance that they answer the question
    notices: list[Notice] = []  # the gateway words them, as `note`
    inserts: list[Insert] = []  # the gateway words these into `text`
    follow_ups: list[str] = []  # questions that the sources can answer

    def append_notice(self, words: Notice) -> None:
        self.inserts.append(Insert(len(self.text), words))
