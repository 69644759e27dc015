"""An answer as Markdown: the text of the `done` event and of an export."""

import re
from urllib.parse import quote

from fourgot.messages.answers import Answer, Citation, Claim, Source

NOT_FOUND = "The sources do not answer this question."
WHAT_TO_TRY = "Try other words, or other sources."
MAY_HELP = "**These passages may help**, though none is clearly the answer."
MAY_NOT_ANSWER = "**This may help**, though it may not answer the question."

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
HEADING = re.compile(r"^## (.+)", re.MULTILINE)
CONTENTS_HEADINGS = 4
CONTENTS_CHARACTERS = 2000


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
    """How sure it is, its note, its text with citation marks, what contradicts it, and what it cites."""
    pieces, position = [], 0
    for claim in answer.claims:
        pieces += [answer.text[position : claim.end].removesuffix(" "), _marks(claim, answer.text)]
        position = claim.end
        if answer.text.startswith(("(", ":", "["), position):  # it would turn the mark into a link
            pieces.append(" ")
    text = "".join([*pieces, answer.text[position:]]).strip("\n")
    sections = [f"{_outcome(answer)} {escape(answer.note)}".strip(), _contents(answer), text]
    sections += [
        f"Against “{escape(answer.text[claim.start : claim.end])}”, "
        f"**source {_number(citation)} says otherwise:**\n\n> {escape(citation.passage)}"
        for claim in answer.claims
        if claim.verdict == "contradicted"
        for citation in claim.citations
    ]
    if answer.model:
        sections.append(f"*Written by {escape(answer.model)}.*")
    if cited := cited_sources(answer):
        sections += ["## Sources", "\n".join(map(_entry, cited))]
    return "\n\n".join(filter(None, sections))


def _outcome(answer: Answer) -> str:
    if not answer.found:
        return f"{NOT_FOUND} {WHAT_TO_TRY}"
    return "" if answer.sure else MAY_NOT_ANSWER if answer.model else MAY_HELP


def _contents(answer: Answer) -> str:
    """Of a long report, which is a text that starts with a heading."""
    headings = HEADING.findall(answer.text) if answer.text.startswith("## ") else []
    is_long = len(headings) >= CONTENTS_HEADINGS and len(answer.text) >= CONTENTS_CHARACTERS
    return "\n".join(["**Contents**\n", *(f"- {heading}" for heading in headings)]) if is_long else ""


def _marks(claim: Claim, text: str) -> str:
    numbers = "".join(map(_number, claim.citations))
    emphasis = "**" if claim.verdict == "contradicted" else "*"
    warning = claim.warning and f"{emphasis}({claim.warning}){emphasis}"
    marks = "".join(f" {mark}" for mark in (numbers, warning) if mark)
    ends_block = BLOCK_END.fullmatch(text[claim.start : claim.end].rpartition("\n")[2])
    return f"\n\n{marks.lstrip()}" if ends_block and marks else marks


def _number(citation: Citation) -> str:
    rows = citation.rows and f"{'row' if citation.rows.isdecimal() else 'rows'} {citation.rows}"
    place = [
        citation.chapter and f"“{escape(citation.chapter)}”",
        citation.page and f"p. {citation.page}",
        citation.slide and f"slide {citation.slide}",
        citation.sheet and f"sheet “{escape(citation.sheet)}”",
        rows,
    ]
    return f"[{', '.join([str(citation.source), *(part for part in place if part)])}]"


def _entry(source: Source) -> str:
    # A numbered list would be renumbered where the numbers have a gap.
    title = escape(source.title or source.url)
    if not source.url.lower().startswith(("http://", "https://")):
        return f"- [{source.number}] {title}"
    return f"- [{source.number}] [{title}]({link_target(source.url)})"
