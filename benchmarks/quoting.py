"""Answers that are quoted with no language model: python -m benchmarks.quoting

The figures marked "held out" are on pages that neither the fitted weights nor any rule was tuned on.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from functools import partial
from statistics import mean, median

from benchmarks import questions
from benchmarks.measures import Measure, share
from benchmarks.questions import Case, plain
from benchmarks.scores import default_models, remembering_models
from fourgot.messages.answers import Answer
from fourgot_research.agent.excerpts import select_excerpts
from fourgot_research.quotes.answer import quote_answer
from fourgot_research.retrieval.rank import Models, Ranking, rank_passages

SECONDS = 600  # so that a busy machine gives the same figures
MAX_ANSWER_CHARACTERS = 1800
OPENING_CHARACTERS = 110  # of the sentence that comes before the quotes
PROMPT_CHARACTERS = 2000
TODAY = {"de": 0.92, "zh": 0.94, "ar": 0.85}


@dataclass(repr=False)
class Trial:
    case: Case
    ranking: Ranking
    answer: Answer
    seconds: float

    @property
    def characters(self) -> int:
        return OPENING_CHARACTERS + len(self.answer.text) + len("\n\n[1]") * len(self.answer.claims)

    @property
    def highlights(self) -> list[str]:
        return list(filter(None, (claim.citations[0].highlight for claim in self.answer.claims)))

    def is_right(self) -> bool:
        is_short = self.characters <= MAX_ANSWER_CHARACTERS
        return (
            is_short
            and self.answer.found == self.case.is_answerable
            and self.case.is_held_in(self.answer.text)
        )

    def is_quoted(self, among: int | None = None) -> bool:
        return any(self.case.is_held_in(claim.citations[0].passage) for claim in self.answer.claims[:among])

    def is_highlighted(self) -> bool:
        return any(plain(short) in plain(each) for short in self.case.short for each in self.highlights)

    def is_shown_to_model(self) -> bool:
        excerpts = select_excerpts(self.ranking, self.case.sources, PROMPT_CHARACTERS)
        return self.case.is_held_in("\n".join(each.text for each in excerpts))


async def attempt(case: Case, models: Models | None) -> Trial:
    started = time.monotonic()
    ranking = await rank_passages(case.question, case.sources, models, seconds=SECONDS)
    return Trial(case, ranking, quote_answer(ranking), time.monotonic() - started)


async def attempts(cases: list[Case], models: Models | None) -> list[Trial]:
    return [await attempt(case, models) for case in cases]


def everyday_measures(trials: list[Trial]) -> Iterator[Measure]:
    yield share("everyday and web questions: right", map(Trial.is_right, trials), at_least=0.72)
    yield share("  wrong, yet sure", (t.answer.sure and not t.is_right() for t in trials), at_most=0.08)
    yield share("  sure", (t.answer.sure for t in trials), at_least=0.45)
    english = share("  right, in English", (t.is_right() for t in trials if t.case.language == "en"))
    yield english
    others = (t.is_right() for t in trials if t.case.language != "en")
    yield share("  right, in German, French and Spanish", others, at_least=english.value - 0.1)
    if highlighted := [t for t in trials if t.case.short and t.highlights]:
        yield share(
            "  a highlight holds a short answer", map(Trial.is_highlighted, highlighted), at_least=0.8
        )


def balanced(name: str, trials: list[Trial], says_yes: Callable[[Answer], bool], at_least: float) -> Measure:
    recalls = (
        mean(says_yes(t.answer) == yes for t in trials if t.case.is_answerable == yes)
        for yes in (True, False)
    )
    return Measure(f"{name}, balanced accuracy", mean(recalls), len(trials), at_least)


async def xquad_measures(models: Models | None) -> list[Measure]:
    pairs = questions.xquad("en", held_out=True)
    there = await attempts([case for case, _ in pairs], models)
    absent = await attempts([case for _, case in pairs], models)
    return [
        share("XQuAD: the best quote holds the answer", (t.is_quoted(1) for t in there), at_least=0.92),
        share("XQuAD: not found, though it is there", (not t.answer.found for t in there), at_most=0.05),
        share("XQuAD: not found, without its paragraph", map(Trial.is_right, absent), at_least=0.8),
        Measure(
            "XQuAD: characters in an answer, median", median(t.characters for t in there), len(there), 0, 700
        ),
        share(
            f"XQuAD: the answer is in {PROMPT_CHARACTERS} characters for a model",
            map(Trial.is_shown_to_model, there),
        ),
    ]


async def translated_measures(language: str, models: Models | None) -> list[Measure]:
    trials = await attempts([case for case, _ in questions.xquad(language, held_out=True)[::3]], models)
    return [
        share(f"XQuAD in {language}: the answer is quoted", map(Trial.is_quoted, trials), TODAY[language])
    ]


async def everyday_and_held_out_measures(models: Models | None) -> list[Measure]:
    everyday = everyday_measures(await attempts(questions.everyday(), models))
    held_out = everyday_measures(await attempts(questions.held_out(), models))
    return [*everyday, *(each._replace(name=f"held out: {each.name.strip()}") for each in held_out)]


async def answerability_measures(models: Models | None) -> list[Measure]:
    nomiracl = await attempts(questions.answerable("nomiracl")[1::2], models)
    clapnq = await attempts(questions.answerable("clapnq")[1::2], models)
    return [
        balanced("NoMIRACL: sure", nomiracl, lambda answer: answer.sure, 0.75),
        balanced("CLAPNQ: found", clapnq, lambda answer: answer.found, 0.83),
    ]


async def measures() -> AsyncIterator[Measure]:
    translations = (partial(translated_measures, language) for language in TODAY)
    async with remembering_models() as models:
        for measure in xquad_measures, everyday_and_held_out_measures, answerability_measures, *translations:
            alone = {each.name: each for each in await measure(None)}
            for each in await measure(models):
                yield each.beside(alone[each.name]) if each.name in alone else each
    async with default_models() as models_as_they_run:
        seconds = [t.seconds for t in await attempts(questions.everyday(), models_as_they_run)]
    yield Measure("seconds to rank and quote four pages, median", median(seconds), len(seconds), at_most=1)


def measure_quoting() -> list[Measure]:
    async def collect() -> list[Measure]:
        return [each async for each in measures()]

    return asyncio.run(collect())


async def main() -> None:
    async for each in measures():
        print(each, flush=True)


if __name__ == "__main__":
    asyncio.run(main())
