"""An answer as Markdown: the text of the `done` event and of an export."""

import re
from urllib.parse import quote

from fourgot.messages.answers import Answer, Claim, Doubt, Source

DOUBTS: dict[Doubt, str] = {
    "no-match": "no matching passage",
    "figure": "figure not in the source",
    "quotation": "quotation not in the source",
}

# What is markup anywhere in a line, and what is markup only at its start.
INLINE_MARKUP = re.compile(r"[\\`*\[\]<>|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
BLOCK_MARKUP = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[#+=-]))")


def escape(text: str) -> str:
    """Markdown, on one line, that shows `text` as it is."""
    return BLOCK_MARKUP.sub(r"\1\\", INLINE_MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


def link_target(url: str) -> str:
    """The URL, with no character that would end a Markdown link."""
    return quote(url, safe="%/:?#@!$&+,;=~*", errors="replace")


def to_markdown(answer: Answer) -> str:
    """The note, the text with its citation marks and doubts, and last the source list."""
    pieces, position = [], 0
    for claim in answer.claims:
        pieces += [answer.text[position : claim.end].removesuffix(" "), _marks(claim)]
        position = claim.end
        if answer.text.startswith(("(", ":", "["), position):  # it would turn the mark into a link
            pieces.append(" ")
    sections = [escape(answer.note), "".join([*pieces, answer.text[position:]]).strip("\n")]
    if answer.sources:
        sections += ["## Sources", "\n".join(map(_entry, answer.sources))]
    return "\n\n".join(filter(None, sections))


def _marks(claim: Claim) -> str:
    numbers = "".join(f"[{citation.source}]" for citation in claim.citations)
    doubt = f"*({DOUBTS[claim.doubt]})*" if claim.doubt else ""
    return "".join(f" {mark}" for mark in (numbers, doubt) if mark)


def _entry(source: Source) -> str:
    # A numbered list would be renumbered where the numbers have a gap.
    title = escape(source.title or source.url)
    if not source.url.lower().startswith(("http://", "https://")):
        return f"- [{source.number}] {title}"
    return f"- [{source.number}] [{title}]({link_target(source.url)})"
