import asyncio
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fourgot.config import Config
from fourgot.config.local_models import LocalModelSettings
from fourgot.documents.parsing import from_text
from fourgot.messages.answers import Answer, Citation, Source
from fourgot.research.markdown import cited_sources, link_target, to_markdown
from fourgot_research.citations.check import MAX_CLAIMS, check_answer
from fourgot_research.inference.service import LocalModels
from fourgot_research.retrieval.index import IndexedSource


def indexed(source, text):
    return IndexedSource(source, from_text(text))


BRIDGE = indexed(
    Source(1, "https://bridges.example/varda", "The Varda bridge"),
    "The Varda bridge is 412 metres long. It opened to traffic in 1987.\n"
    'Its engineer called it "a ribbon thrown across the water". Repairs in 1991 closed one lane.\n'
    "The toll office answers at http://localhost:8080 on weekdays.",
)
RIVER = indexed(
    Source(2, "https://rivers.example/oste_(river)", "Oste *river*"),
    "The Oste river floods each spring. Its delta shelters 3,480 herons.",
)
LENGTH = "The Varda bridge is 412 metres long"
WORDS_ALONE = LocalModels(lambda: Config(local_models=LocalModelSettings(enabled=False)), Path())
RENDERER = MarkdownIt("commonmark").enable("table")


def check(markdown, *sources, question=""):
    return asyncio.run(
        check_answer(markdown, list(sources) or [BRIDGE, RIVER], WORDS_ALONE, question=question)
    )


def codes(answer):
    return [each.code for each in answer.notices]


def claims(markdown, *documents):
    answer = check(markdown, *documents)
    return [
        (answer.text[c.start : c.end], [each.source for each in c.citations], c.doubt) for c in answer.claims
    ]


def page(text, url="https://one.example/"):
    return indexed(Source(1, url, ""), text)


def test_a_sentence_gets_its_passage_and_a_link_that_scrolls_to_it():
    ((citation,),) = (claim.citations for claim in check(f"{LENGTH} [1].").claims)
    assert citation.passage == f"{LENGTH}."
    assert citation.link == f"{BRIDGE.source.url}#:~:text=The%20Varda%20bridge%20is%20412%20metres%20long."


@pytest.mark.parametrize(
    "mark",
    [
        *("[2]", "[^2]", "^[2]", "[[2]]", r"\[2\]", "([2])", "<sup>[2]</sup>", "［2］", "[2, p. 14]"),
        *("【2】", "【2†L3-L5】", "【2:0†source】", "[cite: 2]", "[citation:2]", "[web:2]", "[doc2]", "[S2]"),
        *("(Source 2)", "[Source 2]", "(source: [2])", "(see [2])", "(Quelle 2)", "[来源2]", "[#2]"),
        *("[2](https://invented.example/)", "[[7]](https://rivers.example/oste_(river))"),
        *("([Oste](http://www.rivers.example/oste_%28river%29?utm_source=x))", f"({RIVER.source.url})"),
    ],
)
def test_marks_as_models_write_them(mark):
    # No source matches this, so the number can only have come from the mark.
    sentence = "Penguins enjoy opera"
    for written in (f"{sentence} {mark}.", f"{sentence}.{mark}", f"{sentence}. {mark}"):
        assert check(written).text == f"{sentence}."
        assert claims(written) == [(f"{sentence}.", [2], "no-match")]


@pytest.mark.parametrize("marks", ["[1][2]", "[1, 2]", "[1;2]", "[1-2]", "[1], [2]", "(Sources 1 and 2)"])
def test_several_marks_at_once(marks):
    assert claims(f"Penguins enjoy opera {marks}.") == [("Penguins enjoy opera.", [1, 2], "no-match")]


@pytest.mark.parametrize("after", ["\n[2]", "\n\n[2]", " Source: [2]", "\n\n**Source:** [2]"])
def test_a_mark_on_its_own_belongs_to_the_sentence_before(after):
    assert claims(f"Penguins enjoy opera.{after}") == [("Penguins enjoy opera.", [2], "no-match")]


