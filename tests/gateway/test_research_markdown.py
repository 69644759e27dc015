import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser

from fourgot.messages.answers import Answer, Citation, Claim, Source
from fourgot_gateway.research.pages.markdown import TAGS, show_answer
from fourgot_gateway.templating import template

SOURCE = Source(1, "https://a.example/", 'A "<b>title</b>"')
CITATION = Citation(1, "<img src=x> said so", "https://a.example/#:~:text=said")


def marks(*arguments):
    context = {"root": "", "request": None, "site_icon": lambda *_, read: ""}
    return template("research/sources.html").make_module(context).marks(*arguments)


def to_html(answer):
    return show_answer(answer, marks).html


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
    assert passage.text() == f"Matching passage {CITATION.passage} {SOURCE.title} a.example"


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


def quoted(markdown, source=SOURCE, sure=True, **citation):
    claim = Claim(2, 2 + len(markdown), [replace(CITATION, **citation)])
    return LexborHTMLParser(to_html(Answer(f"> {markdown}", [claim], [source], sure=sure)))


@pytest.mark.parametrize(
    ("markdown", "words"),
    [
        ("In 1412 it was 412 m long.", "412"),
        (r"Set \*max\_size\* to \[1\].", "*max_size* to [1]"),
        ("```\n> git reset --soft HEAD~1\n> ```", "--soft HEAD~1"),
        ("| a |\n> |---|\n> | 5 kg |", "5 kg"),
        ("東京タワーは333メートルです。", "333メートル"),
    ],
)
def test_the_answering_words_are_highlighted_only_in_a_sure_quote(markdown, words):
    page, unsure = quoted(markdown, highlight=words), quoted(markdown, highlight=words, sure=False)
    assert [mark.text() for mark in page.css("blockquote mark")] == [words]
    assert "1<mark" not in page.html and not unsure.css("mark")
    assert page.text() == unsure.text()


@pytest.mark.parametrize(
    ("place", "words"),
    [
        ({"page": 3}, "p. 3"),
        ({"slide": 2}, "slide 2"),
        ({"sheet": "March", "rows": "2-9, 14"}, "March, rows 2-9, 14"),
        ({"rows": "4"}, "row 4"),
        ({"chapter": "<i>Loomings"}, "<i>Loomings"),
    ],
)
def test_a_quote_and_a_citation_name_their_place(place, words):
    below = quoted("It is long.", replace(SOURCE, published="2024-06-16"), **place).css_first(".attribution")
    assert below.text().startswith(SOURCE.title)
    assert below.text().endswith(f"a.example · 16 Jun 2024 · {words}")
    cited = shown("It is long.", citations=[replace(CITATION, **place)])
    assert cited.css_first(".cite > a").text() == f"1, {words}"


def test_headings_lead_to_their_sections():
    html, headings, *_ = show_answer(Answer("# One *thing*\n\na\n\n### `Two`", model="a model"), marks)
    assert [LexborHTMLParser(html).css_first(f"#{id}").text() for id, _ in headings] == ["One thing", "Two"]
    assert [words for _, words in headings] == ["One thing", "Two"]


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
