"""Answers with no language model: by words alone, and with the real ranker."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fourgot.config import Config
from fourgot.documents import Document, Heading, Inline, Paragraph, Place, Row, Table
from fourgot.documents.parsing import from_markdown, from_text
from fourgot.messages.answers import Source
from fourgot.messages.notices import notice
from fourgot.research.markdown import to_markdown
from fourgot_research.inference.cache import configured_model
from fourgot_research.inference.prepare import prepare
from fourgot_research.inference.service import LocalModels
from fourgot_research.quotes.answer import quote_answer
from fourgot_research.quotes.follow_ups import suggest_follow_ups
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.names import has_look_alike, lacks_name
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.rank import rank_passages

FACT = "The Varda bridge is 412 metres long."
FILLER = "\n\n".join(f"Gardeners planted row {number} with tulips last autumn." for number in range(30))
LEASE = """# Residential lease

This lease is made between Marta Quill (the Landlord) and Ben Osei (the Tenant) for the flat at 4 Mill Lane.

## Rent

The rent is 950 euros a month. It is due on the first day of each month, by bank transfer.

## Deposit

The Tenant pays a deposit of 1,900 euros, which is returned within 30 days after the lease ends.

## Pets

Cats may be kept in the flat, but dogs are not allowed.

## Notice

Either party may end this lease by giving three months' notice in writing."""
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
    documents = [from_text(each) if isinstance(each, str) else each for each in texts]
    return [
        IndexedSource(Source(n, f"https://example.org/{n}", title), d) for n, d in enumerate(documents, 1)
    ]


def ranked(question, *texts, earlier=(), title=""):
    return asyncio.run(
        rank_passages(Question(question, earlier), pages(*texts, title=title), None, seconds=30)
    )


def answer_to(question, *texts, **options):
    return quote_answer(ranked(question, *texts, **options))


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


def test_steps_in_paragraphs_end_at_the_next_heading():
    steps = ["Peel the plums.", "Boil the fruit with sugar until the jam sets.", "Pour it into jars."]
    text = "\n\n".join([FILLER, "## Method", *steps, "## My aunt", "She always loved autumn.", FILLER])
    assert quotes(answer_to("how do I boil jam", text))[0] == " ".join(steps)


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
    assert "</table></blockquote><p>[1]</p>" in shown and ">Rivers</a>" in shown


def test_a_comparison_quotes_each_side():
    varda = "\n\n".join(f"The Varda bridge is longer than canal {name}." for name in "ABCDEFGH")
    answer = answer_to("Which is longer, Varda or Oste?", varda, f"{FILLER}\n\nThe Oste measures 90 metres.")
    assert "Varda" in quotes(answer)[0] and "Oste" in quotes(answer)[1]


def test_each_clause_is_answered_in_turn():
    designer = "Ana Reyes designed it."
    page = f"{designer}\n\n{FILLER}\n\n{FACT}"
    answer = answer_to("How long is the Varda bridge, and who designed it?", page, title="Varda bridge")
    assert (quotes(answer), answer.notices) == ([FACT, designer], [])


def test_a_follow_up_keeps_its_subject_unless_it_has_its_own():
    texts = "Dunes cover much of Mars.", "Dunes cover a sixth of Titan.", "Olympus Mons is a volcano on Mars."
    earlier = ("What is Titan like?",)
    assert "Titan" in quotes(answer_to("how much of it is dunes", *texts, earlier=earlier))[0]
    assert "Titan" not in Question("How tall is the volcano Olympus Mons?", earlier).standalone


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


def test_a_title_alone_answers_nothing_and_no_passage_is_offered():
    answer = answer_to("How long is the Varda bridge?", "Herons nest here.", title="The Varda bridge")
    assert (answer.found, answer.sure, answer.text, answer.claims) == (False, False, "", [])
    assert answer_to("penguins", "", "...").claims == []


