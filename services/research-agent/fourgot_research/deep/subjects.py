"""What a question is about. A search also finds pages that only share a word with it."""

from fourgot_research.language.words import terms
from fourgot_research.retrieval.documents import Document
from fourgot_research.retrieval.ranking import Ranking

BEST_PAGES = 3
OPENING_CHARACTERS = 8000
MAX_MISSING = 0.5  # of the question, for the best page to be about it at all


def find_subjects(ranking: Ranking) -> list[str]:
    """A few of the question's words, such as "Varda bridge". A comparison has one subject for each side."""
    return list(dict.fromkeys(filter(None, map(_subject, ranking.parts or [ranking]))))


def pages_about(subjects: list[str], documents: list[Document]) -> list[Document]:
    """Those that name one of the subjects early on. With no subject, all."""

    def is_about(page: Document) -> bool:
        words = {*page.title_terms, *terms(page.text[:OPENING_CHARACTERS])}
        return any(words.issuperset(terms(subject)) for subject in subjects)

    return list(filter(is_about, documents)) if subjects else documents


def _subject(ranking: Ranking) -> str:
    """The question's words that most of the best pages have in their titles."""
    matches = [each.match for each in ranking.passages if each.match.held]
    best = list(dict.fromkeys(match.document for match in matches))[:BEST_PAGES]
    asked = set(ranking.question.weights)
    shared = {term for term in asked if 2 * sum(term in page.title_terms for page in best) >= len(best)}
    if not shared:
        shared = set(matches[0].held) if matches[0].missing <= MAX_MISSING else asked
    return " ".join(word for word in ranking.question.keywords.split() if shared & set(terms(word)))
