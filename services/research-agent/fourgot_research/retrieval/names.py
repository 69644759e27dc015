"""The wrong thing of the same kind: a page on Super Bowl 50 scores well for a question on Super Bowl 51."""

import regex

from fourgot.text.terms import content_words, terms
from fourgot_research.language.numbers import with_digits
from fourgot_research.retrieval.bm25 import positions_of
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.passages import Passage
from fourgot_research.retrieval.question import Question

SAMPLE = 20  # sentences

WORD = regex.compile(r"\p{L}+")
CAPITAL = r"\p{Lu}[\p{L}\p{M}]*"
NUMBER = r"\d+(?:[.,]\d+)*"
# Capitals in mid-sentence, with the number that follows them; or a number.
NAME = regex.compile(
    rf"(?<=[\w,] |['’]){CAPITAL}(?:[ -]{CAPITAL})*(?: {NUMBER}\b)?|^\p{{Lu}}{{2,}}\b|{NUMBER}"
)
NOUN = regex.compile(r"\p{Lu}\p{Ll}+(?:-\w+)*")


def lacks_name(question: Question, source: IndexedSource, passage: Passage) -> bool:
    """Whether the question has a name or a number that neither the passage nor its page has."""
    wording, language = question.wording, source.language
    if wording.isupper() or (wording.istitle() and len(wording.split()) > 3):
        wording = wording.lower()
    if wording.islower():
        wording = WORD.sub(lambda word: _as_written(word[0], source), f"so {wording}")
    in_digits = terms(with_digits(passage.text, language), language)
    for name in NAME.findall(wording):
        wanted = set(terms(name, language))
        is_noun = language == "de" and NOUN.fullmatch(name)  # they all have a capital
        if is_noun or wanted <= source.title_terms or (name.isdigit() and name in in_digits):
            continue
        # The words of a name must stand together: any long page has a king somewhere.
        if not set.intersection(*(positions_of(word, source) for word in content_words(name, language))):
            return True
    return False


def _as_written(word: str, source: IndexedSource) -> str:
    """With a capital if the page always gives it one, since people type names without."""
    positions = [at for term in terms(word, source.language) for at in source.index.get(term, ())[:SAMPLE]]
    texts = [source.sentences[at].text for at in positions]
    is_name = source.language != "de" and not any(word in each for each in texts)
    return word.title() if is_name and any(f" {word.title()}" in f" {each}" for each in texts) else word