def test_words_alone_keep_short_words_and_tell_long_ones_apart():
    page = f"{FILLER}\n\nMIT is a university.\n\nLincoln was born in 1809.\n\nLincoln died in 1865."
    assert quotes(answer_to("What is MIT?", page))[0] == "MIT is a university."
    assert "1865" in quotes(answer_to("when did Lincoln die", page))[0]
    doses = "The dose of vitamin C is 90 mg.", "The dose of vitamin D is 15 µg."
    assert quotes(answer_to("vitamin D dose", *doses))[0] == doses[1]
    assert not answer_to("hypertension", "Hyperthyroidism is a disease of the thyroid.").found


def test_struck_text_is_never_quoted():
    answer = answer_to("Varda bridge toll", from_markdown("The Varda bridge toll is ~~9 euros~~ 4 euros."))
    assert quotes(answer) == ["The Varda bridge toll is 4 euros."] and "9" not in answer.text


def test_a_table_of_contents_is_never_the_answer():
    entry = Paragraph(Inline("Descaling the boiler, page 9."), role="contents")
    steps = Heading(Inline("Descaling the boiler"), 1), Paragraph(Inline("Fill it with vinegar."))
    assert quotes(answer_to("descaling the boiler", Document("", (entry, *steps)))) == [
        "Fill it with vinegar."
    ]


def test_a_slide_a_chapter_and_an_attachment_are_cited():
    place = Place(slide=7, chapter="Bridges", attachment="talk.pptx")
    document = Document("", (Paragraph(Inline(FACT), place=place),))
    (citation,) = answer_to("Varda bridge", document).claims[0].citations
    assert (citation.slide, citation.chapter, citation.attachment) == (7, "Bridges", "talk.pptx")


def test_the_end_of_a_long_sheet_is_searched_and_cited_by_its_row():
    rows = [Row((f"Bridge {number}", "90 m"), number) for number in range(2, 30_000)]
    table = Table(("Name", "Length"), (*rows, Row(("Varda", "412 m"), 30_000)), place=Place(sheet="Spans"))
    (citation,) = answer_to("length of Varda", Document("", (table,))).claims[0].citations
    assert (citation.sheet, citation.rows) == ("Spans", "30000") and "412 m" in citation.passage


@pytest.mark.parametrize(
    "page",
    [
        "## Undo the last commit\n\n{undo}\n\n## Undo commits for good\n\n{discard}",
        "## Undoing commits\n\n{undo}\n\n{discard}",
        "{undo}\n\n{discard}",
    ],
)
def test_steps_do_not_run_on_into_another_procedure(page):
    undo = "To undo the last commit and keep its changes, run:\n\n```\ngit reset --soft HEAD~1\n```"
    discard = "To throw away the last three commits, run:\n\n```\ngit reset --hard HEAD~3\n```"
    for question in ("how do I undo the last commit", "undo the last commit"):
        answer = answer_to(question, page.format(undo=undo, discard=discard), FILLER)
        assert "--soft" in answer.text and "--hard" not in answer.text


@pytest.mark.parametrize(
    ("task", "command", "asked_for"),
    [
        ("undo the last commit", "git reset --hard HEAD~3", "discard the last commit"),
        ("free the cache folder", "rm -rf cache", "delete the cache folder"),
        ("reset the orders table", "DROP TABLE orders CASCADE;", "drop the orders table"),
    ],
)
def test_a_command_that_destroys_comes_last_unless_it_is_asked_for(task, command, asked_for):
    page = f"## How to {task}\n\n```\n{command}\n```\n\n## To {task} gently\n\n```\ntidy --keep\n```"
    assert quotes(answer_to(f"how to {task}", page, FILLER)) == ["tidy --keep"]
    alone = page.partition("## To")[0]
    assert not answer_to(f"how to {task}", alone, FILLER).sure
    assert ranked(f"how to {task} without deleting my work", alone).signals["destroys"]
    assert not ranked(f"how to {asked_for}", alone).signals["destroys"]


def test_notes_on_an_example_come_with_its_code():
    page = f"## Redo\n\n```\npier back\n```\n\n1. This mends a misspelled message.\n\n## Garden\n\n{FILLER}"
    assert "pier back" in answer_to("misspelled message", page).text