@pytest.mark.parametrize(
    "text", ["It lies in [0, 1].", "See the report [2024].", "Use `rows[1]` or [30, 40]."]
)
def test_other_brackets_stay(text):
    assert check(text).text == text


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("According to [2], it is 412 metres long.", "According to one source, it is 412 metres long."),
        ("Source 2 says it is 412 metres long.", "One source says it is 412 metres long."),
    ],
)
def test_a_mark_used_as_a_word_leaves_no_hole(written, shown):
    assert claims(written) == [(shown, [1], None)]


@pytest.mark.parametrize("mark", ["", " [2]", " [9]", " [1, 2]"])
def test_a_missing_wrong_invented_or_idle_number_is_put_right(mark):
    assert claims(f"{LENGTH}{mark}.") == [(f"{LENGTH}.", [1], None)]


def test_the_models_choice_stands_between_sources_that_agree():
    mirror = indexed(Source(3, "https://mirror.example/", ""), "At 412 metres, the Varda bridge is long.")
    assert claims(f"{LENGTH} [3].", BRIDGE, mirror) == [(f"{LENGTH}.", [3], None)]


def test_a_figure_moves_the_number_to_the_source_that_has_it():
    older = indexed(Source(3, "https://old.example/", ""), "The Varda bridge is 380 metres long.")
    assert claims(f"{LENGTH} [3].", BRIDGE, older) == [(f"{LENGTH}.", [1], None)]


@pytest.mark.parametrize("marks", [" [1][2]", " [1]", ""])
def test_a_sentence_may_rest_on_two_sources(marks):
    sentence = f"{LENGTH}, and the delta shelters 3,480 herons"
    assert claims(f"{sentence}{marks}.") == [(f"{sentence}.", [1, 2], None)]


def test_two_pages_run_together_earn_no_second_citation():
    assert claims("The Varda bridge is 412 metres long and its delta shelters herons each spring.")[0][1] == [
        1
    ]


@pytest.mark.parametrize(
    ("sentence", "doubt"),
    [
        ("The Varda bridge is 413 metres long.", "figure"),
        ("The Varda bridge opened to traffic in 1991.", "figure"),  # on the page, but for something else
        ("The Varda bridge opened to traffic in 1987.", None),
        ("Its engineer called it “a ribbon thrown across the sky”.", "quotation"),
        ("Its engineer called it “A ribbon … across the water.”", None),
        ('The Varda bridge, or "The Long Grey Lady", opened to traffic.', None),
        ("Napoleon designed it for his elephants.", "no-match"),
    ],
)
def test_doubts(sentence, doubt):
    assert claims(f"{sentence} [1]") == [(sentence, [1], doubt)]


@pytest.mark.parametrize(
    ("stated", "same", "different"),
    [
        ("1,200,000", "1.2 million", "1.2 billion"),
        ("1.200.000", "1 200 000", "1 300 000"),
        ("3,480,000", "about 3.5m", "about 3.6m"),
        ("265,900", "over 260,000", "over 280,000"),
        ("41,3", "41.3", "41.4"),
        ("twenty-one", "21", "22"),
        ("three million", "3,000,000", "3,000"),
        ("120万", "1.2 million", "12 million"),
        ("１２", "12", "13"),
        ("2013", "2013", "2010"),
        ("1995–96", "1996", "1997"),
    ],
)
def test_figures_are_compared_by_value(stated, same, different):
    source = page(f"The harbour counted {stated} visiting ships.")
    assert claims(f"The harbour counted {same} visiting ships [1].", source)[0][2] is None
    assert claims(f"The harbour counted {different} visiting ships [1].", source)[0][2] == "figure"


