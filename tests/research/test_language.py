import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourgot.text.remarks import asks_for_shorter, is_thanks
from fourgot.text.terms import terms
from fourgot_research.language.detection import language_of
from fourgot_research.language.numbers import with_digits
from fourgot_research.language.sentences import MAX_SENTENCE_CHARACTERS, split_sentences


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("What is MIT?", "en", ["mit"]),
        ("Was ist das MIT?", "de", ["mit"]),
        ("when did Lincoln die", "en", ["lincoln", "die"]),
        ("vitamin D dose", "en", ["vitamin", "d", "dose"]),
        ("A dose of vitamin A", "en", ["dose", "vitamin", "a"]),
        ("WHAT IS THE DOSE", "en", ["dose"]),
        ("die Brücken mit Maut", "de", ["bruck", "maut"]),
        ("1,200 Bridges", "xx", ["1200", "bridges"]),
    ],
)
def test_terms_follow_the_language(text, language, expected):
    assert terms(text, language) == expected


def test_forms_of_a_word_match_and_words_that_only_begin_alike_do_not():
    assert terms("hypertension") != terms("hyperthyroidism")
    assert terms("connected bridges") == terms("connecting bridge")
    assert terms("Cafés", "fr") == terms("cafe", "fr")
    assert terms("моста", "ru") == terms("мост", "ru")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("What is MIT?", "en"),
        ("when did Lincoln die", "en"),
        ("The Varda bridge is 412 metres long.", "en"),
        ("how do I get to Los Angeles", "en"),
        ("wie hoch ist die Miete", "de"),
        ("Le pont est long de 412 mètres.", "fr"),
        ("El puente mide 412 metros y es de acero.", "es"),
        ("Мост имеет длину 412 метров.", "ru"),
        ("大桥全长412米，于1987年通车。", "zh"),
        ("橋の長さは412メートルです。", "ja"),
        ("다리의 길이는 412미터입니다.", "ko"),
        ("ما هو طول الجسر", "ar"),
        ("Titan", None),
        ("x = foo(bar)", None),
    ],
)
def test_detection(text, language):
    assert language_of(text) == language


def test_number_words():
    assert with_digits("twenty-one of two million") == "21 of 2000000"
    assert with_digits("vierhundertzwölf Meter", "de") == "412 Meter"
    assert with_digits("四百", "zh") == "四百"


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["Dr. J. R. Smith paid $3.50 in the U.S. on Jan. 5, e.g. at No. 7.", "Why?", "He said “Go.”"]),
        ("en", ["It opened in 1987.[4]", "It runs Node.js 20.1 etc. and more.", "iPhones work."]),
        ("en", ["A line that was\nwrapped stays whole.", "**So does this.**", "And this."]),
        ("en", ["It fell to 4% in May.", "Bake it for 20 min.", "Brazil won."]),
        ("de", ["Am 3. Mai kam z. B. Regen.", "Gut."]),
        ("ja", ["「寒い。」と彼は言った。", "桥很长！", "पुल लंबा है।", "هل هو طويل؟"]),
    ],
)
def test_sentences(language, sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in split_sentences(text, language)] == sentences


@given(
    st.lists(st.sampled_from([*'.?。\n |-"*', "Bridge", "long", "Dr", "桥", "12", "[1]", "x" * 500])).map(
        "".join
    )
)
def test_sentences_are_bounded_and_lose_no_word(text):
    sentences = [text[start:end] for start, end in split_sentences(text)]
    assert all(0 < len(sentence) <= MAX_SENTENCE_CHARACTERS for sentence in sentences)
    assert list(filter(str.isalnum, "".join(sentences))) == list(filter(str.isalnum, text))


def test_remarks_are_told_from_questions():
    thanks = [
        "thanks",
        "Thank you so much!",
        "ok, great 👍",
        "Vielen Dank",
        "merci beaucoup",
        "muchas gracias",
    ]
    shorter = ["Make it shorter", "shorter please", "Can you shorten that?", "Kürzer, bitte", "más corto"]
    questions = [
        "thanks, and how tall is it?",
        "Thanksgiving",
        "which route is shorter",
        "is it ok?",
        "yes",
        "",
    ]
    assert [each for each in thanks + shorter + questions if is_thanks(each)] == thanks
    assert [each for each in thanks + shorter + questions if asks_for_shorter(each)] == shorter