def test_a_german_word_is_found_inside_a_compound():
    text = "Der Fluss ist kalt und sehr tief. Die Brückenmaut ist mit vier Euro nicht sehr hoch."
    assert "vier Euro" in answer_to("wie teuer ist die Maut", text).text


@pytest.mark.parametrize(
    ("asked", "written", "is_look_alike"),
    [
        ("hypotension", "hypertension", True),
        ("Austria", "Australia", True),
        ("organization", "organisation", False),
        ("neighbor", "neighbour", False),
        ("traveling", "travelling", False),
        ("registration", "registered", False),
    ],
)
def test_a_look_alike_is_told_from_a_spelling(asked, written, is_look_alike):
    assert has_look_alike(f"This is on {written}.", [asked]) == is_look_alike


def test_long_steps_in_paragraphs_keep_the_start_of_each():
    more = " Take your time over this, since haste spoils it and the result will then be poor." * 4
    steps = [f"{n}. Turn screw {n} of the saddle.{more}" for n in range(1, 8)]
    text = answer_to("how do I turn screw 5", "\n\n".join([FILLER, *steps, FILLER])).text
    assert all(f"Turn screw {n} " in text for n in range(1, 8))


def test_a_page_has_the_year_that_it_was_published_in():
    document = Document("", (Paragraph(Inline("The Varda bridge closed for repairs.")),))
    page = IndexedSource(Source(1, "", "", published="2020-08-20"), document)
    for year, is_lacking in ("2020", False), ("2021", True):
        question = Question(f"why did the Varda bridge close in {year}")
        assert lacks_name(question, page, page.passages[0]) == is_lacking


def test_make_it_shorter():
    ranking = ranked("What are the key points?", LEASE)
    assert 0 < len(quote_answer(ranking, brief=True).text) < len(quote_answer(ranking).text)


def test_follow_ups_are_other_headings_that_the_page_answers():
    below = "\n\n{}" + " It has been so since the opening, and no change is planned." * 2 + "\n\n"
    sections = {
        "How long is the Varda bridge?": FACT,
        "Can I cycle across the bridge?": "Bicycles have a lane of their own.",
        "Bridge tolls": "Cars pay 4 euros.",
        "Leave a reply": "Your address will not be published.",
    }
    page = "".join(f"## {heading}{below.format(text)}" for heading, text in sections.items())
    offered = suggest_follow_ups(ranked("How long is the Varda bridge?", page, title="The Varda bridge"))
    assert offered == ["Can I cycle across the bridge?", "Bridge tolls"]
    for each in offered:
        assert sections[each] in answer_to(each, page, title="The Varda bridge").text


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from(["", "how to ", "list "]))
def test_any_page_gives_only_its_own_words_and_no_markup(text, opening):
    answer = answer_to(f"{opening}long bridge", text)
    for quote in quotes(answer):
        assert all(word in text for word in quote.split() if word != "…")
    assert "<b>" not in html(answer)


@pytest.fixture(scope="module")
def ask():
    """With the real ranker and reader."""
    for role in ("ranker", "reader"):
        prepare(configured_model(role, Config(), Path()))
    with ThreadPoolExecutor(1) as thread, asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        models = LocalModels(Config, Path())

        def run(work):
            return thread.submit(runner.run, work).result()

        def answer(question, *texts, earlier=(), title=""):
            sources = pages(*texts, title=title)
            return quote_answer(run(rank_passages(Question(question, earlier), sources, models, seconds=300)))

        run(models.__aenter__())
        yield answer
        run(models.__aexit__())


