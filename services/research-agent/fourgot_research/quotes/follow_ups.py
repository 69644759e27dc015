"""What else the sources can answer: the headings of sections that the answer has not used."""

from fourgot.text.terms import terms
from fourgot_research.retrieval.passages import SECTION_NUMBER
from fourgot_research.retrieval.rank import Ranking
from fourgot_research.retrieval.sections import TITLE_LEVEL, Section
from fourgot_research.retrieval.sentences import length

MAX_FOLLOW_UPS = 3
ANSWERING = 3  # passages
MAX_CHARACTERS = 90
SECTION_CHARACTERS = 120  # a heading with less below it is a part of the site, not of the subject


def suggest_follow_ups(ranking: Ranking) -> list[str]:
    """Headings that are questions come first, and then those nearest to what was asked."""
    if not ranking.found:
        return []
    best = [each for each in ranking.passages[:ANSWERING] if each.share >= ranking.passages[0].share / 4]
    used = {heading for each in best for heading in each.passage.section.headings}
    sources = {each.source for each in best}
    offered: list[str] = []
    said = [
        set(terms(each, best[0].source.language))
        for each in (ranking.question.text, *ranking.question.earlier)
    ]
    sections = {each.passage.section: each.source for each in ranking.passages if each.source in sources}
    for section in sorted(
        filter(_is_topic, sections), key=lambda each: not each.headings[-1].text.endswith("?")
    ):
        heading, source = section.headings[-1], sections[section]
        words = set(heading.terms)
        text = SECTION_NUMBER.sub("", heading.text).strip(" :")
        # "Leave a reply" shares no word with the page's subject.
        is_on_subject = not words.isdisjoint(source.title_terms | said[0]) or not source.source.url
        is_new = all(len(words - each) > len(words) / 3 for each in said) and not words <= source.title_terms
        if heading not in used and is_on_subject and is_new and len(offered) < MAX_FOLLOW_UPS:
            offered.append(text)
            said.append(words)
    return offered


def _is_topic(section: Section) -> bool:
    if not section.headings or length(section.own) < SECTION_CHARACTERS:
        return False
    heading = section.headings[-1]
    is_heading = section.level < TITLE_LEVEL or heading.text.endswith("?")
    is_offer = any(sign in heading.text for sign in "$€£%")
    return (
        is_heading and not is_offer and heading.block.role == "body" and len(heading.text) <= MAX_CHARACTERS
    )
