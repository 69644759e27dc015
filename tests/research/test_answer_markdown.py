"""An answer as `done` gives it."""

import pytest

from fourgot.messages.answers import Answer, Citation, Claim, Source
from fourgot.messages.notices import notice
from fourgot.research.markdown import to_markdown
from fourgot_gateway.research.wording import worded

SOURCES = [Source(1, "https://a.example/", "A"), Source(2, "https://b.example/", "B")]


def quoted(place=None, **fields):
    return Answer("> Forty.", [Claim(2, 8, [Citation(2, "Forty.", "", **place or {})])], SOURCES, **fields)


def test_it_starts_with_how_sure_it_is_and_lists_only_what_it_cites():
    assert to_markdown(quoted()) == "> Forty. [2]\n\n## Sources\n\n- [2] [B](https://b.example/)"
    assert to_markdown(quoted(sure=False)).startswith("**These passages may help**")
    not_found = to_markdown(Answer("", sources=SOURCES, found=False, sure=False))
    assert not_found.startswith("The sources do not answer") and "\n" not in not_found


@pytest.mark.parametrize(
    ("place", "mark"),
    [
        ({"page": 3}, "[2, p. 3]"),
        ({"slide": 4}, "[2, slide 4]"),
        ({"attachment": "lease.pdf", "page": 3}, "[2, lease.pdf, p. 3]"),
        ({"chapter": "The [end]"}, r"[2, “The \[end\]”]"),
        ({"sheet": "Q1", "rows": "7"}, "[2, sheet “Q1”, row 7]"),
        ({"rows": "2-9, 14"}, "[2, rows 2-9, 14]"),
    ],
)
def test_a_mark_names_the_place_in_a_file(place, mark):
    assert f"Forty. {mark}" in to_markdown(quoted(place))


def test_words_that_the_gateway_inserts_move_the_claims_and_head_the_contents():
    answer = Answer("## ")
    answer.append_notice(notice("heading-summary"))
    for title in "ABC":
        answer.text += f"\n\n## {title}\n\n"
        answer.claims.append(Claim(len(answer.text), len(answer.text) + 700))
        answer.text += title * 700
    shown = worded(answer)
    assert [shown.text[claim.start : claim.end] for claim in shown.claims] == [
        "A" * 700,
        "B" * 700,
        "C" * 700,
    ]
    assert to_markdown(shown).startswith("**Contents**\n\n- Summary\n- A\n- B\n- C\n\n## Summary")