@pytest.mark.parametrize(
    ("text", "right", "invented"),
    [
        (
            "Der Fluss ist kalt. Die Brücke wurde am 3. Mai 1987 für den Verkehr eröffnet.",
            "Eröffnet wurde die Brucke am 3. Mai 1987.",
            "Die Katzen des Königs tranken gern Milch.",
        ),
        (
            "Река холодная. Мост через реку открыли для движения в 1987 году.",
            "Движение по мосту открыто в 1987 году.",
            "Кошки короля любили молоко.",
        ),
        ("河水很冷。瓦尔达大桥于1987年正式通车。", "瓦尔达大桥在1987年通车。", "国王的猫喜欢喝牛奶。"),
        (
            "川は冷たい。ヴァルダ橋は1987年に開通しました。",
            "ヴァルダ橋の開通は1987年です。",
            "王様の猫は牛乳が好きでした。",
        ),
        (
            "강은 차갑다. 바르다 대교는 1987년에 개통되었다.",
            "바르다 대교가 1987년 개통했습니다.",
            "왕의 고양이는 우유를 좋아했다.",
        ),
        ("नदी ठंडी है। वर्दा पुल 1987 में यातायात के लिए खुला।", "वर्दा पुल 1987 में खुला था।", "राजा बिल्ली दूध पीती।"),
        (
            "النهر بارد. افتُتح جسر فاردا عام ١٩٨٧ أمام السيارات.",
            "افتتح جسر فاردا عام 1987.",
            "قطط الملك تحب الحليب.",
        ),
    ],
)
def test_other_languages(text, right, invented):
    wrong = right.replace("1987", "1978")
    answer = check(f"{right}[1] {wrong}[1] {invented}[1]", page(text))
    assert [claim.doubt for claim in answer.claims] == [None, "figure", "no-match"]
    passage = answer.claims[0].citations[0].passage
    assert text.endswith(passage) and passage != text


@pytest.mark.parametrize(
    ("stated", "same", "different"),
    [
        ("6½", "6.5", "6.9"),
        ("6.5", "6½", "6¾"),
        ("6 1/2", "6.5", "6.25"),
        ("3 × 10⁶", "3 million", "306"),
        ("nine", "9", "twelve"),
        ("three decades of", "30 years of", "40 years of"),
        ("9", "nine", "twenty-one"),
    ],
)
def test_fractions_powers_and_counts_in_words(stated, same, different):
    source = page(f"The region is shared by {stated} nations of the basin.")
    assert claims(f"The region is shared by {same} nations [1].", source)[0][2] is None
    assert claims(f"The region is shared by {different} nations [1].", source)[0][2] == "figure"


