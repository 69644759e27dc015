"""A subject's parts, as its pages give them: the plan of a report that has no language model."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise

import regex

from fourgot_research.evidence import Document, Ranking
from fourgot_research.evidence.passages import SECTION_NUMBER
from fourgot_research.evidence.words import terms

PASSAGES = 300  # that are looked at, of each page
MAX_HEADING_TERMS = 6
SECTION_CHARACTERS = 40  # a heading with less prose below it is a part of the site, not of the subject
PHRASE_PASSAGES = 60
MIN_TOPICS = 3

CLAUSE = regex.compile(r"[\p{L}'’ -]+")


def find_subtopics(ranking: Ranking, count: int) -> list[str]:
    """The sides of a comparison, then headings and, if those are few, phrases that several pages use."""
    asked = set(ranking.question.weights)
    titles = [side.side.strip("?.,") for side in ranking.question.sides]
    covered = set(asked)
    for candidates, limit in ((_headings(ranking), count), (_phrases(ranking), MIN_TOPICS)):
        for title in candidates:
            new = set(terms(title)) - asked
            if len(titles) < limit and 2 * len(new - covered) > len(new):
                titles.append(title[0].upper() + title[1:])
                covered |= new
    return titles


def _headings(ranking: Ranking) -> list[str]:
    """First those that several pages have, and whose text bears on the question."""
    relevance: Counter[str] = Counter()
    for place, each in enumerate(ranking.passages):
        for heading in map(_without_number, each.passage.block.headings):
            relevance[heading] = max(relevance[heading], 1 + 100 // (5 + place))
    pages = [list(_sections(document)) for document in ranking.documents]
    shared = Counter(term for page in pages for term in {term for heading in page for term in terms(heading)})
    asked = ranking.question.weights

    def worth(heading: str) -> int:
        others = min((shared[term] - 1 for term in terms(heading) if term not in asked), default=0)
        return relevance[heading] * (1 + others)

    return sorted(
        (heading for page in pages for heading in page if relevance[heading]), key=worth, reverse=True
    )


def _sections(document: Document) -> Iterator[str]:
    prose: Counter[str] = Counter()
    for passage in islice(document.passages(), PASSAGES):
        if passage.block.is_prose and not passage.block.is_reply:
            for heading in passage.block.headings[-2:]:
                prose[_without_number(heading)] += len(passage.text)
    for heading, characters in prose.items():
        words = set(terms(heading))
        is_title = words <= document.title_terms
        if characters >= SECTION_CHARACTERS and len(words) <= MAX_HEADING_TERMS and not is_title:
            yield heading


def _phrases(ranking: Ranking) -> list[str]:
    """Pairs of words in the best passages, by the number of pages that have them."""
    pages: defaultdict[str, list[Document]] = defaultdict(list)
    for each in ranking.passages[:PHRASE_PASSAGES]:
        for clause in CLAUSE.findall(each.passage.text):
            for pair in pairwise(clause.split()):
                if all(terms(word) and len(word) > 2 for word in pair):
                    pages[" ".join(pair)].append(each.document)
    repeated = [phrase for phrase, found in pages.items() if len(found) > 1]
    return sorted(repeated, key=lambda phrase: (len(set(pages[phrase])), len(pages[phrase])), reverse=True)


def _without_number(heading: str) -> str:
    return SECTION_NUMBER.sub("", heading).strip(" :")
