"""A model's Markdown as HTML that runs nothing and loads nothing, with its citations in place."""

import re
import secrets

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup

from fourgot.answers import DOUBTS
from fourgot.messages.answers import Answer
from fourgot_gateway.pages import templates

TAGS = "a blockquote br code em h3 hr li ol p pre s strong table tbody td th thead tr ul"

# A claim's bounds pass through the conversion as text that no model can guess. The braces are punctuation,
# which leaves emphasis beside them intact.
SECRET = secrets.token_hex(8)
BOUND = re.compile(rf"\{{{SECRET}(/?)(\d+)\}}")
BLOCK_PREFIX = re.compile(r"(?:\s*(?:[>|]|(?:[-+*]|\d+[.)]|#+)\s))*\s*")

_converter = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
# A link keeps only its address, which is percent-encoded, so a bound can only ever stand in text.
_cleaner = nh3.Cleaner(
    tags=set(TAGS.split()),
    attributes={"*": set(), "a": {"href"}, "ol": {"start"}},
    url_schemes={"http", "https"},
    url_relative="deny",
)


def to_html(answer: Answer, run: str) -> Markup:
    sources = {source.number: source for source in answer.sources}
    marks = templates.get_template("research/marks.html")

    def mark(bound: re.Match[str]) -> str:
        claim = answer.claims[int(bound[2])]
        if not bound[1]:
            return "<mark>" if claim.doubt else ""
        doubt = DOUBTS[claim.doubt] if claim.doubt else ""
        return marks.render(claim=claim, doubt=doubt, sources=sources, id=f"passage-{run[:8]}-{bound[2]}")

    return Markup(BOUND.sub(mark, _cleaner.clean(_convert(_with_bounds(answer)))))


def _with_bounds(answer: Answer) -> str:
    text, pieces, position = answer.text, [], 0
    for number, claim in enumerate(answer.claims):
        prefix = BLOCK_PREFIX.match(text, claim.start, claim.end)
        start = prefix.end() if prefix else claim.start
        pieces += [text[position:start], f"{{{SECRET}{number}}}"]
        pieces += [text[start : claim.end], f"{{{SECRET}/{number}}}"]
        position = claim.end
    return "".join([*pieces, text[position:]])


def _convert(markdown: str) -> str:
    tokens = _converter.parse(markdown)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h3"  # below the box's own heading, whatever level the model chose
    return str(_converter.renderer.render(tokens, _converter.options, {}))
