"""The checker's opinion of a claim, weighed against what its words showed.

The model is good at noticing a contradiction or a paraphrase, and poor at following support that is
spread over a page. So the longer a claim is, the more its words decide. What neither settles is unchecked.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from fourgot.messages.answers import Doubt, Verdict
from fourgot.text.terms import terms
from fourgot_research.citations.attribution import Attribution, joint_score
from fourgot_research.citations.figures import respell_figures
from fourgot_research.citations.matching import (
    MATCH_SCORE,
    Evidence,
    Statement,
    changes_sign_or_unit,
    find_doubt,
    repeats_output,
)
from fourgot_research.citations.meaning import changes_negation, keeps_meaning
from fourgot_research.inference.service import Entailment, LocalModels

# How likely the checker must find it that a passage supports the claim, to overrule...
OVER_FEW_WORDS = 0.05
OVER_CONTRADICTION = 0.9
OVER_MISSING_FIGURE = 0.99
# ...and that it contradicts the claim, when it sees all that the claim rests on, or only a part.
CONTRADICTS_WHOLE = 0.8
CONTRADICTS_PART = 0.99
VOUCHES = 0.5  # with less support, a claim may be spared its mark, but is not called supported

SHORT_TERMS = 7  # with so few, one that the sentence lacks makes it a different claim
WHOLE_SHARE = 0.8  # of a longer claim's terms in one sentence
LONG_MATCH_SCORE = 0.48  # a long claim shares words with any page on its topic
RANKED_SENTENCES = 12
# The ranker's score for a sentence on the claim's subject, and for one that nearly restates it.
SAME_SUBJECT_SCORE = -6
SAME_POINT_SCORE = 2.5

REFERS_BACK = regex.compile(r"(?i:\b(?:its?|s?he|they|his|her|their)\b)|(?:^|, )(?:[Tt]he|This) \p{Ll}")
NAME = regex.compile(r"\p{Lu}[\w'’]*(?: (?:(?:of|the|at|or) )?\p{Lu}[\w'’]*)*")


class Finding(NamedTuple):
    verdict: Verdict
    doubt: Doubt | None
    matches: Sequence[Evidence]


class Premise(NamedTuple):
    """What the checker reads: the passages of these matches, after a few words on their subject."""

    matches: Sequence[Evidence]
    subject: str = ""

    def __str__(self) -> str:
        sentences = [each.page.sentences[at].text for each in self.matches for at in sorted(each.passage)]
        return " ".join([f"{self.subject}."] * bool(self.subject) + sentences)


def by_words(statement: Statement, attribution: Attribution) -> Finding:
    matches = attribution.matches
    if attribution.doubt:
        return Finding("not-found", attribution.doubt, matches)
    is_output = repeats_output(statement, matches[0].page)
    vouches = is_output or keeps_meaning(statement.text, str(Premise(matches)), statement.language)
    return Finding("supported" if vouches else "unchecked", None, matches)


async def verify(statement: Statement, attribution: Attribution, models: LocalModels) -> Finding:
    """The finding by words alone, if the checker cannot be used."""
    matches = attribution.matches or attribution.runners_up[:1]
    is_plain = attribution.doubt == "quotation" or changes_sign_or_unit(statement, attribution.matches)
    if is_plain or not (matches and matches[0].page.sentences) or repeats_output(statement, matches[0].page):
        return by_words(statement, attribution)
    best = matches[0]
    sentence = best._replace(passage=best.passage[:1])
    opinions = await _compare(statement, [Premise([sentence]), Premise(matches)], models)
    if opinions is None:
        return by_words(statement, attribution)

    score, doubt = joint_score(statement, matches), find_doubt(statement, matches)
    is_short = len(statement.terms) <= SHORT_TERMS
    held = {term for at in sentence.passage for term in best.page.sentences[at].terms} & statement.terms
    is_negated = changes_negation(statement.text, str(Premise(matches)), statement.language)
    sees_whole = is_short or is_negated or len(held) >= WHOLE_SHARE * len(statement.terms)
    limit = CONTRADICTS_WHOLE if sees_whole else CONTRADICTS_PART
    is_contradicted = bool(held) and all(each.contradicts >= limit for each in opinions)
    words_suffice = held == statement.terms if is_short else score >= LONG_MATCH_SCORE
    if words_suffice and score >= MATCH_SCORE and not (is_contradicted or is_negated or doubt):
        return Finding("supported", None, matches)

    needed = OVER_MISSING_FIGURE if doubt else OVER_CONTRADICTION if is_contradicted else OVER_FEW_WORDS
    support = max(each.supports for each in opinions)
    grounds: Sequence[Evidence] = matches
    if support >= max(needed, VOUCHES):
        return Finding("supported", None, matches)
    closest, closeness = await _closest_sentence(statement, best, models)
    for premise in _other_premises(statement, best, closest, attribution.runners_up):
        if (said := await _compare(statement, [premise], models)) and said[0].supports > support:
            support, grounds = said[0].supports, premise.matches
        if support >= max(needed, VOUCHES):
            return Finding("supported", None, grounds)
    if support >= needed:
        return Finding("unchecked", None, grounds)

    # The checker also takes any two unrelated sentences for a contradiction.
    if is_contradicted and (score >= MATCH_SCORE or closeness >= SAME_SUBJECT_SCORE):
        return Finding("contradicted", "no-match", [sentence])
    if doubt and score >= MATCH_SCORE:
        if is_short and opinions[-1].contradicts >= CONTRADICTS_PART:  # its figure is in another sentence
            return Finding("contradicted", "no-match", matches)
        return Finding("not-found", doubt, matches)
    # A long claim that is close to one sentence is as often one that the page has only a part of.
    if not doubt and (words_suffice or (is_short and closeness >= SAME_POINT_SCORE)):
        return Finding("unchecked", None, attribution.matches or [closest])
    return Finding("not-found", "no-match", [])


async def _closest_sentence(
    statement: Statement, best: Evidence, models: LocalModels
) -> tuple[Evidence, float]:
    """The page's closest by meaning, and its score."""
    sentences = best.page.sentences
    pool = [*dict.fromkeys([*best.candidates, *range(len(sentences))[:RANKED_SENTENCES]])][:RANKED_SENTENCES]
    scores = await models.rank(
        statement.text, [sentences[at].text for at in pool], language=statement.language
    )
    score, at = max(zip(scores, pool, strict=True)) if scores else (-math.inf, pool[0])
    return best._replace(passage=[at]), score


