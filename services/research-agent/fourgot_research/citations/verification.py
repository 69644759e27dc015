"""The checker's opinion of a claim, weighed against what its words showed.

The model is good at noticing a contradiction or a paraphrase, and poor at following support that is
spread over a page. So the longer a claim is, the more its words decide.
"""

from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

import regex

from fourgot.messages.answers import Doubt, Verdict
from fourgot.text.terms import terms
from fourgot_research.citations.attribution import Attribution, joint_score
from fourgot_research.citations.figures import respell_figures
from fourgot_research.citations.matching import (
    MATCH_SCORE,
    PASSAGE_SENTENCES,
    Evidence,
    Statement,
    find_doubt,
    repeats_output,
)
from fourgot_research.citations.meaning import keeps_meaning
from fourgot_research.inference.service import Entailment, LocalModels

# How likely the checker must find it that a passage supports the claim, to overrule...
OVER_FEW_WORDS = 0.1
OVER_CONTRADICTION = 0.5
OVER_MISSING_FIGURE = 0.99
# ...and that it contradicts the claim, when it sees all that the claim rests on, or only a part.
CONTRADICTS_WHOLE = 0.8
CONTRADICTS_PART = 0.99

SHORT_TERMS = 7  # with so few, one that the sentence lacks makes it a different claim
WHOLE_SHARE = 0.8  # of a longer claim's terms in one sentence
LONG_MATCH_SCORE = 0.48  # a long claim shares words with any page on its topic
RANKED_SENTENCES = 12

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
    if not matches or attribution.doubt == "quotation" or repeats_output(statement, matches[0].page):
        return by_words(statement, attribution)
    opening = [Premise([matches[0]._replace(passage=matches[0].passage[:1])]), Premise(matches)]
    opinions = await _compare(statement, opening, models)
    if opinions is None:
        return by_words(statement, attribution)

    finding = _weigh(statement, matches, min(each.contradicts for each in opinions))
    if finding.verdict == "supported":
        return finding
    needed = max(
        OVER_CONTRADICTION if finding.verdict == "contradicted" else OVER_FEW_WORDS,
        OVER_MISSING_FIGURE if find_doubt(statement, matches) else 0,
    )
    if any(each.supports >= needed for each in opinions):
        return Finding("supported", None, matches)
    async for premise in _other_premises(statement, matches[0], attribution.runners_up, models):
        opinions = await _compare(statement, [premise], models)
        if opinions and opinions[0].supports >= needed:
            return Finding("supported", None, premise.matches)
    return finding


def _weigh(statement: Statement, matches: Sequence[Evidence], contradicts: float) -> Finding:
    """The finding if no passage turns out to support the claim."""
    best, size = matches[0], len(statement.terms)
    score = joint_score(statement, matches)
    if score < MATCH_SCORE:
        return Finding("not-found", "no-match", [])
    in_sentence = statement.terms.intersection(best.page.sentences[best.passage[0]].terms)
    sees_whole = size <= SHORT_TERMS or len(in_sentence) >= WHOLE_SHARE * size
    if contradicts >= (CONTRADICTS_WHOLE if sees_whole else CONTRADICTS_PART):
        return Finding("contradicted", "no-match", [best._replace(passage=best.passage[:1])])
    if doubt := find_doubt(statement, matches):
        return Finding("not-found", doubt, matches)
    words_suffice = in_sentence == statement.terms if size <= SHORT_TERMS else score >= LONG_MATCH_SCORE
    return Finding("supported", None, matches) if words_suffice else Finding("not-found", "no-match", [])


async def _other_premises(
    statement: Statement, best: Evidence, runners_up: list[Evidence], models: LocalModels
) -> AsyncIterator[Premise]:
    """Where else support may be: in the passage's context, in other words, or in another source."""
    page = best.page
    if best.passage:
        at = best.passage[0]
        yield Premise([best._replace(passage=[at, at - 1] if at else [at])], page.source.title)
    pool = [*best.candidates, *range(min(RANKED_SENTENCES, len(page.sentences)))]
    pool = list(dict.fromkeys(pool))[:RANKED_SENTENCES]
    if len(pool) > 1:
        scores = await models.rank(
            statement.text, [page.sentences[at].text for at in pool], language=statement.language
        )
        pool = [at for _, at in sorted(zip(scores or [], pool, strict=False), reverse=True)] or pool
    if pool:
        closest = best._replace(passage=pool[:1])
        yield Premise([closest], _unnamed_subject(statement, closest))
    if len(pool) > 1:
        yield Premise([best._replace(passage=pool[:PASSAGE_SENTENCES])])
    for other in runners_up:
        if other.page is not page and other.passage:
            yield Premise([other])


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
