"""How much is quoted around a passage: a few sentences for a fact, every step, the whole list."""

from itertools import takewhile

import regex

from fourgot.documents import Code, List, Table
from fourgot_research.quotes.writing import Quote
from fourgot_research.retrieval.candidates import Ranked
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.sections import gist
from fourgot_research.retrieval.sentences import Sentence, length

SHORT_CHARACTERS = 400  # a list or code of this length is quoted whole, even for a fact

REFERS_BACK = regex.compile(
    r"(?:It|Its|This|That|These|Those|They|Their|He|His|She|Her|Such|Both|But|However|Er|Sie|Dies\w*|Il|Elle)\b"
)


def shortest_quote(ranked: Ranked) -> Quote:
    """The best sentence, with what it cannot be understood without."""
    passage, best = ranked.passage, ranked.best_sentence
    if passage.kind not in ("prose", "list"):
        return _quote(ranked, [*passage.lead, *passage.sentences])
    return _quote(ranked, _with_antecedent(ranked, [best]))


def full_quote(ranked: Ranked, question: Question, characters: int) -> Quote:
    """With as much of what surrounds it as the question calls for, and as there is room for."""
    passage, wants_many = ranked.passage, question.shape != "fact"
    characters -= length(passage.lead)
    if passage.kind == "section":
        return _quote(ranked, [*passage.lead, *gist(passage.whole, passage.section, characters)])
    if passage.is_prose:
        sentences = [ranked.best_sentence, *_with_antecedent(ranked, passage.sentences)]
    elif passage.kind != "row" and length(passage.whole) <= (characters if wants_many else SHORT_CHARACTERS):
        sentences = [*passage.lead, *passage.whole]
    else:
        sentences = [*passage.lead, *passage.sentences]
    if sentences[-1] is passage.whole[-1] and (following := _next_block(ranked)):
        is_example = passage.is_prose and wants_many and isinstance(following[0].block, List | Code)
        is_announced = sentences[-1].text.endswith((":", "：")) and passage.kind in ("prose", "list")
        if is_example or is_announced:
            sentences += gist(following, passage.section, characters - length(sentences))
    return _quote(ranked, sentences)


def _quote(ranked: Ranked, sentences: list[Sentence]) -> Quote:
    # A line that only happens to stand above a list or a table does not introduce it.
    lead = ranked.passage.lead
    if lead and not ranked.passage.is_prose and not _introduces(lead[0], ranked):
        sentences = [each for each in sentences if each is not lead[0]] or sentences
    in_order = sorted(set(sentences), key=lambda each: each.position)
    target = ranked.best_sentence if ranked.best_sentence in in_order else None
    return Quote(ranked.source, in_order, target, _heading(ranked, in_order))


def _introduces(lead: Sentence, ranked: Ranked) -> bool:
    is_needed = ranked.passage.kind == "code" or isinstance(lead.block, Table)
    return is_needed or lead.text.endswith((":", "：")) or lead.text == lead.line.text


def _heading(ranked: Ranked, sentences: list[Sentence]) -> Sentence | None:
    """The one above the quote, unless the quote is prose that does without it."""
    section = ranked.passage.section
    if not section.headings or section.headings[-1].text in ranked.source.source.title:
        return None
    heading = section.headings[-1]
    is_needed = not ranked.passage.is_prose or sentences[0] is section.own[0]
    is_news = not {term for each in sentences for term in each.terms}.issuperset(heading.terms)
    return heading if is_news and (is_needed or ranked.signals.get("words in heading")) else None


def _with_antecedent(ranked: Ranked, sentences: list[Sentence]) -> list[Sentence]:
    before = [
        each
        for each in (*ranked.passage.lead, *ranked.passage.sentences)
        if each.position < sentences[0].position
    ]
    return [*before[-1:], *sentences] if REFERS_BACK.match(sentences[0].text) else sentences[:]


def _next_block(ranked: Ranked) -> list[Sentence]:
    """The one that follows the passage's in the same section."""
    own = ranked.passage.section.own
    following = own[own.index(ranked.passage.whole[-1]) + 1 :]
    return list(takewhile(lambda each: each.block is following[0].block, following))
