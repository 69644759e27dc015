"""The wrong thing of the same kind: a page on Super Bowl 50 scores well for a question on Super Bowl 51."""

import regex

from fourgot.text.terms import terms
from fourgot_research.language.numbers import with_digits
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.passages import Passage
from fourgot_research.retrieval.question import Question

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
    nearby = source.title_terms.union(terms(with_digits(passage.text, language), language))
    for name in NAME.findall(wording):
        if question.language == "de" and NOUN.fullmatch(name):  # all nouns have a capital
            continue
        # The words of a name must stand together: any long page has a king somewhere.
        wanted = set(terms(name, language))
        holding = [set(source.index.get(term, ())) for term in wanted]
        if not (wanted <= nearby or set.intersection(*holding)):
            return True
    return False
