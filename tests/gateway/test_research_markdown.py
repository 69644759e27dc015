import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from fourgot.messages.answers import Answer, Citation, Claim, Source
from fourgot_gateway.research.pages.markdown import TAGS, to_html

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


def test_a_contradicted_sentence_shows_the_passage_without_being_asked():
    page = shown("It is long.", doubt="no-match", verdict="contradicted")
    assert page.css_first("mark.contradicted").text() == "It is long."
    assert page.css_first(".contradiction q").text() == CITATION.passage


def test_an_unchecked_sentence_is_not_marked():
    page = shown("Es ist lang.", citations=[Citation(1, "", SOURCE.url)], verdict="unchecked")
    assert not page.css("mark, .doubt")
    assert page.css_first(".passage").text().startswith("Not checked")


def test_a_quote_keeps_its_list_code_and_table():
    page = shown("> 1. Run it:\n>\n> ```\n> a  *b*\n> ```\n>\n> | x |\n> |---|\n> | y |\n>\n> — a.example")
    assert [page.css_first(f"blockquote {tag}").text() for tag in ("li", "pre", "td")] == [
        "Run it:",
        "a  *b*\n",
        "y",
    ]
    assert len(page.css(".cite")) == 1


def written(text, *claims):
    return LexborHTMLParser(str(to_html(Answer(text, list(claims), [SOURCE], model="a model"))))


@pytest.mark.parametrize(
    ("text", "element"),
    [
        (r"It is \(\sqrt[3]{V}\).", "math mroot"),
        ("So $a_1 * b_2 * c$ holds.", "math msub"),
        ("\\[\nV\n=\n\\frac{4}{3}\n\\]", "math[display=block] mfrac"),
        (r"$$\begin{aligned} a &= b \\ c &= d \end{aligned}$$", "mtr + mtr > mtd + mtd"),
        (r"\(\frac{\)", "p > code"),
        (r"\(\ce{H2O}\)", "p > code"),
        (r"\(\def\a{\a\a}\a\)", "p > code"),
    ],
)
def test_a_formula_is_mathml_or_else_shown_as_written(text, element):
    assert written(text).css(element) and not written(text).css("em, h3")


@pytest.mark.parametrize("text", ["It costs $5 and $8.", "`$a$`", "```\n\\(a\\) and $b$\n```", r"See \[1\]."])
def test_prices_code_and_brackets_are_no_formulas(text):
    assert not written(text).css("math")


def test_a_formula_links_nowhere_and_survives_a_claim_that_ends_in_it():
    text = r"\(\href{javascript:a}{x} + \text{<img src=x>} + y\)"
    page = written(text, Claim(0, text.index("+ y"), [CITATION], "no-match"))
    assert not page.css("math [href], img")
    assert page.css_first("mark > math").text() == "x+<img\xa0src=x>+y"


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
