"""Whether an answer addresses its question: python -m benchmarks.relevance

Text copied from a page stands for a model's answer: the sentences that answer, or the closest that do not.
This rewrites citations/relevance.json from half of the pages. It reports on the others.
"""

import asyncio
import gzip
import json
from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

from benchmarks import questions
from benchmarks.fitting import Choice, fit
from benchmarks.measures import DATA, Measure, share
from benchmarks.questions import Case, plain
from benchmarks.scores import default_models
from fourgot.messages.answers import Answer, Citation, Claim
from fourgot.text.terms import terms
from fourgot_research.citations import relevance
from fourgot_research.inference.service import LocalModels
from fourgot_research.retrieval.fitted import Signals
from fourgot_research.retrieval.index import IndexedSource

# Of the right answers, the share that may lose `sure`. The English ranker judges alone only what is no
# question, where the data is thin and an answer may fairly share no word with what was typed.
LOST = {"reader": 0.1, "ranker": 0.03, "multilingual ranker": 0.05}


class Reply(NamedTuple):
    case: Case
    text: str
    page: IndexedSource
    answers: bool

    @property
    def is_held_out(self) -> bool:
        return crc32(self.case.group.encode()) % 2 == 1

    @property
    def answer(self) -> Answer:
        claim = Claim(0, len(self.text), [Citation(self.page.source.number, self.text, "")])
        return Answer(self.text, [claim], [self.page.source])


def replies(case: Case, most: int) -> Iterator[Reply]:
    """The sentences that hold the answer, and as many, up to `most`, of the closest that hold none of it."""
    asked = case.question.standalone
    sentences = [(page, each) for page in case.sources for each in page.sentences if len(each.terms) > 3]
    sentences.sort(key=lambda pair: -len({*terms(asked, pair[0].language)}.intersection(pair[1].terms)))
    holding = [[pair for pair in sentences if plain(wanted) in plain(pair[1].text)] for wanted in case.must]
    right = list(dict.fromkeys((page, each.text) for found in holding for page, each in found[:1]))
    if case.must and all(holding):
        yield Reply(case, " ".join(text for _, text in right), right[0][0], True)
    held = {each.text for found in holding for _, each in found}
    others = [
        (page, each.text) for page, each in sentences if each.text not in held and each.text[-1] in ".。"
    ]
    if wrong := [text for page, text in others if page is others[0][0]][: max(1, min(most, len(right)))]:
        yield Reply(case, " ".join(wrong), others[0][0], False)


def clapnq() -> Iterator[Case]:
    with gzip.open(DATA / "answerable/clapnq.jsonl.gz") as lines:
        for case, line in zip(questions.answerable("clapnq"), lines, strict=True):
            case.must = [each[:40] for each in json.loads(line).get("sentences") or []]
            yield case


def xquad(language: str, step: int) -> list[Case]:
    return [there for half in (False, True) for there, _ in questions.xquad(language, held_out=half)[::step]]


def all_replies() -> dict[str, list[Reply]]:
    sets = {
        "XQuAD": xquad("en", 3),
        "CLAPNQ": list(clapnq()),
        "everyday": [case for case in questions.everyday() if case.language == "en"],
        "XQuAD in German": xquad("de", 6),
    }
    # Where CLAPNQ has an answer, the passage's other sentences often give a part of it.
    return {
        name: [
            reply
            for case in cases
            for reply in replies(case, 3)
            if reply.answers or name != "CLAPNQ" or not case.is_answerable
        ]
        for name, cases in sets.items()
    }


def fit_weights(judged: list[tuple[Signals, bool]], names: list[str], lost: float) -> Signals:
    """A logistic regression, with its bias moved so that it rejects that share of the right answers."""
    weights = fit([Choice([signals, {}], [yes, not yes], 1, "") for signals, yes in judged], names)
    right = sorted(sum(weights[name] * signals[name] for name in names) for signals, yes in judged if yes)
    return weights | {"bias": round(weights["bias"] - right[int(lost * len(right))], 2)}


async def refit(models: LocalModels) -> None:
    judged: dict[str, list[tuple[Signals, bool]]] = {basis: [] for basis in LOST}
    for reply in (each for some in all_replies().values() for each in some if not each.is_held_out):
        basis, signals = await relevance.relevance_signals(reply.answer, reply.case.question, models)
        for each in {"reader": ["reader", "ranker"], "": []}.get(basis, [basis]):
            judged[each].append((signals, reply.answers))
    for basis, lost in LOST.items():
        names = ["bias", "ranker", *["reader", "lacks amount"] * (basis == "reader")]
        relevance.WEIGHTS[basis] = fit_weights(judged[basis], names, lost)
    relevance.FILE.write_text(json.dumps(relevance.WEIGHTS, indent=2) + "\n")


async def measure_relevance(models: LocalModels) -> list[Measure]:
    measures = []
    for name, some in all_replies().items():
        for answers, does in ((True, "answers"), (False, "does not answer")):
            outcomes = [
                await relevance.addresses(each.answer, each.case.question, [each.page], models)
                for each in some
                if each.is_held_out and each.answers == answers
            ]
            measures.append(share(f"{name}, held out: text that {does}, sure", outcomes))
    return measures


async def main() -> None:
    async with default_models() as models:
        await refit(models)
        print(*await measure_relevance(models), sep="\n")


if __name__ == "__main__":
    asyncio.run(main())
