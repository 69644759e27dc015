"""The check of a model's answer, with the local models and by words alone: python -m benchmarks.checking

The checker's thresholds were tuned on the even rows of FEVER-Symmetric and WiCE. The rest are held out.
"""

import asyncio
import gzip
import json
import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.measures import DATA, Measure, share
from benchmarks.relevance import measure_relevance
from fourgot.config import Config
from fourgot.config.local_models import LocalModelSettings
from fourgot.documents.parsing import from_text
from fourgot.messages.answers import Claim, Source
from fourgot_research.citations.check import check_answer
from fourgot_research.inference.cache import configured_model
from fourgot_research.inference.prepare import prepare
from fourgot_research.inference.service import LocalModels
from fourgot_research.retrieval.index import IndexedSource

FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
NAME = re.compile(r"\b(?!The\b|She\b)[A-Z]\w{2,}")
OTHER_SENTENCES = 4
AUXILIARY = re.compile(r"\b(?:is|was|are|were|can|would)(?= (?!not\b|no\b))")
WORDS_ALONE = Config(local_models=LocalModelSettings(enabled=False))


class Case(NamedTuple):
    claim: str
    page: IndexedSource  # the one that the claim is about
    others: tuple[IndexedSource, ...] = ()  # if there are any, the claim wrongly cites the first

    @property
    def is_held_out(self) -> bool:
        return self.page.source.number % 2 == 0  # pages are numbered from 1


class Trial(NamedTuple):
    name: str
    cases: list[Case]
    outcome: Callable[[Case, list[Claim]], bool]
    at_least: float = 0
    at_most: float = float("inf")
    was_tuned_on: bool = False


def is_marked(case: Case, claims: list[Claim]) -> bool:
    return any(claim.doubt for claim in claims)


def is_contradicted(case: Case, claims: list[Claim]) -> bool:
    return any(claim.verdict == "contradicted" for claim in claims)


def is_vouched_for(case: Case, claims: list[Claim]) -> bool:
    return all(claim.verdict == "supported" for claim in claims)


def has_passage(case: Case, claims: list[Claim]) -> bool:
    return any(citation.passage for claim in claims for citation in claim.citations)


def is_credited(case: Case, claims: list[Claim]) -> bool:
    return {citation.source for claim in claims for citation in claim.citations} == {case.page.source.number}


def page(number: int, text: str) -> IndexedSource:
    return IndexedSource(Source(number, f"https://example.org/{number}", ""), from_text(text))


def labelled(name: str) -> dict[str, list[Case]]:
    with gzip.open(DATA / f"citations/{name}-dev.jsonl.gz") as lines:
        rows = list(map(json.loads, lines))
    cases: dict[str, list[Case]] = {}
    for number, row in enumerate(rows, 1):
        sentences = among_others(row, rows) if isinstance(row["evidence"], str) else row["evidence"]
        cases.setdefault(row["label"], []).append(Case(row["claim"], page(number, "\n".join(sentences))))
    return cases


def among_others(row: dict[str, str], rows: list[dict[str, str]]) -> list[str]:
    """FEVER's evidence is one sentence, as no real page is. The others name none of the claim's names."""
    chance, names = random.Random(row["claim"]), {*NAME.findall(f"{row['claim']} {row['evidence']}")}
    unrelated = [each["evidence"] for each in rows if names.isdisjoint(NAME.findall(each["evidence"]))]
    sentences = chance.sample(unrelated, OTHER_SENTENCES)
    sentences.insert(chance.randint(0, OTHER_SENTENCES), row["evidence"])
    return sentences


def fever_trials() -> Iterator[Trial]:
    cases = labelled("fever-symmetric")
    yield Trial("FEVER-Symmetric: refuted, marked", cases["REFUTES"], is_marked, 0.85, was_tuned_on=True)
    yield Trial("FEVER-Symmetric: supported, marked", cases["SUPPORTS"], is_marked, 0, 0.2, True)
    yield Trial(
        "FEVER-Symmetric: refuted, contradicted", cases["REFUTES"], is_contradicted, was_tuned_on=True
    )
    yield Trial("FEVER-Symmetric: refuted, called supported", cases["REFUTES"], is_vouched_for)
    yield Trial("FEVER-Symmetric: supported, called supported", cases["SUPPORTS"], is_vouched_for)
    yield Trial("FEVER-Symmetric: supported, contradicted", cases["SUPPORTS"], is_contradicted)


