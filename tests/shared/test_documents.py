from hypothesis import given
from hypothesis import strategies as st
from msgspec import json

from fourgot.documents import Document
from fourgot.documents.inline import Run, compose, runs_of
from fourgot.documents.parsing import from_markdown, from_text
from fourgot.documents.writing import plain_text, split_chunks, to_markdown

MARKDOWN = """\
<!-- page 2 -->

## Fees

It costs ~~40~~ 35 euros, by [the terms](https://example.org/terms).

Span
: The distance between piers.

3. Stop.
  - Slowly
4. Pay.

```sh
pay --all
```

| Part | Cost |
| --- | --- |
| a\\|b | ~~2~~ 3 |

<!-- replies -->

Thanks."""


def test_markdown_survives_reading_storing_and_writing():
    stored = json.encode(from_markdown(MARKDOWN.replace("  - ", "   - ")))
    assert to_markdown(json.decode(stored, type=Document).blocks, links=True) == MARKDOWN


def test_plain_text_has_nothing_that_is_struck_out():
    text = "\n".join(map(plain_text, from_markdown(MARKDOWN).blocks))
    assert "It costs 35 euros, by the terms." in text and "a|b | 3" in text


def test_front_matter_is_no_heading_and_tags_that_change_the_meaning_count():
    document = from_markdown("---\ntitle: Tank\n---\nIt holds <del>500</del> 10<sup>6</sup> litres.")
    assert list(map(plain_text, document.blocks)) == ["title: Tank", "It holds 10^6 litres."]


def test_within_a_line_of_text_nothing_is_markup():
    text = "Call __init__ with a*b*c and [1](2).\n\n    indented = True"
    assert to_markdown(from_text(text).blocks) == text


@given(st.lists(st.builds(Run, st.text("ab \n", max_size=5), st.sampled_from(["", "u", "v"]), st.booleans())))
def test_runs_keep_their_letters_and_their_links(runs):
    def letters(chosen):
        return [(each, run.struck or run.url) for run in chosen for each in run.text if each.isalpha()]

    assert letters(runs_of(compose(runs))) == letters(runs)


@given(st.text("ab é橋\n"), st.integers(3, 20))
def test_chunks_make_up_the_text_and_keep_to_their_size(text, size):
    by_characters, by_bytes = list(split_chunks(text, size)), list(split_chunks(text, size, "bytes"))
    assert "".join(by_characters) == "".join(by_bytes) == text
    assert max(map(len, by_characters)) <= size and max(len(each.encode()) for each in by_bytes) <= size