@pytest.mark.parametrize(
    ("stated", "changed", "verdict"),
    [
        ("The medicine is safe for children.", "The medicine is not safe for children.", "unchecked"),
        ("The medicine isn't safe for children.", "The medicine is safe for children.", "unchecked"),
        ("The tax is not raised without a vote.", "The tax is raised without a vote.", "unchecked"),
        ("Dogs are allowed, but cats are not allowed.", "Cats are allowed.", "unchecked"),
        ("The medicine is safe for children.", "The medicine is unsafe for children.", "unchecked"),
        ("Unemployment fell to 4% in May.", "Unemployment rose to 4% in May.", "unchecked"),
        ("Take the tablet before a meal.", "Take the tablet after a meal.", "unchecked"),
        ("Brazil beat Germany in the final.", "Germany beat Brazil in the final.", "unchecked"),
        ("The oil freezes at -40 °C.", "The oil freezes at 40 °C.", "not-found"),
        ("The oil freezes at 40 °C.", "The oil freezes at −40 °C.", "not-found"),
        ("The oil freezes at 40 °C.", "The oil freezes at 40 °F.", "not-found"),
        ("The daily dose is 5 mg.", "The daily dose is 5 g.", "not-found"),
        ("The daily dose is 5mg.", "The daily dose is five grams.", "not-found"),
        ("The yearly fee is $50.", "The yearly fee is €50.", "not-found"),
        ("The old bridge is 412 metres long.", "The old bridge is 412 miles long.", "not-found"),
        ("Das Mittel ist für Kinder geeignet.", "Das Mittel ist für Kinder nicht geeignet.", "unchecked"),
        ("Das Mittel hat keine Nebenwirkungen.", "Das Mittel hat Nebenwirkungen.", "unchecked"),
        ("Die alte Brücke ist 412 Meter lang.", "Die alte Brücke ist 412 Meter hoch.", "unchecked"),
        ("Die alte Brücke ist 412 Meter lang.", "Die alte Brücke ist 412 Meilen lang.", "not-found"),
        (
            "Das Öl gefriert bei -40 Grad und ist klar.",
            "Das Öl gefriert bei 40 Grad und ist klar.",
            "not-found",
        ),
        ("Die Brücke hat sieben Bögen aus Stein.", "Die Brücke hat zwanzig Bögen aus Stein.", "not-found"),
        ("Le sirop convient pour les enfants.", "Le sirop ne convient pas pour les enfants.", "unchecked"),
        (
            "Lääke on turvallinen, kun sitä ottaa vain vähän.",
            "Lääke ei ole turvallinen, kun sitä ottaa vain vähän.",
            "unchecked",
        ),
        ("这种药对儿童是安全的。", "这种药对儿童是不安全的。", "unchecked"),
    ],
)
def test_words_alone_never_vouch_for_what_they_cannot_see(stated, changed, verdict):
    assert [claim.verdict for claim in check(f"{stated} [1]", page(stated)).claims] == ["supported"]
    answer = check(f"{changed} [1]", page(stated))
    assert [claim.verdict for claim in answer.claims] == [verdict]
    assert codes(answer) == ["check-unsettled"] * (verdict == "unchecked")


@pytest.mark.parametrize(
    ("stated", "same"),
    [
        ("The old bridge is 412 metres long.", "The old bridge is 412 m long."),
        ("The old bridge, which is not lit, is 412 metres long.", "The old bridge is 412 metres long."),
        ("The oil freezes at 40 degrees below zero.", "The oil freezes at -40 degrees."),
        ("The daily dose is 5-10 mg.", "The daily dose is 5 to 10 milligrams."),
        ("The yearly fee is $3 million.", "The yearly fee is 3 million dollars."),
        ("The yearly fee is €76\xa0million.", "The yearly fee is €76\xa0million."),
        ("In 1750, thirty-seven ships sank.", "In 1750, thirty-seven ships sank."),
        ("Dogs are not allowed in the flat.", "No, dogs aren't allowed in the flat."),
        ("Die Brücke wurde 1987 für den Verkehr eröffnet.", "Die Brücke wurde im Jahr 1987 eröffnet."),
    ],
)
def test_words_alone_vouch_for_the_same_thing_in_another_form(stated, same):
    assert [claim.verdict for claim in check(f"{same} [1]", page(stated)).claims] == ["supported"]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("The second element is arr[1].", "The second element is arr[1]."),
        ("Use colours[1] for the second one [2].", "Use colours[1] for the second one."),
        ("It is in sys.argv[1], or grid[0][1] [2].", "It is in sys.argv[1], or grid[0][1]."),
        ("Call split()[1] and m[i][2] here.", "Call split()[1] and m[i][2] here."),
        (f"{LENGTH}[1].", f"{LENGTH}."),
        (f"{LENGTH}[1][2], and it opened in 1987[1].", f"{LENGTH}, and it opened in 1987."),
    ],
)
def test_an_index_is_no_citation(written, shown):
    assert check(written).text == shown


@pytest.mark.parametrize(
    ("question", "text", "found", "verdicts"),
    [
        ("Does it have a bill of rights?", "There is no bill of rights in it.", True, ["supported"]),
        ("How does it differ?", "The constitution has no bill of rights.", True, ["supported"]),
        ("Does it have a bill of rights?", "It sets up a parliament and courts.", True, ["unchecked"]),
        ("What is in its bill of rights?", "It sets up a parliament and courts.", False, []),
    ],
)
def test_what_a_document_lacks_can_be_the_answer(question, text, found, verdicts):
    answer = check("The document does not contain a bill of rights [1].", page(text), question=question)
    assert (answer.found, [claim.verdict for claim in answer.claims]) == (found, verdicts)
    assert not check(
        "The document does not contain information on that.", page(text), question=question
    ).found


