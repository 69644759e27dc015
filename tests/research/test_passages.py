import asyncio

from hypothesis import given
from hypothesis import strategies as st

from fourgot_research.agent.excerpts import select_excerpts
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.rank import rank_passages
from tests.research.test_quoting import pages

FILLER = " ".join(
    f"Gardeners planted row {number} with tulips and onions last autumn." for number in range(300)
)
TEXTS = st.lists(st.sampled_from([*'.?。\n |-"', "Bridge", "long", "Dr", "桥", "12", "x" * 500])).map("".join)


def choose_passages(question, documents, room):
    ranking = asyncio.run(rank_passages(Question(question), documents, None, seconds=30))
    return select_excerpts(ranking, documents, room)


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
