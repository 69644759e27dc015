"""Answers with no language model: by words alone, and with the real ranker."""

import asyncio
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fourgot.config import Config
from fourgot.messages.answers import Source
from fourgot.research.markdown import to_markdown
from fourgot_research.inference import LocalModels
from fourgot_research.inference.cache import configured_model
from fourgot_research.inference.prepare import prepare
from fourgot_research.quotes.selection import quote_answer
from fourgot_research.retrieval.documents import Document
from fourgot_research.retrieval.old.bm25 import ALWAYS_READ
from fourgot_research.retrieval.questions import Question
from fourgot_research.retrieval.ranking import rank_passages

FACT = "The Varda bridge is 412 metres long."
FILLER = "\n\n".join(f"Gardeners planted row {number} with tulips last autumn." for number in range(30))
MARKDOWN = MarkdownIt("commonmark").enable("table")
PIECES = [
    "Bridge",
    "long",
    "12",
    ". ",
    ":",
    " ",
    "\n",
    "\n\n",
    "\n- ",
    "\n1. ",
    "\n  ",
    "\n: ",
    "\n# ",
    "\n```",
]
PIECES += ["\n|", "|", "---", "<b>", "[1]", "\n<!-- replies -->\n", "桥。", "x" * 500]


def pages(*texts, title=""):
    return [Document(Source(n, f"https://example.org/{n}", title), text) for n, text in enumerate(texts, 1)]


def answer_to(question, *texts, earlier="", title=""):
    ranking = rank_passages(Question(question, earlier), pages(*texts, title=title), None, seconds=30)
    return quote_answer(asyncio.run(ranking))


def quotes(answer):
    return [claim.citations[0].passage for claim in answer.claims]


def html(answer):
    return MARKDOWN.render(to_markdown(answer)).replace("\n", "")


def test_a_fact_is_one_sentence_and_its_copy_is_left_out():
    page = f"{FILLER}\n\nThe river is cold. {FACT} Gulls nest there."
    assert quotes(answer_to("How long is the Varda bridge?", page, page)) == [FACT]


def test_a_sentence_that_refers_back_comes_with_the_one_before():
    text = "Ana Reyes drew the plans. She won the Steel Prize in 1990. Gulls nest there."
    assert quotes(answer_to("who won the steel prize", text))[0].startswith(
        "Ana Reyes drew the plans. She won"
    )


def test_a_heading_lends_its_words_and_is_no_answer_itself():
    text = f"## Varda bridge tolls\n\nCars pay 4 euros.\n\n## Ferry\n\nCars pay 9 euros.\n\n{FILLER}"
    assert quotes(answer_to("Varda bridge tolls", text))[0] == "Cars pay 4 euros."
    text = "What is a cantilever?\n\nCantilever\n\nA cantilever is a beam that is held at one end only."
    assert quotes(answer_to("what is a cantilever", text))[0].startswith("A cantilever is a beam")


def test_a_question_for_a_figure_prefers_a_sentence_that_has_one():
    answer = answer_to(
        "When was the bridge opened?", "The bridge opened amid cheers.", "The bridge opened in 1987."
    )
    assert "1987" in quotes(answer)[0]


def test_a_list_is_quoted_whole_and_renders_as_one():
    text = (
        f"{FILLER}\n\nFor the plum cake you need:\n\n- 6 plums\n- flour\n  - or spelt\n- 2 eggs\n\n{FILLER}"
    )
    shown = html(answer_to("what do I need for plum cake", text))
    assert "<ul><li>6 plums</li><li>flour<ul><li>or spelt</li></ul></li><li>2 eggs [1]</li></ul>" in shown


def test_steps_are_all_quoted_with_their_code():
    steps = "1. Stop the server.\n2. Copy the keys:\n\n```\ncp  *.key <dir>\n```\n\n3. Start it again."
    shown = html(
        answer_to("how do I rotate the keys", f"## Rotating keys\n\n{steps}\n\n## Other\n\n{FILLER}")
    )
    assert "<li>Stop the server.</li>" in shown and '<ol start="3"><li>Start it again.' in shown
    assert "<pre><code>cp  *.key &lt;dir&gt;</code></pre>" in shown and "tulips" not in shown


def test_steps_in_paragraphs_run_from_the_first_to_the_last():
    steps = ["Peel the plums.", "Boil the fruit with sugar until the jam sets.", "Pour it into jars."]
    text = "\n\n".join([FILLER, *steps, "My aunt always loved autumn.", FILLER])
    assert quotes(answer_to("how do I boil jam", text))[0] == " ".join(steps)


def test_steps_that_are_written_as_headings_are_all_quoted():
    steps = {"Drain it": "Open the tap.", "Scrub it": "Use vinegar.", "Refill it": "Let the air out."}
    text = "".join(f"## Step {n}: {a}\n\n{b} {FILLER}\n\n" for n, (a, b) in enumerate(steps.items(), 1))
    shown = html(answer_to("how do I descale a boiler", text, title="Descaling a boiler"))
    for number, (heading, first) in enumerate(steps.items(), 1):
        assert f"<li><strong>Step {number}: {heading}</strong> {first}" in shown