def test_a_count_of_the_writers_own_is_not_doubted():
    assert claims("Two facts: the Varda bridge is 412 metres long [1].")[0][2] is None


@pytest.mark.parametrize(
    "written",
    [
        "Die Varda-Brücke ist 412 Meter lang [1]. Sie wurde im Jahr 1987 für den Verkehr eröffnet.",
        "Le pont a été ouvert à la circulation en 1987 [1]. Il est très long.",
        "瓦尔达大桥全长412米[1]。它于1987年通车。",
    ],
)
def test_an_answer_in_another_language_is_unchecked_with_one_note(written):
    answer = check(written)
    assert {(claim.verdict, claim.doubt) for claim in answer.claims} == {("unchecked", None)}
    assert answer.claims[0].citations[0].source == 1
    assert codes(answer) == ["check-other-language"]


def test_english_words_that_are_also_foreign_do_not_excuse_a_claim():
    assert check("Tolls rose 5% per year in 1990 [1].").claims[0].verdict == "not-found"


def test_a_count_in_words_is_compared_with_its_scale():
    sentence = "The delta of the Oste shelters five hundred herons [2]."
    assert [doubt for _, _, doubt in claims(sentence)] == ["figure"]


def test_one_foreign_source_does_not_excuse_an_invention():
    german = indexed(Source(3, "https://drei.example/", ""), "Die Brücke ist lang, und der Fluss ist kalt.")
    answer = check(
        "Napoleon designed it for his elephants. It is cold in the water [3].", BRIDGE, RIVER, german
    )
    assert [claim.verdict for claim in answer.claims] == ["not-found", "unchecked"]


@pytest.mark.parametrize(
    "written",
    [
        "The sources do not say who painted the Varda bridge [1][2].",
        "It is unclear from the sources who painted it [1].",
        "Based on the search results, there are no details about the paint [1].",
        "Unfortunately, the provided sources don't mention the Varda bridge's colour [1].",
        "Based on the sources above, I cannot determine this.",
        "None of the pages explicitly state its colour.",
        "The colour of the Varda bridge is not specified in the given sources [1].",
        "There is no information about that.",
        "I couldn't find that in the sources.",
        "Die Quellen enthalten keine Angaben zur Farbe [1].",
        "Les sources ne précisent pas la couleur [1].",
        "来源中没有提到桥的颜色[1]。",
    ],
)
def test_a_refusal_finds_nothing_and_cites_nothing(written):
    answer = check(written)
    assert (answer.found, answer.claims) == (False, [])
    assert not answer.sure


def test_what_stands_beside_a_refusal_is_still_checked():
    partly = check(f"{LENGTH} [1]. The sources do not say who built it [1].")
    assert (partly.found, [claim.verdict for claim in partly.claims]) == (True, ["supported"])
    aside = check("The sources do not give its colour, but the Varda bridge is 500 metres long [1].")
    assert (aside.found, [claim.doubt for claim in aside.claims]) == (False, ["figure"])


@pytest.mark.parametrize(
    "sentence", ["The documents do not say who paid the ransom.", "Renewable sources do not give off soot."]
)
def test_a_denial_that_the_page_makes_is_no_refusal(sentence):
    answer = check(f"{sentence} [1]", page(sentence))
    assert (answer.found, answer.claims[0].verdict) == (True, "supported")


@pytest.mark.parametrize(
    "formula", [r"\(\sqrt[3]{V}\)", r"$a[2] = 1. B_1$", r"$$x^{[1]}$$", r"\[ \sqrt[2]{V} \]"]
)
def test_a_formula_is_no_citation_and_has_no_figures(formula):
    assert claims(f"{LENGTH}, or {formula} [1].") == [(f"{LENGTH}, or {formula}.", [1], None)]


