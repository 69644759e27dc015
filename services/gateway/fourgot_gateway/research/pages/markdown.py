"""An answer's Markdown as HTML that runs nothing and loads nothing, with its citations and formulas."""

import re
import secrets
import zlib
from collections.abc import Callable
from typing import NamedTuple

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from fourgot.messages.answers import Answer, Claim, Source
from fourgot.research.formulas import sub_formulas
from fourgot.research.markdown import cited_sources
from fourgot_gateway.research.pages.formulas import to_mathml

TAGS = "a blockquote br code em h3 hr li ol p pre s strong table tbody td th thead tr ul"
BLOCK_PREFIX = re.compile(r"(?:\s*(?:[>|]|(?:[-+*]|\d+[.)]|#+)\s))*\s*")

Marks = Callable[[Claim, dict[int, Source], bool, str], str]  # the macro in sources.html

_converter = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
# A link keeps only its address, which is percent-encoded, so a placeholder can only ever stand in text.
_cleaner = nh3.Cleaner(
    tags=set(TAGS.split()),
    attributes={"*": set(), "a": {"href"}, "ol": {"start"}, "h3": {"id"}},
    url_schemes={"http", "https"},
    url_relative="deny",
)


class Placeholders:
    """Our own HTML passes through the conversion as text that no model can guess."""

    def __init__(self) -> None:
        self._secret = secrets.token_hex(8)
        self._html: list[str] = []
        self.pattern = re.compile(rf"\{{{self._secret}(\d+)\}}")

    def add(self, html: str) -> str:
        self._html.append(html)
        return f"{{{self._secret}{len(self._html) - 1}}}"  # braces leave emphasis beside them intact

    def fill(self, cleaned: str) -> str:
        return self.pattern.sub(lambda found: self._html[int(found[1])], cleaned)


class Shown(NamedTuple):
    html: Markup
    headings: list[tuple[str, str]]  # the id and the words of each
    cited: list[Source]
    uncited: list[Source]


def show_answer(answer: Answer, marks: Marks) -> Shown:
    placeholders = Placeholders()
    markdown = _with_marks(answer, placeholders, marks)
    if answer.model:  # a quote is shown as its page has it
        markdown = _with_formulas(markdown, placeholders)
    tokens, headings = _converter.parse(markdown), list[tuple[str, str]]()
    # From the text, so that a link to a section lasts and two answers on a page do not share one.
    prefix = f"section-{zlib.crc32(answer.text.encode(errors='replace')):x}"
    for opening, inline, closing in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if opening.type == "heading_open":
            opening.tag = closing.tag = "h3"  # below the box's own heading, whatever level the model chose
            opening.attrs["id"] = anchor = f"{prefix}-{len(headings) + 1}"
            words = "".join(child.content for child in inline.children or ())
            headings.append((anchor, placeholders.pattern.sub("", words)))
    html = _cleaner.clean(_converter.renderer.render(tokens, _converter.options, {}))
    # What scrolls sideways must be within reach of the keyboard.
    html = placeholders.fill(re.sub("<(pre|table)>", r'<\1 tabindex="0">', html))
    cited = cited_sources(answer)
    return Shown(Markup(html), headings, cited, [source for source in answer.sources if source not in cited])


def _with_marks(answer: Answer, placeholders: Placeholders, marks: Marks) -> str:
    sources = {source.number: source for source in answer.sources}
    text, pieces, position = answer.text, [], 0
    for claim in sorted(answer.claims, key=lambda claim: claim.start):
        prefix = BLOCK_PREFIX.match(text, claim.start, claim.end)
        start = max(position, prefix.end() if prefix else claim.start)
        words = text[start : claim.end]
        is_quote = not (answer.model or claim.warning) and text.endswith("> ", 0, claim.start)
        if claim.warning:
            words = placeholders.add(f'<mark class="{claim.verdict}">') + words
        elif is_quote:
            words = _highlighted(words, claim, placeholders) if answer.sure else words
            words += "\n>\n> "  # its source gets a line of its own, also after a list, code or a table
        after = marks(claim, sources, is_quote, f"passage-{secrets.token_hex(4)}")
        pieces += [text[position:start], words, placeholders.add(after.rstrip())]
        position = max(position, claim.end)
    return "".join([*pieces, text[position:]])


def _highlighted(quote: str, claim: Claim, placeholders: Placeholders) -> str:
    """The quote is Markdown, so any character of the answering words may have a backslash before it."""
    words = next((each.highlight.split() for each in claim.citations if each.highlight), [])
    pattern = r"\s+".join("".join(rf"\\?{re.escape(letter)}" for letter in word) for word in words)
    if not words or not (found := re.search(rf"(?<!\w){pattern}(?!\w)", quote) or re.search(pattern, quote)):
        return quote
    opening, closing = placeholders.add('<mark class="answering">'), placeholders.add("</mark>")
    return quote[: found.start()] + opening + found[0] + closing + quote[found.end() :]


def _with_formulas(markdown: str, placeholders: Placeholders) -> str:
    def convert(formula: re.Match[str]) -> str:
        tex = placeholders.pattern.sub("", formula["tex"])
        html = to_mathml(tex, display=bool(formula["display"])) or f"<code>{escape(tex)}</code>"
        marks_within = (found[0] for found in placeholders.pattern.finditer(formula["tex"]))
        return placeholders.add(html) + "".join(marks_within)

    return sub_formulas(convert, markdown)
