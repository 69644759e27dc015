"""The plan of a report that has no language model: the parts that the question names, or its pages have."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise

import regex

from fourgot_research.deep.subjects import pages_about
from fourgot_research.language.words import terms
from fourgot_research.retrieval.documents import Document
from fourgot_research.retrieval.passages import SECTION_NUMBER
from fourgot_research.retrieval.questions import Question
from fourgot_research.retrieval.ranking import Ranked, Ranking

PASSAGES = 300  # that are looked at, of each page
MAX_HEADING_TERMS = 6
SECTION_CHARACTERS = 40  # a heading with less prose below it is a part of the site, not of the subject
PHRASE_PASSAGES = 60
MIN_TOPICS = 3

CLAUSE = regex.compile(r"[\p{L}'’ -]+")
ENUMERATION = regex.compile(r"(?i)[,;?、，]|\. | (?:and|&|und|et|y) ")
HEADING = regex.compile(r"[\p{L}\d][^@:|=]*")
# Headings that pages on any subject have.
COMMONPLACE = set(
    terms("""note caution warning important tip see related references comments links external further reading
    introduction overview description conclusion summary contents example faq share read author navigation
    hinweis achtung siehe einleitung fazit""")
)


def find_subtopics(ranking: Ranking, subjects: list[str], count: int) -> list[str]:
    """What the question compares or lists, then headings and, if those are few, much-used phrases."""
    question, subject = ranking.question, set(terms(" ".join(subjects)))
    pages = pages_about(subjects, ranking.documents)
    passages = [each for each in ranking.passages if each.document in pages]
    titles = [side_name(side) for side in question.sides] or _listed_aspects(question, subject)
    covered = subject | set(terms(" ".join(titles)))
    for candidates, limit in ((_headings(passages, covered), count), (_phrases(passages), MIN_TOPICS)):
        for title in candidates:
            words = set(terms(title)) - subject
            if len(titles) < limit and 2 * len(words - covered - COMMONPLACE) > len(words):
                titles.append(title.capitalize() if title.isupper() and " " in title else title)
                covered |= words
    return titles[:count]


def side_name(side: Question) -> str:
    """One of the things that a question compares, as a title."""
    return _capitalised(side.side.strip("?.,"))


def _listed_aspects(question: Question, subject: set[str]) -> list[str]:
    """For "the costs, risks and benefits of heat pumps": Costs, Risks, Benefits."""
    aspects = []
    for part in ENUMERATION.split(question.wording.rpartition(": ")[2]):
        words = part.split()
        if own := [at for at, word in enumerate(words) if set(terms(word)) - subject]:
            aspects.append(_capitalised(" ".join(words[own[0] : own[-1] + 1]).rstrip(".!")))
    return list(dict.fromkeys(aspects)) if len(aspects) > 1 else []


def _headings(passages: list[Ranked], known: set[str]) -> list[str]:
    """First those that several pages have, and whose text bears on the question."""
    relevance: Counter[str] = Counter()
    for place, each in enumerate(passages):
        for heading in map(_without_number, each.passage.block.headings):
            relevance[heading] = max(relevance[heading], 1 + 100 // (5 + place))
    pages = [list(_sections(document)) for document in dict.fromkeys(each.document for each in passages)]
    shared = Counter(term for page in pages for term in {term for heading in page for term in terms(heading)})

    def worth(heading: str) -> int:
        others = min((shared[term] - 1 for term in terms(heading) if term not in known), default=0)
        return relevance[heading] * (1 + others)

    return sorted(
        (heading for page in pages for heading in page if relevance[heading]), key=worth, reverse=True
    )


def _sections(document: Document) -> Iterator[str]:
    """The headings of a page that name a part of its subject."""
    prose: Counter[str] = Counter()
    for passage in islice(document.passages(), PASSAGES):
        if passage.block.is_prose and not passage.block.is_reply:
            for heading in passage.block.headings[-2:]:
                prose[_without_number(heading)] += len(passage.text)
    for heading, characters in prose.items():
        words = set(terms(heading))
        is_title = words <= document.title_terms
        is_short = len(words) <= MAX_HEADING_TERMS
        if characters >= SECTION_CHARACTERS and is_short and HEADING.fullmatch(heading) and not is_title:
            yield heading


def _phrases(passages: list[Ranked]) -> list[str]:
    """Pairs of words in the best passages, by the number of pages that have them."""
    pages: defaultdict[str, list[Document]] = defaultdict(list)
    for each in passages[:PHRASE_PASSAGES]:
        for clause in CLAUSE.findall(each.passage.text):
            for pair in pairwise(clause.split()):
                if all(terms(word) and len(word) > 2 for word in pair):
                    pages[" ".join(pair)].append(each.document)
    repeated = [phrase for phrase, found in pages.items() if len(found) > 1]
    repeated.sort(key=lambda phrase: (len(set(pages[phrase])), len(pages[phrase])), reverse=True)
    return list(map(_capitalised, repeated))


def _without_number(heading: str) -> str:
    return SECTION_NUMBER.sub("", heading).strip(" :")


def _capitalised(title: str) -> str:
    return title[:1].upper() + title[1:]