@pytest.mark.parametrize(("mark", "cited"), [("", []), (" [1]", [1])])
def test_a_formula_is_not_vouched_for_by_the_word_that_introduces_it(mark, cited):
    answer = check(rf"The delta is \(b^2 - 4ac\){mark}.")
    (claim,) = answer.claims
    assert [each.source for each in claim.citations] == cited
    assert (claim.verdict, codes(answer)) == ("unchecked", ["check-formulas"])


def test_a_formula_over_several_lines_is_kept_and_prices_are_figures():
    assert check("Take:\n\\[\n\\sqrt[3]{V}\n\\]").text == "Take:\n" + r"\[ \sqrt[3]{V} \]"
    assert claims("The Varda bridge opened to traffic for $5 [1] and $8.")[0][1:] == ([1], "figure")


async def test_what_there_was_no_time_for_is_unchecked():
    answer = await check_answer(f"{LENGTH} [2].", [BRIDGE, RIVER], WORDS_ALONE, seconds=0)
    assert (answer.text, answer.claims[0].verdict) == (f"{LENGTH}.", "unchecked")
    assert codes(answer) == ["check-out-of-time"]


def test_a_quotation_in_chinese():
    source = page("工程师说这座桥是「一条抛过水面的丝带」。")
    assert claims("工程师说这座桥是“抛过水面的丝带”[1]。", source)[0][2] is None
    assert claims("工程师说这座桥是“飞过天空的彩虹”[1]。", source)[0][2] == "quotation"


def test_a_tools_bare_result_supports_the_sentence_that_reports_it():
    assert claims("17 times 23 is 391 [1].", page("391", url="")) == [("17 times 23 is 391.", [1], None)]
    assert claims("17 times 23 is 392 [1].", page("391", url=""))[0][2] == "no-match"


def test_what_claims_nothing_is_not_doubted():
    lines = ["## Opera for penguins today", "Here are several useful details:", "Want penguin facts? Sure."]
    assert claims("\n\n".join(lines)) == []


def test_code_lists_and_tables_stay_whole():
    code = '```python\nrows[1] = get("https://api.example/")  # [2]\n\nSources:\n[1]: https://x.example\n```'
    written = f"""1. **Length.** {LENGTH} [2].
   - It opened to traffic in 1987 [1].

| Place | Fact | Source |
|---|---|---|
| Oste delta | 3,480 herons | [1] |
| Varda bridge | 500 metres long [1] | |

{code}"""
    shown = to_markdown(check(written))
    assert f"1. **Length.** {LENGTH}. [1]\n   - It opened to traffic in 1987. [1]\n" in shown
    assert "| Oste delta | 3,480 herons | [2] |\n" in shown
    assert "| Varda bridge | 500 metres long [1] *(figure not in the source)* | |\n" in shown
    assert code in shown


def test_code_that_was_cut_off_does_not_swallow_the_source_list():
    assert "<h2>Sources</h2>" in RENDERER.render(
        to_markdown(check(f"{LENGTH} [1]. Run this:\n\n```sh\nmake"))
    )


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("See [the plans](https://invented.example/plans).", "See the plans."),
        ("See ![a chart](https://bridges.example/varda).", "See a chart."),
        ('See <a href="https://invented.example/">this</a>.', "See this."),
        ("See https://invented.example/plans.", r"See \[link removed\]."),
        ("See this (www.invented.example).", "See this."),
        ("See [this](javascript:alert(1)).", "See this."),
        ("See [this](http://bridges.example/varda/#top).", "See [this](https://bridges.example/varda)."),
        ("Open http://localhost:8080.", "Open `http://localhost:8080`."),
    ],
)
def test_only_pages_that_were_read_are_linked(written, shown):
    assert check(written).text == shown


