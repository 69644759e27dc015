"""Answers that are quoted with no language model.

Every other everyday question and every other XQuAD article was used for tuning. The rest is held out.
"""

import asyncio
import gzip
import json
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.measures import DATA, Measure, share
from fourgot.config import Config
from fourgot.messages.answers import Answer, Source
from fourgot.research.markdown import to_markdown
from fourgot_research.agent.excerpts import select_passages
from fourgot_research.documents.formats import extract
from fourgot_research.documents.pages import Download
from fourgot_research.inference import LocalModels
from fourgot_research.inference.cache import configured_model
from fourgot_research.inference.prepare import prepare
from fourgot_research.quotes.selection import quote_answer
from fourgot_research.retrieval.documents import Document
from fourgot_research.retrieval.questions import Question
from fourgot_research.retrieval.ranking import Ranker, rank_passages

SECONDS = 60
MAX_ANSWER_CHARACTERS = 1800
PROMPT_CHARACTERS = 2000
TODAY = {"de": 0.92, "zh": 0.94, "ar": 0.85}


@dataclass
class Case:
    question: Question
    documents: list[Document]
    wanted: list[str]  # none if the pages do not answer
    is_held_out: bool


@dataclass
class Trial:
    case: Case
    answer: Answer
    prompt: str
    seconds: float

    @property
    def shown(self) -> str:
        return to_markdown(self.answer).partition("\n\n## Sources")[0]

    def holds_answer(self, text: str) -> bool:
        return all(plain(wanted) in plain(text) for wanted in self.case.wanted)

    def is_right(self) -> bool:
        is_short = len(self.shown) <= MAX_ANSWER_CHARACTERS
        return is_short and self.answer.found == bool(self.case.wanted) and self.holds_answer(self.shown)

    def is_in_best_quote(self) -> bool:
        return any(self.holds_answer(claim.citations[0].passage) for claim in self.answer.claims[:1])

    def is_quoted(self) -> bool:
        return any(self.holds_answer(claim.citations[0].passage) for claim in self.answer.claims)


def plain(text: str) -> str:
    return re.sub(r"[\s\\*_`>|#]", "", text).casefold()


def everyday_cases() -> list[Case]:
    pages = {}

    def read(number: int, name: str) -> Document:
        url = f"https://example.org/{name}"
        if name not in pages:
            (path,) = [*DATA.glob(f"everyday/pages/{name}.html.gz"), *DATA.glob(f"articles/{name}*.html.gz")]
            pages[name] = extract(Download(url, "text/html", None, gzip.decompress(path.read_bytes())))
        return Document(Source(number, url, pages[name].title), pages[name].text)

    rows = map(json.loads, (DATA / "everyday/questions.jsonl").read_bytes().splitlines())
    return [
        Case(
            Question(row["question"], row.get("first", "")),
            [read(number, name) for number, name in enumerate(row["pages"], 1)],
            row["must"],
            at % 2 == 1,
        )
        for at, row in enumerate(rows)
    ]


def xquad_cases(language: str) -> Iterator[tuple[Case, Case]]:
    """Each question with its article between two others, and the same without the answer's paragraph."""
    (path,) = DATA.glob(f"questions/xquad.{language}.json*")
    articles = json.loads(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())[
        "data"
    ]

    def page(number: int, at: int, without: object = None) -> Document:
        article = articles[at % len(articles)]
        text = "\n\n".join(each["context"] for each in article["paragraphs"] if each is not without)
        return Document(Source(number, "", article["title"].replace("_", " ")), text)

    for at, article in enumerate(articles):
        before, whole, after = page(1, at - 1), page(2, at), page(3, at + 1)
        for paragraph in article["paragraphs"]:
            cut = page(2, at, without=paragraph)
            for each in paragraph["qas"]:
                question, wanted = Question(each["question"]), [each["answers"][0]["text"]]
                yield (
                    Case(question, [before, whole, after], wanted, at % 2 == 1),
                    Case(question, [before, cut, after], [], at % 2 == 1),
                )


async def attempt(case: Case, ranker: Ranker | None) -> Trial:
    started = time.monotonic()
    ranking = await rank_passages(case.question, case.documents, ranker, seconds=SECONDS)
    answer = quote_answer(ranking)
    seconds = time.monotonic() - started
    prompt = "\n".join(each.text for each in select_passages(ranking, case.documents, PROMPT_CHARACTERS))
    return Trial(case, answer, prompt, seconds)


class Comparison:
    """The same cases, answered by words alone and with the ranker."""

    def __init__(self, by_words: list[Trial], by_ranker: list[Trial]) -> None:
        self.by_words, self.by_ranker = by_words, by_ranker

    @classmethod
    async def run(cls, cases: list[Case], ranker: Ranker) -> "Comparison":
        return cls(
            [await attempt(case, None) for case in cases], [await attempt(case, ranker) for case in cases]
        )

    def shares(self, name: str, test: Callable[[Trial], bool], **target: float) -> Iterator[Measure]:
        """Of all the cases, and of those that were held out."""
        yield share(name, map(test, self.by_ranker), **target).beside(share(name, map(test, self.by_words)))
        by_ranker, by_words = (
            share("  held out", (test(each) for each in trials if each.case.is_held_out))
            for trials in (self.by_ranker, self.by_words)
        )
        yield by_ranker.beside(by_words)

    def median(self, name: str, figure: Callable[[Trial], float], at_most: float) -> Measure:
        value, by_words = median(map(figure, self.by_ranker)), median(map(figure, self.by_words))
        return Measure(name, value, len(self.by_ranker), at_most=at_most, words=by_words)


async def measure(ranker: Ranker) -> list[Measure]:
    everyday = await Comparison.run(everyday_cases(), ranker)
    there, absent = zip(*xquad_cases("en"), strict=True)
    answerable, unanswerable = await Comparison.run([*there], ranker), await Comparison.run([*absent], ranker)
    measures = [
        *everyday.shares("everyday questions: right", Trial.is_right, at_least=0.7),
        everyday.median("seconds to rank and quote four pages, median", lambda each: each.seconds, 1.5),
        *answerable.shares("XQuAD: the best quote holds the answer", Trial.is_in_best_quote, at_least=0.92),
        *answerable.shares(
            "XQuAD: not found, though it is there", lambda t: not t.answer.found, at_most=0.05
        ),
        *unanswerable.shares("XQuAD: not found, without its paragraph", Trial.is_right, at_least=0.8),
        answerable.median("XQuAD: characters in an answer, median", lambda each: len(each.shown), 700),
        *answerable.shares(
            f"XQuAD: the answer is in {PROMPT_CHARACTERS} characters for a model",
            lambda t: t.holds_answer(t.prompt),
        ),
    ]
    for language, target in TODAY.items():
        translated = await Comparison.run([case for case, _ in xquad_cases(language)], ranker)
        measures += translated.shares(
            f"XQuAD in {language}: the answer is quoted", Trial.is_quoted, at_least=target
        )
    return measures


async def measure_with_default_ranker() -> list[Measure]:
    prepare(configured_model("ranker", Config(), Path()))
    async with LocalModels(Config, Path()) as models:
        return await measure(models)


def measure_quoting() -> list[Measure]:
    return asyncio.run(measure_with_default_ranker())
