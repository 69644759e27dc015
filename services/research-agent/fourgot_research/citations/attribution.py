"""Which sources a sentence is credited to: those that it cites, unless others match it clearly better."""

from collections.abc import Sequence
from typing import NamedTuple

from fourgot.messages.answers import Doubt
from fourgot_research.citations.matching import MATCH_SCORE, Evidence, Statement, find_doubt, match
from fourgot_research.retrieval.index import IndexedSource

ALTERNATIVES = 3
NEW_SHARE = 0.25  # of the terms, and two at least, is what a further source must add
CHANGE_COST = 0.15  # for each source that the model did not cite
DOUBT_COST = 0.3


class Attribution(NamedTuple):
    matches: list[Evidence]
    doubt: Doubt | None
    runners_up: list[Evidence]  # the closest sources, however poorly they match: those cited first


def attribute(statement: Statement, cited: set[int], sources: list[IndexedSource]) -> Attribution:
    matches = sorted((match(statement, page) for page in sources), key=lambda each: -each.score)
    matching = [each for each in matches if each.score >= MATCH_SCORE][:ALTERNATIVES]
    groups = [
        _contributing(statement, [each for each in matches if each.page.source.number in cited]),
        *([each] for each in matching),
    ]
    # A second source is added only for a figure or a quotation. Adding one for its words would lend
    # credit to a sentence in which a model has run two unrelated pages together.
    if matching and find_doubt(statement, matching[:1]):
        groups += [_contributing(statement, [matching[0], other]) for other in matches[1:ALTERNATIVES]]

    def merit(option: Attribution) -> float:
        changes = sum(each.page.source.number not in cited for each in option.matches)
        return (
            joint_score(statement, option.matches) - CHANGE_COST * changes - DOUBT_COST * bool(option.doubt)
        )

    runners_up = sorted(matches, key=lambda each: each.page.source.number not in cited)[:ALTERNATIVES]
    options = [
        Attribution(group, find_doubt(statement, group), runners_up)
        for group in groups
        if group and joint_score(statement, group) >= MATCH_SCORE
    ]
    return max(options, key=merit, default=Attribution([], "no-match", runners_up))


def _contributing(statement: Statement, matches: list[Evidence]) -> list[Evidence]:
    """Those that match the whole sentence, or a part of it that the better ones lack."""
    kept: list[Evidence] = []
    found: set[str] = set()
    for each in matches:
        if each.score >= MATCH_SCORE or len(each.found - found) >= max(2, NEW_SHARE * len(statement.terms)):
            kept.append(each)
            found |= each.found
    return kept


def joint_score(statement: Statement, group: Sequence[Evidence]) -> float:
    """The best match's score, as it would be if its passage and page held the others' terms too."""
    added = {term for each in group[1:] for term in each.found} - group[0].found
    return group[0].score + 2 / 3 * len(added) / max(1, len(statement.terms))
