import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from fourgot.messages.answers import Answer, Citation, Claim, Source
from fourgot_gateway.research.markdown import TAGS, to_html

SOURCE = Source(1, "https://a.example/", 'A "<b>title</b>"')
CITATION = Citation(1, "<img src=x> said so", "https://a.example/#:~:text=said")


def shown(text, sentence=None, **claim):
    start = text.index(sentence or text)
    claims = [Claim(start, start + len(sentence or text), **({"citations": [CITATION]} | claim))]
    return LexborHTMLParser(str(to_html(Answer(text, claims, [SOURCE]))))


@pytest.mark.parametrize(
    ("text", "sentence", "place"),
    [
        ("**It is long.**", None, "p > mark > strong"),
        ("- It is long.\n- Other", "- It is long.", "ul > li > mark"),
        ("3. It is long.", None, "ol[start='3'] > li > mark"),
        ("# It is long.", None, "h3 > mark"),
        ("> It is long.", None, "blockquote mark"),
        ("| a |\n|---|\n| It is long. |", "It is long.", "td > mark"),
    ],
)
def test_marks_leave_the_markdown_around_them_intact(text, sentence, place):
    page = shown(text, sentence, doubt="figure")
    assert page.css_first(place).text() == "It is long."
    assert page.css_first("mark + .cite > a").attributes["href"] == CITATION.link
    assert page.css_first(".doubt").text() == "figure not in the source"


def test_a_passage_and_its_title_stay_text():
    passage = shown("It is long.").css_first(".passage")
    assert passage.text() == f"Matching passage in {SOURCE.title} {CITATION.passage}"


def test_a_citation_without_a_web_link_or_a_passage_says_so():
    page = shown("It is long.", citations=[Citation(1, "", "javascript:alert(1)")])
    assert "href" not in page.css_first(".cite > a").attributes
    assert page.css_first(".passage").text().startswith("No matching passage")


PIECES = [
    *"[]()<>*_`\"'!|#\n \\",
    *["<script>", "<img src=x onerror=a>", "](javascript:a)", "](//a.example)", "](/logout)", "```", "---"],
    *['](https://a.example "t', "![i](https://a.example/i.png)", "<https://a.example>", "&#106;", "word"],
]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.data())
def test_whatever_a_model_writes_and_wherever_a_claim_falls_nothing_loads_or_runs(text, data):
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))
    html = str(to_html(Answer(text, [Claim(start, end, [CITATION], "no-match")], [SOURCE])))
    for node in LexborHTMLParser(html).css("body *"):
        assert node.tag in [*TAGS.split(), "mark", "span", "small", "bdi", "q"]
        assert not [name for name in node.attributes if name.startswith(("on", "src", "style"))]
        assert re.match("https?:", node.attributes.get("href", "https:"))
        assert not re.search(r"\{[0-9a-f]{17,}\}", node.text() or "")
