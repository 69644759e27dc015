"""The names in a question: what initials stand for, and whether a page is about another of the same kind."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

import regex

from fourgot.text.terms import content_words, terms
from fourgot_research.language.numbers import with_digits
from fourgot_research.retrieval.bm25 import positions_of
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.passages import Passage
from fourgot_research.retrieval.question import Question

SAMPLE = 20  # sentences
MAX_INITIALS = 3
ALIKE_LETTERS = 7  # shorter words look alike by chance

INITIALS = regex.compile(r"\b\p{Lu}{3,5}\b")
WORD = regex.compile(r"\p{L}+")
CAPITAL = r"\p{Lu}[\p{L}\p{M}]*"
NUMBER = r"\d+(?:[.,]\d+)*"
# Capitals in mid-sentence, with the number that follows them; or a number.
NAME = regex.compile(
    rf"(?<=[\w,] |['’]){CAPITAL}(?:[ -]{CAPITAL})*(?: {NUMBER}\b)?|^\p{{Lu}}{{2,}}\b|{NUMBER}"
)
SPELLING = regex.compile(r"[sz]|(?<=o)u|(\w)(?=\1)|[ao](?=e)")  # where British and American words differ
NOUN = regex.compile(r"\p{Lu}\p{Ll}+(?:-\w+)*")


def spelled_out(question: Question, sources: list[IndexedSource]) -> Question:
    """With a name before its initials, where the sources have only the name.

    The name is a guess, so the initials stay, and `lacks_name` keeps the answer from being sure.
    """

    def in_full(initials: regex.Match[str]) -> str:
        texts = [text for s in sources for text in (s.source.title, *(each.text for each in s.sentences))]
        if any(initials[0] in text for text in texts):
            return initials[0]
        name = regex.compile(r"\b" + "[ -](?:of |and )?".join(rf"{each}\p{{Ll}}+" for each in initials[0]))
        return next(
            (f"{found[0]} {initials[0]}" for text in texts if (found := name.search(text))), initials[0]
        )

    text = INITIALS.sub(in_full, question.wording, count=MAX_INITIALS)
    return question if text == question.wording else replace(question, text=text)


def lacks_name(question: Question, source: IndexedSource, passage: Passage) -> bool:
    """Whether the question has a name or a number that neither the passage nor its page has.

    The ranker misses that: a page on Super Bowl 50 scores well for a question on Super Bowl 51.
    """
    wording, language = question.wording, source.language
    if wording.isupper() or (wording.istitle() and len(wording.split()) > 3):
        wording = wording.lower()
    if wording.islower():
        wording = WORD.sub(lambda word: _as_written(word[0], source), f"so {wording}")
    in_digits = terms(with_digits(passage.text, language), language)
    for name in NAME.findall(wording):
        wanted = set(terms(name, language))
        is_noun = language == "de" and NOUN.fullmatch(name)  # they all have a capital
        is_its_year = name == (source.source.published or "")[:4]  # news does not say which year it is
        if is_noun or is_its_year or wanted <= source.title_terms or (name.isdigit() and name in in_digits):
            continue
        # The words of a name must stand together: any long page has a king somewhere.
        if not set.intersection(*(positions_of(word, source) for word in content_words(name, language))):
            return True
    return False


def has_look_alike(text: str, lacking: Sequence[str]) -> bool:
    """Whether it has a word that the models may take for one that it lacks: hyperthyroid for hypothyroid.

    Words that differ in their endings are forms of one word.
    """
    held = set(WORD.findall(text.lower()))
    in_any_spelling = {SPELLING.sub("", each) for each in held}
    return any(
        get_close_matches(word, [e for e in held if (e[:3], e[-2:]) == (word[:3], word[-2:])], cutoff=0.7)
        for word in map(str.lower, lacking)
        if len(word) >= ALIKE_LETTERS and SPELLING.sub("", word) not in in_any_spelling
    )


def _as_written(word: str, source: IndexedSource) -> str:
    """With a capital if the page always gives it one, since people type names without."""
    positions = [at for term in terms(word, source.language) for at in source.index.get(term, ())[:SAMPLE]]
    texts = [source.sentences[at].text for at in positions]
    is_name = source.language != "de" and not any(word in each for each in texts)
    return word.title() if is_name and any(f" {word.title()}" in f" {each}" for each in texts) else word