def _other_premises(
    statement: Statement, best: Evidence, closest: Evidence, runners_up: list[Evidence]
) -> Iterator[Premise]:
    """Where else support may be: in the passage's context, in other words, or in another source."""
    for at in best.passage[:1]:
        yield Premise([best._replace(passage=[at, at - 1] if at else [at])], best.page.source.title)
    yield Premise([closest], _unnamed_subject(statement, closest))
    yield from (Premise([other]) for other in runners_up if other.page is not best.page and other.passage)


def _unnamed_subject(statement: Statement, match: Evidence) -> str:
    """The claim's name for what the sentence calls "it", "the film" or "Reyes", if the page has named it."""
    page = match.page
    sentence = page.sentences[match.passage[0]]
    name = next((name for name in NAME.findall(statement.text) if {*terms(name)} - {*sentence.terms}), "")
    before = {term for each in page.sentences[: match.passage[0]] for term in each.terms}
    can_mean = (before | page.title_terms).issuperset(terms(name))
    has_surname = bool(name) and name.split()[-1] in NAME.findall(sentence.text)
    return name if can_mean and (has_surname or REFERS_BACK.search(sentence.text)) else ""


async def _compare(
    statement: Statement, premises: list[Premise], models: LocalModels
) -> list[Entailment] | None:
    claim = statement.text
    passages = dict.fromkeys(respell_figures(str(premise), claim) for premise in premises)
    return await models.compare([(passage, claim) for passage in passages], language=statement.language)
