"""An answer as Markdown: the text of the `done` event and of an export."""

import re
from collections.abc import Callable
from urllib.parse import quote

from fourgot.messages.answers import Answer, Citation, Claim, Source

Translate = Callable[..., str]  # as the gateway's `_`, which gives a message in the visitor's language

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


def to_markdown(answer: Answer, _: Translate = lambda message, **values: message % values) -> str:
    """How sure it is, its note, its text with citation marks, what contradicts it, and what it cites."""
    pieces, position = [], 0
    for claim in answer.claims:
        pieces += [answer.text[position : claim.end].removesuffix(" "), _marks(claim, answer.text, _)]
        position = claim.end
        if answer.text.startswith(("(", ":", "["), position):  # it would turn the mark into a link
            pieces.append(" ")
    text = "".join([*pieces, answer.text[position:]]).strip("\n")
    sections = [f"{_outcome(answer, _)} {escape(answer.note)}".strip(), _contents(answer, _), text]
    sections += [
        _(
            "Against “%(sentence)s”, **source %(number)s says otherwise:**",
            sentence=escape(answer.text[claim.start : claim.end]),
            number=_number(citation, _),
        )
        + f"\n\n> {escape(citation.passage)}"
        for claim in answer.claims
        if claim.verdict == "contradicted"
        for citation in claim.citations
    ]
    if answer.model:
        sections.append(f"*{_('Written by %(model)s.', model=escape(answer.model))}*")
    if cited := cited_sources(answer):
        sections += [f"## {_('Sources')}", "\n".join(map(_entry, cited))]
    return "\n\n".join(filter(None, sections))


def _outcome(answer: Answer, _: Translate) -> str:
    if not answer.found:
        return _("The sources do not answer this question. Try other words, or other sources.")
    if answer.sure:
        return ""
    if answer.model:
        return _("**This may help**, though it may not answer the question.")
    return _("**These passages may help**, though none is clearly the answer.")


def _contents(answer: Answer, _: Translate) -> str:
    """Of a long report, which is a text that starts with a heading."""
    headings = HEADING.findall(answer.text) if answer.text.startswith("## ") else []
    is_long = len(headings) >= CONTENTS_HEADINGS and len(answer.text) >= CONTENTS_CHARACTERS
    return (
        "\n".join([f"**{_('Contents')}**", "", *(f"- {heading}" for heading in headings)]) if is_long else ""
    )


def _marks(claim: Claim, text: str, _: Translate) -> str:
    numbers = "".join(_number(citation, _) for citation in claim.citations)
    doubts = {
        "no-match": _("no matching passage"),
        "figure": _("figure not in the source"),
        "quotation": _("quotation not in the source"),
    }
    warning = f"*({doubts[claim.doubt]})*" if claim.doubt else ""
    if claim.verdict == "contradicted":
        warning = f"**({_('contradicted by the source')})**"
    marks = "".join(f" {mark}" for mark in (numbers, warning) if mark)
    ends_block = BLOCK_END.fullmatch(text[claim.start : claim.end].rpartition("\n")[2])
    return f"\n\n{marks.lstrip()}" if ends_block and marks else marks


def _number(citation: Citation, _: Translate) -> str:
    rows = citation.rows or ""
    place = [
        citation.attachment and escape(citation.attachment),
        citation.chapter and f"“{escape(citation.chapter)}”",
        citation.page and _("p. %(page)s", page=citation.page),
        citation.slide and _("slide %(slide)s", slide=citation.slide),
        citation.sheet and _("sheet “%(sheet)s”", sheet=escape(citation.sheet)),
        _("row %(row)s", row=rows) if rows.isdecimal() else rows and _("rows %(rows)s", rows=rows),
    ]
    return f"[{', '.join([str(citation.source), *(part for part in place if part)])}]"


def _entry(source: Source) -> str:
    # A numbered list would be renumbered where the numbers have a gap.
    title = escape(source.title or source.url)
    if not source.url.lower().startswith(("http://", "https://")):
        return f"- [{source.number}] {title}"
    return f"- [{source.number}] [{title}]({link_target(source.url)})"
