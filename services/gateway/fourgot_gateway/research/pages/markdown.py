"""An answer's Markdown as HTML that runs nothing and loads nothing, with its citations and formulas."""

import re
import secrets

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from fourgot.messages.answers import Answer
from fourgot.research.formulas import sub_formulas
from fourgot_gateway.pages import templates
from fourgot_gateway.research.pages.formulas import to_mathml

TAGS = "a blockquote br code em h3 hr li ol p pre s strong table tbody td th thead tr ul"
BLOCK_PREFIX = re.compile(r"(?:\s*(?:[>|]|(?:[-+*]|\d+[.)]|#+)\s))*\s*")

_converter = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
# A link keeps only its address, which is percent-encoded, so a placeholder can only ever stand in text.
_cleaner = nh3.Cleaner(
    tags=set(TAGS.split()),
    attributes={"*": set(), "a": {"href"}, "ol": {"start"}},
    url_schemes={"http", "https"},
    url_relative="deny",
)
templates.tests["web_link"] = lambda url: url.lower().startswith(("http://", "https://"))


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


def to_html(answer: Answer) -> Markup:
    placeholders = Placeholders()
    markdown = _with_marks(answer, placeholders)
    if answer.model:  # a quote is shown as its page has it
        markdown = _with_formulas(markdown, placeholders)
    tokens = _converter.parse(markdown)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h3"  # below the box's own heading, whatever level the model chose
    html = _cleaner.clean(_converter.renderer.render(tokens, _converter.options, {}))
    # What scrolls sideways must be within reach of the keyboard.
    return Markup(placeholders.fill(re.sub("<(pre|table)>", r'<\1 tabindex="0">', html)))


def _with_marks(answer: Answer, placeholders: Placeholders) -> str:
    marks = templates.get_template("research/marks.html")
    sources = {source.number: source for source in answer.sources}
    text, pieces, position = answer.text, [], 0
    for claim in sorted(answer.claims, key=lambda claim: claim.start):
        if claim.warning:
            prefix = BLOCK_PREFIX.match(text, claim.start, claim.end)
            start = prefix.end() if prefix else claim.start
            pieces += [text[position:start], placeholders.add(f'<mark class="{claim.verdict}">')]
            position = start
        after = marks.render(claim=claim, sources=sources, id=f"passage-{secrets.token_hex(4)}")
        pieces += [text[position : claim.end], placeholders.add(after)]
        position = claim.end
    return "".join([*pieces, text[position:]])


def _with_formulas(markdown: str, placeholders: Placeholders) -> str:
    def convert(formula: re.Match[str]) -> str:
        tex = placeholders.pattern.sub("", formula["tex"])
        html = to_mathml(tex, display=bool(formula["display"])) or f"<code>{escape(tex)}</code>"
        marks_within = (found[0] for found in placeholders.pattern.finditer(formula["tex"]))
        return placeholders.add(html) + "".join(marks_within)

    return sub_formulas(convert, markdown)