@pytest.mark.parametrize(
    ("title", "opening", "is_list"),
    [
        ("The 3 best walks", "", True),
        ("Walks", "These are the best:", True),
        ("Best walks", "Read on.", True),
        ("A manual of walks", "Read on.", False),
    ],
)
def test_headings_are_a_list_if_the_page_counts_or_announces_them(title, opening, is_list):
    text = f"# {title}\n\n{opening}\n\n## 1. Oste\n\nFlat.\n\n## 2. Lune\n\nSteep.\n\n## 3. Varda\n\nWet."
    assert ("<li><strong>Varda</strong> Wet." in html(answer_to("best walks", text, title=title))) == is_list


def test_a_list_that_the_question_names_is_quoted_whole_whatever_the_questions_shape():
    steps = [f"{n}. Turn screw {n} slowly, until the frame no longer rattles at all." for n in range(1, 9)]
    text = "\n".join([FILLER, "\n## Adjust the saddle\n", *steps])
    answer = answer_to("adjust my saddle", text)
    assert answer.text.startswith("> **Adjust the saddle**") and all(each in answer.text for each in steps)


def test_a_heading_is_shown_when_it_has_the_subject_or_the_figure():
    text = f"{FILLER}\n\n## Oste kettle for $25\n\nThis is the lowest price of the year for the Oste kettle."
    assert answer_to("Oste kettle price", text).text.startswith("> **Oste kettle for $25**")
    assert "**" not in answer_to("tulips", f"## Notes\n\nRead on.\n\n{FILLER}").text


def test_code_comes_with_the_item_that_introduces_it():
    text = "- To list:\n\n```\npier ls\n```\n\n- Old piers stay.\n- To purge them, run:\n\n```\npier gc\n```"
    assert quotes(answer_to("purge", text))[0].endswith("To purge them, run: pier gc")
    assert quotes(answer_to("gc", text)) == ["To purge them, run: pier gc"]


def test_a_paragraph_that_refers_back_comes_with_the_end_of_the_one_before():
    text = "Work began in May. Ana Reyes drew the plans.\n\nShe won the Steel Prize."
    assert quotes(answer_to("steel prize", text)) == ["Ana Reyes drew the plans. She won the Steel Prize."]


def test_initials_find_the_name_that_they_stand_for():
    text = f"{FILLER}\n\nThe Oste Water Authority owns the dam."
    assert quotes(answer_to("what is the OWA", text)) == ["The Oste Water Authority owns the dam."]


def test_a_row_comes_with_its_header():
    table = "| Bridge | Length |\n| --- | --- |\n| Oste | 90 m |\n| Varda | 412 m |\n| Lune | 35 m |"
    shown = html(answer_to("how long is the Varda", f"{FILLER}\n\n## Crossings\n\n{table}", title="Rivers"))
    assert "<th>Length</th></tr></thead><tbody><tr><td>Varda</td><td>412 m</td></tr></tbody>" in shown
    assert "— Rivers [1]" in shown


def test_a_comparison_quotes_each_side():
    varda = "\n\n".join(f"The Varda bridge is longer than canal {name}." for name in "ABCDEFGH")
    answer = answer_to("Which is longer, Varda or Oste?", varda, f"{FILLER}\n\nThe Oste measures 90 metres.")
    assert "Varda" in quotes(answer)[0] and "Oste" in quotes(answer)[1]


@pytest.mark.parametrize(
    ("question", "sides"),
    [
        ("tea vs coffee caffeine content", ["tea", "coffee"]),
        ("what is the difference between a frog and a toad", ["frog", "a toad"]),
        ("Which is older, New York or Rome?", ["New York", "Rome?"]),
        ("Compare tea and coffee", ["tea", "coffee"]),
        ("salt and pepper squid recipe", []),
        ("can I bring food or drinks", []),
    ],
)
def test_the_sides_of_a_comparison(question, sides):
    assert [each.side for each in Question(question).sides] == sides


@pytest.mark.parametrize(
    ("question", "clauses"),
    [
        ("How big is Titan, and who found it?", ["How big is Titan", "who found Titan?"]),
        ("what is a pier? can I build one?", ["what is a pier", "can I build pier?"]),
        ("when and where was Titan found", []),
        ("which river crosses Varda and is longest", []),
        ("who sells salt and pepper", []),
        ("who found Titan and how", []),
    ],
)
def test_the_clauses_of_a_question(question, clauses):
    assert [each.standalone for each in Question(question).clauses] == clauses


def test_each_clause_is_answered_in_turn():
    designer = "Ana Reyes designed it."
    page = f"{designer}\n\n{FILLER}\n\n{FACT}"
    answer = answer_to("How long is the Varda bridge, and who designed it?", page, title="Varda bridge")
    assert (quotes(answer), answer.note) == ([FACT, designer], "")


