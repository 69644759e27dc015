"""An answer as Markdown: the text of the `done` event and of an export."""

import re
from urllib.parse import quote

from fourgot.messages.answers import DOUBTS as DOUBTS
from fourgot.messages.answers import Answer, Citation, Claim, Source

NOT_FOUND = "The sources do not answer this question."

FORMULA = re.compile(
    r"""(?<!\\)(?:
        (?P<display> \$\$
            # Escaped brackets look the same, so these must open with a space or hold a command or a power.
            | (?P<square> \\\[ (?= \s | [^\]]{0,200}? (?: (?<!\\)\\[a-zA-Z] | [\w)}]\^ )))
        )
        | (?P<round> \\\( )
        | (?<![\w$]) \$ (?![\s$])
    )
    (?P<tex> (?(display) [^$] | [^$\n] ){1,2000}? )
    (?(square) \\\] | (?(display) \$\$ | (?(round) \\\)
        # A dollar after a space or before a digit begins a price: "$5 and $8", "$5-$8".
        | (?<![\s\\(\[/,-]) \$ (?![\w$])
    )))""",
    re.VERBOSE,
)

# What is markup anywhere in a line, and what is markup only at its start.
INLINE_MARKUP = re.compile(r"[\\`*\[\]<>|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
BLOCK_MARKUP = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[#+=-]))")
# The last line of code or of a table, which would swallow a mark that followed on the same line.
BLOCK_END = re.compile(r"[\s>]*(?:`{3,}|~{3,}|\|.*\|)\s*")


def escape(text: str) -> str:
    """Markdown, on one line, that shows `text` as it is."""
    return BLOCK_MARKUP.sub(r"\1\\", INLINE_MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


def link_target(url: str) -> str:
    """The URL, with no character that would end a Markdown link."""
    return quote(url, safe="%/:?#@!$&+,;=~*", errors="replace")


def cited_sources(answer: Answer) -> list[Source]:
    cited = {citation.source for claim in answer.claims for citation in claim.citations}
    return [source for source in answer.sources if source.number in cited]


def to_markdown(answer: Answer) -> str:
    """The note, the text with its citation marks and warnings, what contradicts it, and the source list."""
    pieces, position = [], 0
    for claim in answer.claims:
        pieces += [answer.text[position : claim.end].removesuffix(" "), _marks(claim, answer.text)]
        position = claim.end
        if answer.text.startswith(("(", ":", "["), position):  # it would turn the mark into a link
            pieces.append(" ")
    opening = answer.note if answer.found else f"{NOT_FOUND} {answer.note}"
    sections = [escape(opening), "".join([*pieces, answer.text[position:]]).strip("\n")]
    sections += [
        f"Against “{escape(answer.text[claim.start : claim.end])}”, "
        f"**source {_number(citation)} says otherwise:**\n\n> {escape(citation.passage)}"
        for claim in answer.claims
        if claim.verdict == "contradicted"
        for citation in claim.citations
    ]
    if answer.model:
        sections.append(f"*Written by {escape(answer.model)}.*")
    if answer.sources:
        sections += ["## Sources", "\n".join(map(_entry, answer.sources))]
    return "\n\n".join(filter(None, sections))


def _marks(claim: Claim, text: str) -> str:
    numbers = "".join(map(_number, claim.citations))
    emphasis = "**" if claim.verdict == "contradicted" else "*"
    warning = claim.warning and f"{emphasis}({claim.warning}){emphasis}"
    marks = "".join(f" {mark}" for mark in (numbers, warning) if mark)
    ends_block = BLOCK_END.fullmatch(text[claim.start : claim.end].rpartition("\n")[2])
    return f"\n\n{marks.lstrip()}" if ends_block and marks else marks


def _number(citation: Citation) -> str:
    return f"[{citation.source}, p. {citation.page}]" if citation.page else f"[{citation.source}]"


def _entry(source: Source) -> str:
    # A numbered list would be renumbered where the numbers have a gap.
    title = escape(source.title or source.url)
    if not source.url.lower().startswith(("http://", "https://")):
        return f"- [{source.number}] {title}"
    return f"- [{source.number}] [{title}]({link_target(source.url)})"
