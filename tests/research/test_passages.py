import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourgot.messages.answers import Source
from fourgot_research.agent.excerpts import select_passages
from fourgot_research.language.sentences import MAX_SENTENCE_CHARACTERS, split_sentences
from fourgot_research.retrieval.documents import Document
from fourgot_research.retrieval.questions import Question
from fourgot_research.retrieval.ranking import rank_passages

FILLER = " ".join(
    f"Gardeners planted row {number} with tulips and onions last autumn." for number in range(300)
)
TEXTS = st.lists(st.sampled_from([*'.?。\n |-"', "Bridge", "long", "Dr", "桥", "12", "x" * 500])).map("".join)


def pages(*texts):
    return [Document(Source(n, f"https://example.org/{n}", ""), text) for n, text in enumerate(texts, 1)]


def choose_passages(question, documents, room):
    ranking = asyncio.run(rank_passages(Question(question), documents, None, seconds=30))
    return select_passages(ranking, documents, room)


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
    code = "Call span to measure:\n\n```\ndef span(bridge):\n    return bridge.length"
    assert code in choose_passages("span bridge", pages(f"{FILLER}\n\n{code}\n```\n\n{FILLER}"), 300)[0].text


@given(st.lists(TEXTS, max_size=3), st.integers(0, 1500))
def test_passages_fit(texts, room):
    assert sum(len(each.text) for each in choose_passages("long bridge", pages(*texts), room)) <= room


def test_a_row_is_shown_with_its_header():
    rows = "\n".join(f"| Bridge {number} | {number} m |" for number in range(200))
    (chosen,) = choose_passages(
        "Varda", pages(f"| Name | Length |\n| --- | --- |\n{rows}\n| Varda | 412 m |"), 200
    )
    assert chosen.text.startswith("| Name | Length |") and "| Varda | 412 m |" in chosen.text