def test_a_follow_up_keeps_its_subject_unless_it_has_its_own():
    texts = "Dunes cover much of Mars.", "Dunes cover a sixth of Titan.", "Olympus Mons is a volcano on Mars."
    earlier = "What is Titan like?"
    assert "Titan" in quotes(answer_to("how much of it is dunes", *texts, earlier=earlier))[0]
    assert "Titan" not in Question("How tall is the volcano Olympus Mons?", earlier).standalone


@pytest.mark.parametrize(
    ("earlier", "question", "standalone"),
    [
        ("What is Titan?\nhow much of it is dunes", "how big is it", "how big is Titan"),
        ("How big is Titan?", "who found it", "who found Titan"),
        ("How big is Titan?", "And Europa?", "big: And Europa?"),
        ("what is a pier", "how do I build one", "how do I build pier"),
    ],
)
def test_what_a_follow_up_takes_from_its_thread(earlier, question, standalone):
    assert Question(question, earlier).standalone == standalone


def test_a_reply_ranks_below_the_main_text_when_equal():
    reply, main = f"{FILLER}\n\n<!-- replies -->\n\n{FACT}", f"{FILLER}\n\n{FACT}"
    assert answer_to("Varda bridge length", reply, main).claims[0].citations[0].source == 2


def test_a_pdf_is_cited_by_its_page():
    text = f"<!-- page 1 -->\n\n{FILLER}\n\n<!-- page 2 -->\n\n{FACT}"
    (citation,) = answer_to("Varda bridge", text).claims[0].citations
    assert (citation.passage, citation.page, citation.link) == (FACT, 2, "https://example.org/1#page=2")


def test_a_summary_is_the_key_passages_in_the_order_of_the_page():
    paragraphs = [
        "The Varda bridge carries the coast road across the wide Oste estuary near Lune harbour.",
        "Click here.",
        "Steel cables hold the bridge deck forty metres above the Oste estuary shipping channel.",
    ]
    answer = answer_to("summarise https://example.org/1", "\n\n".join(paragraphs))
    assert answer.found and quotes(answer) == paragraphs[::2]


@pytest.mark.parametrize(
    ("question", "text", "expected"),
    [
        ("大桥全长", "河水很冷。大桥全长412米。鸟很多。", "大桥全长412米。"),
        ("длина моста", "Река холодная. Мост имеет длину 412 метров.", "Мост имеет длину 412 метров."),
        ("CAFES a Orleans", "Il pleut. Le café d’Orléans ferme tôt.", "Le café d’Orléans ferme tôt."),
    ],
)
def test_other_languages(question, text, expected):
    assert quotes(answer_to(question, text)) == [expected]


def test_a_quote_stays_text_and_loses_the_pages_footnotes():
    answer = answer_to("bridge", "The *bridge* has <b>[a](//b)</b>.[2]")
    assert answer.text == r"> The \*bridge\* has \<b\>\[a\](//b)\</b\>."


def test_a_title_alone_answers_nothing_and_the_closest_passage_is_offered_as_that():
    answer = answer_to("How long is the Varda bridge?", "Herons nest here.", title="The Varda bridge")
    assert not answer.found and quotes(answer) == ["Herons nest here."] and "closest" in answer.note
    assert answer_to("penguins", "", "...").claims == []


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from(["", "how to ", "list "]))
def test_any_page_gives_only_its_own_words_and_no_markup(text, opening):
    answer = answer_to(f"{opening}long bridge", text)
    for quote in quotes(answer):
        assert all(word in text for word in quote.split() if word != "…")
    assert "<b>" not in html(answer)


async def test_with_no_time_left_only_the_start_of_each_page_is_read():
    huge = pages(*["\n\n".join(f"Bridge {number} is {name}." for number in range(25_000)) for name in "AB"])
    ranking = await rank_passages(Question("bridge 9000"), huge, None, seconds=0)
    assert {each.document for each in ranking.passages} == set(huge)
    assert max(each.match.position for each in ranking.passages) <= ALWAYS_READ


async def test_the_ranker_finds_what_words_miss_and_admits_what_is_not_there():
    text = f"""Tourists often ask who designed the Varda bridge, and the guides of the bridge seldom know.

    The span was the work of the architect Ana Reyes, who drew the Varda bridge in 1981.

    {FACT}"""
    documents = pages(text, FILLER, title="The Varda bridge")
    prepare(configured_model("ranker", Config(), Path()))
    async with LocalModels(Config, Path()) as models:

        async def ask(question):
            return quote_answer(await rank_passages(Question(question), documents, models, seconds=120))

        assert "Ana Reyes" in quotes(await ask("Which architect is behind the Varda bridge?"))[0]
        assert (await ask("How long is the Varda bridge?")).found
        assert not (await ask("How much is the toll on the Varda bridge?")).found
        half = await ask("How long is the Varda bridge, and what does the toll cost?")
        assert half.found and quotes(half)[0] == FACT
        assert half.note == "No passage clearly answers “what does the toll cost”."
