"""A report's outline with no language model: its subject, the parts asked for, and those of its pages."""

from collections import Counter
from collections.abc import Iterator

import regex

from fourgot.text.terms import content_words, terms
from fourgot_research.deep.digest import ADVERTISING
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.passages import SECTION_NUMBER
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.rank import Ranking
from fourgot_research.retrieval.sentences import length

BEST_PAGES = 3
SUBJECT_WORDS = 2
MAX_HEADING_TERMS = 6
MAX_INITIALS = 5
SECTION_CHARACTERS = 40  # a heading with less prose below it is a part of the site, not of the subject

NAME = regex.compile(r"(?<=[\p{L},] )(?:\p{Lu}|\d)\w*")
ENUMERATION = regex.compile(r"(?i)[,;?、，]|\. | (?:and|&|und|et|y) ")
HEADING = regex.compile(r"[\p{L}\d][^@:|=!]*")
SELF_REFERENCE = regex.compile(r"(?i)\b(?:this|our|we)\b")  # "This guide contains"
# Headings that pages on any subject have.
COMMONPLACE = """note caution warning important tip see related references comments links external further
    reading introduction overview description conclusion summary contents example faq share read author post
    navigation reply hinweis achtung siehe einleitung fazit überblick
    voir aussi références véase también referencias"""


def find_subjects(ranking: Ranking) -> list[str]:
    """A few of the question's words, such as "Varda bridge". Each side or clause has its own."""
    return list(filter(None, (each.question.side or _subject(each) for each in ranking.parts or [ranking])))


def pages_about(subjects: list[str], sources: list[IndexedSource]) -> list[IndexedSource]:
    """Those that name a subject in their title, or in several sentences. With no subject, all."""

    def is_about(page: IndexedSource, subject: str) -> bool:
        words = set(terms(subject, page.language)) - {(page.source.published or "")[:4]}  # news names no year
        if not (rest := words - page.title_terms):
            return True
        naming = set.intersection(*(set(page.index.get(word, ())) for word in rest))
        is_brief = len(page.passages) <= BEST_PAGES or page.source.kind != "page"
        return len(naming) >= (1 if is_brief or rest != words else 2)

    return [page for page in sources if not subjects or any(is_about(page, each) for each in subjects)]


def asked_parts(question: Question, subjects: list[str]) -> list[str]:
    """What it compares, asks in turn or lists. For "the costs and risks of heat pumps": Costs, Risks."""
    if question.sides or question.clauses:
        return [title_of(part) for part in question.sides or question.clauses]
    subject, parts = set(terms(" ".join(subjects), question.language)), []
    for part in ENUMERATION.split(question.wording.rpartition(": ")[2]):
        words = part.split()
        if own := [at for at, word in enumerate(words) if set(terms(word, question.language)) - subject]:
            parts.append(_capitalised(" ".join(words[own[0] : own[-1] + 1]).rstrip(".!")))
    return list(dict.fromkeys(parts)) if len(parts) > 1 else []


def title_of(part: Question) -> str:
    return _capitalised(part.side.strip("?.,") or part.wording)


def page_parts(ranking: Ranking, subjects: list[str]) -> Iterator[str]:
    """The pages' own headings, first those that several have and whose text bears on the question."""
    language = ranking.question.language
    subject = set(terms(" ".join(subjects), language))
    covered = subject | set(terms(COMMONPLACE, language))
    pages = [list(_headings(page, subjects)) for page in pages_about(subjects, ranking.sources)]
    shared = Counter(term for page in pages for term in set(terms(" ".join(page), language)))
    relevance: Counter[str] = Counter()
    for place, each in enumerate(ranking.passages):
        for heading in (_plain(sentence.text) for sentence in each.passage.section.headings):
            relevance[heading] = max(relevance[heading], 100 // (5 + place))

    def worth(heading: str) -> int:
        others = min((shared[term] for term in terms(heading, language) if term not in subject), default=0)
        return (1 + relevance[heading]) * others

    for heading in sorted((heading for page in pages for heading in page), key=worth, reverse=True):
        words = set(terms(heading, language)) - subject
        if 2 * len(words - covered) > len(words):
            covered |= words
            yield heading.capitalize() if heading.isupper() and len(heading) > MAX_INITIALS else heading


def _subject(ranking: Ranking) -> str:
    """The question's names, and its words that most of the best pages have in their titles.

    A search also finds pages that only share a word with the question. Where they do not answer it and
    lack one of its words, all its words are the subject, and so none of those pages is about it.
    """
    question = ranking.question
    best = list(dict.fromkeys(each.source for each in ranking.passages))[:BEST_PAGES]
    words = content_words(question.standalone, question.language)
    is_capitalised = question.language == "de" or question.wording.istitle()
    names = [] if is_capitalised else NAME.findall(question.standalone)

    def is_in_titles(word: str) -> bool:
        return 2 * sum(page.title_terms.issuperset(terms(word, page.language)) for page in best) > len(best)

    subject = [word for word in words if word in names or is_in_titles(word)]
    listed = content_words(" ".join(asked_parts(question, subject)).lower(), question.language)
    rest = [word for word in words if word in subject or word.lower() not in listed]
    if ranking.found and not subject:  # the pages answer, though their titles are about something wider
        passage = ranking.passages[0].passage
        held = set(terms(" ".join([*passage.headings, passage.text]), best[0].language))
        subject = [word for word in rest if held.issuperset(terms(word, best[0].language))]
    has_all = any(all(term in page.index for term in terms(" ".join(rest), page.language)) for page in best)
    is_only_a_subject = len(rest) <= SUBJECT_WORDS and not question.wording.endswith("?")  # "newborn sleep"
    return " ".join(subject if subject and (ranking.found or has_all) and not is_only_a_subject else rest)


def _headings(page: IndexedSource, subjects: list[str]) -> Iterator[str]:
    """Those that name a part of the subject. A page may have only a section or two on it."""
    untitled = set(terms(" ".join(subjects), page.language)) - page.title_terms
    for section in page.sections:
        if not section.headings or (heading := section.headings[-1]).block.role != "body":
            continue
        prose = [each for each in section.own if not ADVERTISING.search(each.text)]
        if SELF_REFERENCE.search(heading.text) or not untitled.issubset(
            term for each in (*section.headings, *prose) for term in each.terms
        ):
            continue
        is_part = len(heading.terms) <= MAX_HEADING_TERMS and not page.title_terms.issuperset(heading.terms)
        is_worded = HEADING.fullmatch(_plain(heading.text)) and not ADVERTISING.search(heading.text)
        if is_part and is_worded and length(prose) >= max(SECTION_CHARACTERS, length(section.own) * 0.8):
            yield _plain(heading.text)


def _plain(heading: str) -> str:
    return SECTION_NUMBER.sub("", heading).strip(" :")


def _capitalised(title: str) -> str:
    return title[:1].upper() + title[1:]