@pytest.mark.parametrize(
    "listing",
    [
        "## Sources\n\n1. [A study](https://invented.example/)\n2. The Varda bridge",
        "**References:**\n[1] Smith, Long Bridges, 1990",
        "[1]: https://invented.example/\n[^2]: A footnote",
        "[1] The Varda bridge (https://bridges.example/varda)",
        "Sources: [The Varda bridge](https://bridges.example/varda)",
    ],
)
def test_the_models_own_source_list_gives_way_to_ours(listing):
    assert check(f"{LENGTH} [1].\r\n\r\n{listing}").text == f"{LENGTH}."


def test_an_answer_about_sources_is_no_source_list():
    assert check("Sources:\n- Salmon [1]\n- Eggs [2]").text == "Sources:\n- Salmon\n- Eggs"


def test_markdown_ends_with_the_sources_and_their_titles_stay_text():
    answer = check(f"{LENGTH}. Penguins enjoy opera [2].")
    answer.note = "Time ran out."
    answer.sources += [Source(7, "", "<b>tool</b>\n# x"), Source(8, "javascript:alert(1)", "[x](y)")]
    answer.claims[0].citations += [Citation(7, "", ""), Citation(8, "", "")]
    assert to_markdown(answer).splitlines() == [
        "Time ran out.",
        "",
        f"{LENGTH}. [1][7][8] Penguins enjoy opera. [2] *(no matching passage)*",
        "",
        "## Sources",
        "",
        "- [1] [The Varda bridge](https://bridges.example/varda)",
        r"- [2] [Oste \*river\*](https://rivers.example/oste_%28river%29)",
        r"- [7] \<b\>tool\</b\> # x",
        r"- [8] \[x\](y)",
    ]


def test_an_endless_answer_is_checked_up_to_a_limit_and_says_so():
    answer = check(f"{LENGTH} [1]. " * (MAX_CLAIMS + 1))
    assert len(answer.claims) == MAX_CLAIMS and codes(answer) == ["check-too-long"]
    assert answer.text.count(LENGTH) == MAX_CLAIMS + 1


@pytest.mark.parametrize("unit", ["a", "[", "` ``", "[1]", "1,", "“", "桥", ". "])
def test_a_page_or_an_answer_of_one_thing_over_and_over_is_checked(unit):
    answer = check(f"{LENGTH}.\n\n{unit * 5000}", page(f"{LENGTH}.\n{unit * 20_000}"))
    assert answer.claims[0].citations[0].passage == f"{LENGTH}."


def elements(markdown):
    blocks = RENDERER.parse(markdown)
    return [*blocks, *(child for block in blocks for child in block.children or [])]


PIECES = [
    *'[]()!<>`\\|:*"。.',
    " ",
    "\n",
    "\n\n",
    "[1]",
    "【2】",
    "- ",
    "> ",
    "```",
    "|-|-|\n",
    "img src=x",
    "[a]",
]
PIECES += [
    "https://evil.example/",
    "//evil.example",
    "(//evil.example)",
    BRIDGE.source.url,
    LENGTH,
    "桥",
    "9",
    "~~~",
    "$",
    "$$",
    "\\(",
    "\\)",
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_answer_has_ordered_claims_and_links_only_to_its_sources(markdown):
    answer = check(markdown)
    bounds = [bound for claim in answer.claims for bound in (claim.start, claim.end)]
    assert [0, *bounds, len(answer.text)] == sorted([0, *bounds, len(answer.text)])
    found = elements(to_markdown(answer))
    assert not {"image", "html_inline", "html_block"} & {element.type for element in found}
    links = {element.attrs["href"] for element in found if element.type == "link_open"}
    cited, read = ({link_target(e.url) for e in each} for each in (cited_sources(answer), answer.sources))
    assert cited <= links <= read


@given(
    st.lists(st.sampled_from([*PIECES, "_", "#", "1. ", "&amp;", "~~", "+", "="]), min_size=1).map("".join)
)
def test_a_note_stays_text(text):
    found = elements(to_markdown(Answer("", note=text)))
    assert "".join(element.content for element in found if element.type == "text") == " ".join(text.split())
