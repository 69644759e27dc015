import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourgot.messages.answers import Source
from fourgot_research.evidence import Document, choose_passages, quote
from fourgot_research.evidence.sentences import MAX_SENTENCE_CHARACTERS, split_sentences

FILLER = " ".join(
    f"Gardeners planted row {number} with tulips and onions last autumn." for number in range(300)
)
TEXTS = st.lists(st.sampled_from([*'.?。\n |-"', "Bridge", "long", "Dr", "桥", "12", "x" * 500])).map("".join)


def pages(*texts):
    return [Document(Source(n, f"https://example.org/{n}", ""), text) for n, text in enumerate(texts, 1)]


def quoted(question, *texts):
    answer = quote(question, pages(*texts))
    return [(answer.text[claim.start : claim.end], claim.citations[0].source) for claim in answer.claims]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. R. Smith paid $3.50 in the U.S. on Jan. 5, e.g. at No. 7.", "Why?", "He said “Go.”", "So."],
        ["It opened in 1987.[4]", "It runs Node.js 20.1 etc. and more.", "iPhones work."],
        ["A line that was\nwrapped stays whole.", "Am 3. Mai kam z. B. Regen."],
        ["「寒い。」と彼は言った。", "桥很长！", "पुल लंबा है।", "هل هو طويل؟"],
    ],
)
def test_sentences(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in split_sentences(text)] == sentences


@given(TEXTS)
def test_sentences_are_bounded_and_lose_no_word(text):
    sentences = [text[start:end] for start, end in split_sentences(text)]
    assert all(0 < len(sentence) <= MAX_SENTENCE_CHARACTERS for sentence in sentences)
    assert list(filter(str.isalnum, "".join(sentences))) == list(filter(str.isalnum, text))


def test_passages_come_from_deep_in_a_page_with_their_surroundings():
    passage = "The old ferry sank. The Varda bridge replaced it. Tolls paid for the work."
    chosen = choose_passages("Varda bridge", pages(FILLER, f"{FILLER} {passage} {FILLER}"), 400)
    assert chosen[-1].source.number == 2 and passage in chosen[-1].text


def test_one_wordy_page_does_not_crowd_out_the_others():
    wordy = " ".join(f"The Varda bridge has lamp {number}." for number in range(200))
    chosen = choose_passages("Varda bridge", pages(wordy, f"{FILLER} A bridge fell here."), 500)
    assert "A bridge fell here." in chosen[1].text


def test_code_in_a_passage_keeps_its_lines():
    code = "Call span to measure:\ndef span(bridge):\n    return bridge.length\nThat is all."
    assert code in choose_passages("span bridge", pages(f"{FILLER}\n{code}\n{FILLER}"), 300)[0].text


@given(st.lists(TEXTS, max_size=3), st.integers(0, 1500))
def test_passages_fit(texts, room):
    assert sum(len(each.text) for each in choose_passages("long bridge", pages(*texts), room)) <= room


def test_a_copy_is_not_quoted():
    fact = "The Varda bridge is 412 metres long."
    found = quoted("How long is the Varda bridge?", FILLER, f"{fact} It is grey. Gulls nest on it.", fact)
    assert found == [(fact, 3)]


def test_a_heading_that_repeats_the_question_is_no_answer():
    text = "What is a cantilever?\nCantilever\nA cantilever is a beam that is held at one end only."
    assert quoted("what is a cantilever", text)[0][0].startswith("A cantilever is a beam")


def test_a_question_for_a_figure_prefers_a_sentence_that_has_one():
    texts = "The bridge opened amid cheers.", "The bridge opened early in 1987."
    assert quoted("When was the bridge opened?", *texts)[0][1] == 2


@pytest.mark.parametrize(
    ("question", "text", "expected"),
    [
        ("大桥有多长", "河水很冷。大桥全长412米。鸟很多。", "大桥全长412米。"),
        ("длина моста", "Река холодная. Мост имеет длину 412 метров.", "Мост имеет длину 412 метров."),
        ("CAFES a Orleans", "Il pleut. Le café d’Orléans ferme tôt.", "Le café d’Orléans ferme tôt."),
    ],
)
def test_quoting_in_other_languages(question, text, expected):
    assert quoted(question, text)[0][0] == expected


def test_a_quoted_sentence_stays_text_and_loses_the_pages_footnotes():
    assert quoted("bridge", "The *bridge* has <b>[a](//b)</b>.[2]") == [
        (r"The \*bridge\* has \<b\>\[a\](//b)\</b\>.", 1)
    ]


def test_when_nothing_matches_the_answer_says_so():
    answer = quote("penguins", pages("The bridge is grey."))
    assert answer.text == "> The bridge is grey." and not answer.found
    assert quote("penguins", pages("", "...")).claims == []