def wice_trials() -> Iterator[Trial]:
    chance = random.Random(0)
    cases = labelled("wice")
    supported, everything = cases["supported"], [case for each in cases.values() for case in each]

    def others(case: Case, count: int) -> tuple[IndexedSource, ...]:
        return tuple(
            chance.sample([e.page for e in everything if e.page.document != case.page.document], count)
        )

    yield Trial("WiCE: unsupported, marked", cases["not_supported"], is_marked, 0.8, was_tuned_on=True)
    yield Trial("WiCE: supported, marked", supported, is_marked, 0, 0.15, True)
    yield Trial("WiCE: supported, contradicted", supported, is_contradicted)
    yield Trial("WiCE: partly supported, marked", cases["partially_supported"], is_marked)
    yield Trial("WiCE: supported, passage found", supported, has_passage, 0.95)
    unrelated = [Case(case.claim, *others(case, 1)) for case in everything]
    yield Trial("WiCE: unrelated page, passage found", unrelated, has_passage, 0, 0.02)
    miscited = [case._replace(others=others(case, 4)) for case in supported]
    yield Trial("WiCE: wrong number moved, among unrelated pages", miscited, is_credited)

    figures = [(case, figure) for case in supported for figure in FIGURE.finditer(case.claim)]
    changed = [with_digit(case, chance.choice(digits(figure)), chance) for case, figure in figures * 2]
    yield Trial("WiCE: a digit of a figure changed, marked", changed, is_marked, 0.9)
    yield Trial("WiCE: a figure off by one, marked", [off_by_one(*each) for each in figures], is_marked)
    unchanged = [case for case in supported if FIGURE.search(case.claim)]
    yield Trial("WiCE: figures unchanged, marked", unchanged, is_marked, 0, 0.1)


def digits(figure: re.Match[str]) -> list[int]:
    return [at for at in range(*figure.span()) if figure.string[at].isdigit()]


def with_digit(case: Case, at: int, chance: random.Random) -> Case:
    digit = chance.choice("123456789".replace(case.claim[at], ""))
    return case._replace(claim=case.claim[:at] + digit + case.claim[at + 1 :])


def off_by_one(case: Case, figure: re.Match[str]) -> Case:
    at = figure.end() - 1
    digit = "8" if case.claim[at] == "9" else str(int(case.claim[at]) + 1)
    return case._replace(claim=case.claim[:at] + digit + case.claim[at + 1 :])


def xquad_trials() -> Iterator[Trial]:
    """An article's five paragraphs are the sources."""
    copied, miscited = [], []
    for article in json.loads((DATA / "questions/xquad.en.json").read_bytes())["data"]:
        pages = [page(number, each["context"]) for number, each in enumerate(article["paragraphs"], 1)]
        for source, paragraph in zip(pages, article["paragraphs"], strict=True):
            copied += [Case(each.text, source) for each in source.sentences if AUXILIARY.search(each.text)]
            asked = paragraph["qas"][0]
            claim = f"{asked['question'].replace('?', '')} {asked['answers'][0]['text']}"
            miscited.append(Case(claim, source, tuple(each for each in pages if each is not source)))
    negated = [case._replace(claim=AUXILIARY.sub(r"\g<0> not", case.claim, count=1)) for case in copied]
    yield Trial("XQuAD: a sentence copied, marked", copied, is_marked)
    yield Trial('XQuAD: the same with a "not" added, marked', negated, is_marked)
    yield Trial('XQuAD: the same with a "not" added, called supported', negated, is_vouched_for)
    yield Trial("XQuAD: wrong number moved, among pages on one topic", miscited, is_credited)


async def measure(trial: Trial, models: LocalModels, checked: dict[Case, list[Claim]]) -> list[Measure]:
    for case in trial.cases:
        if case not in checked:
            pages = [*case.others, case.page]
            answer = await check_answer(f"{case.claim} [{pages[0].source.number}]", pages, models)
            checked[case] = answer.claims
    outcomes = [(case.is_held_out, trial.outcome(case, checked[case])) for case in trial.cases]
    measures = [share(trial.name, (outcome for _, outcome in outcomes), trial.at_least, trial.at_most)]
    if trial.was_tuned_on:
        measures.append(share("  the held-out half", (outcome for held, outcome in outcomes if held)))
    return measures


async def peak_megabytes(models: LocalModels) -> Measure:
    """After all the trials, and texts of the greatest length for each model."""
    longest = "The bridge is long. " * 200
    assert await models.rank(longest, [longest] * 8, language="en")
    assert await models.read(longest, [longest] * 8, language="en")
    assert await models.compare([(longest, longest)], language="en")
    (process,) = (each for each in psutil.Process().children() if "inference" in each.cmdline()[-1])
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    assert peak
    return Measure("the models' process at its peak, MB", int(peak[1]) * 1024 / 1e6, 1, at_most=600)


async def measure_all() -> list[Measure]:
    measures: list[Measure] = []
    by_models: dict[Case, list[Claim]] = {}
    by_words: dict[Case, list[Claim]] = {}
    async with LocalModels(Config, Path()) as models, LocalModels(lambda: WORDS_ALONE, Path()) as words:
        for trial in (*fever_trials(), *wice_trials(), *xquad_trials()):
            pairs = await measure(trial, models, by_models), await measure(trial, words, by_words)
            measures += map(Measure.beside, *pairs)
        peak = await peak_megabytes(models)  # before German loads another model
        return [*measures, *await measure_relevance(models), peak]


def measure_checking() -> list[Measure]:
    for role in ("ranker", "multilingual-ranker", "reader", "checker"):
        prepare(configured_model(role, Config(), Path()))
    return asyncio.run(measure_all())


if __name__ == "__main__":
    print(*measure_checking(), sep="\n")
