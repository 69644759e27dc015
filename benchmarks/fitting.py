"""Fits the weights that order passages and say how sure an answer is: python -m benchmarks.fitting

It rewrites retrieval/weights.json, and prints figures that are cross-validated by page. Run it after any
change to the signals, the passages or the default models.
"""

import asyncio
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from benchmarks import questions
from benchmarks.questions import Case, plain
from benchmarks.quoting import Trial, attempt, everyday_measures
from benchmarks.scores import remembering_models
from fourgot_research.quotes.answer import ANSWER_CHARACTERS, choose_quotes
from fourgot_research.quotes.extent import full_quote
from fourgot_research.retrieval import fitted
from fourgot_research.retrieval.fitted import Signals
from fourgot_research.retrieval.rank import LOOKS, Models, Ranking

FOLDS = 5
PENALTY = 0.3  # on the square of each weight
OTHER_SETS_WEIGHT = 0.8  # of a case from Wikipedia, beside an everyday one
# Half of those have no answer, against a sixth of everyday ones. In English there are enough everyday
# cases to set the odds right; in other languages this weight has to.
NO_ANSWER_WEIGHT = 0.4
SHORT_QUOTE = 700

# Any signal that did not lower the cross-validated loss was left out.
FORM = "items for many, row for fact, figure, steps, reply"
CLOSE_READING = "title, opening, cost of lacking words, asks for figure, lacks name"
SIGNALS = {
    "order by words": "words in passage, words in sentence, words lacking, words in heading, words on page, "
    f"section for many, {FORM}",
    "order by ranker": f"ranker, words in passage, words in heading, code for steps, {FORM}",
    "found by words": "bias, words in heading, words on page, share, lacks name",
    "right by words": "bias, words in context, words in heading, words on page, share, lacks name",
    "found by multilingual ranker": "bias, top score, words in passage, words on page, lacks name",
    "right by multilingual ranker": "bias, top score, words in heading, words on page, asks for steps, "
    "lacks name",
    "found by ranker": f"bias, top score, many, {CLOSE_READING}",
    "right by ranker": f"bias, ranker, {CLOSE_READING}",
    "found by reader": f"bias, top score, many, reader, {CLOSE_READING}",
    "right by reader": f"bias, ranker, reader, {CLOSE_READING}",
}


class Choice(NamedTuple):
    """Some options, of which those marked should be taken. A yes or no is a choice with an empty option."""

    options: list[Signals]
    wanted: list[bool]
    weight: float
    group: str


def fit(choices: list[Choice], names: list[str]) -> Signals:
    """Multinomial logistic regression, by Newton's method."""
    tables = [np.array([[each.get(n, 0) for n in names] for each in c.options], float) for c in choices]
    weights = np.zeros(len(names))
    for _ in range(15):
        slope, curvature = -PENALTY * weights, PENALTY * np.eye(len(names))
        for table, choice in zip(tables, choices, strict=True):
            odds = np.exp((scores := table @ weights) - scores.max())
            chances, wanted = odds / odds.sum(), odds * choice.wanted / (odds @ choice.wanted)
            centred = table - chances @ table
            slope += choice.weight * wanted @ centred
            curvature += choice.weight * (centred.T * chances) @ centred
        weights += np.linalg.solve(curvature, slope) * 0.7
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def orders(case: Case, ranking: Ranking, weight: float) -> Iterator[tuple[str, Choice]]:
    """A passage is wanted if its quote holds the answer, and is not far longer than another that does."""
    by_ranker = ranking.basis != "words"
    candidates = [each for each in ranking.passages[: LOOKS[-1]] if ("ranker" in each.signals) == by_ranker]
    quotes = [plain(full_quote(each, case.question, ANSWER_CHARACTERS).markdown) for each in candidates]
    holds = [all(plain(wanted) in quote for wanted in case.must) for quote in quotes]
    if case.must and any(holds) and not ranking.parts:
        limit = max(
            SHORT_QUOTE, 2 * min(len(quote) for quote, held in zip(quotes, holds, strict=True) if held)
        )
        wanted = [held and len(quote) <= limit for quote, held in zip(quotes, holds, strict=True)]
        choice = Choice([each.signals for each in candidates], wanted, weight, case.group)
        yield "order by ranker" if by_ranker else "order by words", choice


def verdicts(case: Case, ranking: Ranking, weight: float) -> Iterator[tuple[str, Choice]]:
    if weight < 1 and ranking.basis == "multilingual ranker" and not case.is_answerable:
        weight *= NO_ANSWER_WEIGHT
    if ranking.signals and not case.question.clauses:
        is_right = case.is_answerable and case.is_held_in(
            " ".join(q.markdown for q in choose_quotes(ranking))
        )
        for head, yes in (("found", case.is_answerable), ("right", is_right)):
            choice = Choice([ranking.signals | {"bias": 1}, {}], [yes, not yes], weight, case.group)
            yield f"{head} by {ranking.basis}", choice
            if ranking.basis == "reader":  # the reader may be missing
                yield f"{head} by ranker", choice


def refit(choices: dict[str, list[Choice]], without: Iterable[str] = ()) -> None:
    for model, of_model in choices.items():
        kept = [each for each in of_model if each.group not in without]
        fitted.WEIGHTS[model] = fit(kept, SIGNALS[model].split(", "))


async def gather(everyday: list[Case], others: list[Case], models: Models) -> dict[str, list[Choice]]:
    """The order is fitted first, since the verdicts are on the passages that it puts first."""
    choices = defaultdict(list)
    labelled = [case for case in (*everyday, *others) if case.must]
    for choices_in, cases in ((orders, labelled), (verdicts, [*everyday, *others])):
        for case in cases:
            for used in (None, models):
                ranking = (await attempt(case, used)).ranking
                for model, choice in choices_in(case, ranking, 1 if case in everyday else OTHER_SETS_WEIGHT):
                    choices[model].append(choice)
        refit(choices)
    return choices


async def cross_validate(cases: list[Case], choices: dict[str, list[Choice]], models: Models) -> list[Trial]:
    groups, trials = sorted({case.group for case in cases}), []
    for fold in range(FOLDS):
        refit(choices, without=groups[fold::FOLDS])
        trials += [await attempt(case, models) for case in cases if case.group in groups[fold::FOLDS]]
    return trials


async def main() -> None:
    everyday, others = questions.for_fitting()
    async with remembering_models() as models:
        choices = await gather(everyday, others, models)
        fitted.FILE.write_text(json.dumps(fitted.WEIGHTS, indent=2) + "\n")
        for measure in everyday_measures(await cross_validate(everyday, choices, models)):
            print(measure)


if __name__ == "__main__":
    asyncio.run(main())