def test_the_models_find_what_words_miss_and_admit_what_is_not_there(ask):
    text = f"""Tourists often ask who designed the Varda bridge, and the guides of the bridge seldom know.

    The span was the work of the architect Ana Reyes, who drew the Varda bridge in 1981.

    {FACT}"""

    def about_the_bridge(question):
        return ask(question, text, FILLER, title="The Varda bridge")

    assert "Ana Reyes" in quotes(about_the_bridge("Which architect is behind the Varda bridge?"))[0]
    sure = about_the_bridge("How long is the Varda bridge?")
    assert (
        sure.sure and sure.confidence > 0.8 and sure.claims[0].citations[0].highlight.startswith("412 metres")
    )
    assert not about_the_bridge("How much is the toll on the Varda bridge?").found
    assert not about_the_bridge("How much is the Varda bridge toll, and when is it raised?").found
    half = about_the_bridge("How long is the Varda bridge, and what does the toll cost?")
    assert half.found and not half.sure and quotes(half)[0] == FACT
    assert half.notices == [notice("part-unanswered", part="what does the toll cost")]


def test_the_ranker_reads_on_past_the_passages_that_words_pick(ask):
    sights = [f"Temple {number} is among the finest in Japan." for number in range(70)]
    page = "\n\n".join([*sights, "## Electricity", "Outlets take two flat pins. The supply is 100 volts."])
    assert "100 volts" in ask("japan mains voltage", page, title="Visiting Japan").text


@pytest.mark.parametrize(
    ("title", "text", "right", "wrong"),
    [
        (
            "Super Bowl 50",
            "The Denver Broncos won Super Bowl 50 by 24 points to 10. The longest run was 51 yards.",
            "Who won Super Bowl 50?",
            "Who won Super Bowl 51?",
        ),
        (
            "Martin Luther",
            "Martin Luther was born on 10 November 1483 in Eisleben. He wrote to the King of England.",
            "When was Martin Luther born?",
            "When was Martin Luther King born?",
        ),
        (
            "Martin Luther",
            "Martin Luther was born on 10 November 1483 in Eisleben. He wrote to the King of England.",
            "when was martin luther born",
            "when was martin luther king born",
        ),
        (
            "Starting a company",
            "The fee to form a company is 200 dollars. You pay it to the Department of State.",
            "What is the fee to form a company?",
            "What is the fee to dissolve a company?",
        ),
        (
            "Hyperthyroidism",
            f"{FILLER}\n\nHyperthyroidism is treated with antithyroid drugs, radioactive iodine or surgery.",
            "how is hyperthyroidism treated",
            "how is hypothyroidism treated",
        ),
        (
            "Super Bowl 50",
            "Super Bowl 50 was played in Santa Clara. Lady Gaga sang the national anthem.",
            "Who sang the anthem at Super Bowl 50?",
            "Who won Super Bowl 50?",
        ),
    ],
)
def test_the_wrong_thing_of_the_same_kind_is_not_sure(ask, title, text, right, wrong):
    assert ask(right, text, title=title).sure
    assert not ask(wrong, text, title=title).sure


def test_a_short_page_answers_a_question_that_names_no_subject(ask):
    assert "41" in ask("how long is it", "The Varda canal runs to the sea and is 41 kilometres long.").text


def test_a_name_that_only_fits_the_initials_is_quoted_but_not_sure(ask):
    page = "Ana Reyes leads the Canadian Institute of Actuaries."
    answer = ask("Who leads the CIA?", page)
    assert quotes(answer) == [page] and not answer.sure


def test_a_paragraph_does_not_take_the_credit_for_the_sentence_before_it(ask):
    page = "Schools closed. The city gave 5 million masks to children.\n\nThe air was like 50 cigarettes."
    answer = ask("how many masks did the city give to children", page, title="Smog")
    assert "5 million" in answer.claims[0].citations[0].highlight


@pytest.mark.parametrize(
    ("question", "clause"),
    [("Who is the landlord?", "Marta Quill"), ("Can I have a dog?", "dogs are not allowed")],
)
def test_follow_ups_about_a_file_are_answered_as_first_questions_are(ask, question, clause):
    follow_up = ask(question, LEASE, earlier=("When is the rent due?",), title="lease.pdf")
    assert clause in quotes(follow_up)[0]
    assert follow_up == ask(question, LEASE, title="lease.pdf")
