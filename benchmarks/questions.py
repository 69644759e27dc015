"""Labelled questions, each with its sources and what a right answer holds.

The pages and most sets are in ../shared/data. `labels/` has further model-labelled questions on those pages.
"""

import gzip
import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.measures import DATA
from fourgot.documents import Document, Inline, Paragraph
from fourgot.messages.answers import Source
from fourgot_research.documents.formats import extract
from fourgot_research.documents.pages import Download
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.question import Question

LABELS = Path(__file__).with_name("labels")
# Groups of pages that nothing is fitted or tuned on, as in `held-out.jsonl`. Do not study their failures.
HELD_OUT = {"frontierpediatrics-4175", "7bb1ca903543", "cookomix-sections"}


@dataclass(eq=False)
class Case:
    question: Question
    sources: list[IndexedSource]
    is_answerable: bool
    group: str  # cases that share a page are of one group
    language: str = "en"
    must: list[str] = field(default_factory=list)  # empty where the set does not say what the answer is
    short: list[str] = field(default_factory=list)  # any of these is the answer in a few words

    def is_held_in(self, text: str) -> bool:
        return all(plain(wanted) in plain(text) for wanted in self.must)


def plain(text: str) -> str:
    return re.sub(r"[\s\\*_`>|#]", "", text).casefold()


def everyday() -> list[Case]:
    """The everyday and the web questions, with four real pages each."""
    return _on_real_pages(_everyday_rows())


def labelled(only: Collection[str] = ()) -> list[Case]:
    """Those, and the further ones for fitting: all, or `only` these groups."""
    return _on_real_pages([*_everyday_rows(), *_rows(LABELS / "fitting.jsonl")], only)


def held_out() -> list[Case]:
    return [*labelled(HELD_OUT), *_on_real_pages(_rows(LABELS / "held-out.jsonl"))]


def _everyday_rows() -> list[dict[str, Any]]:
    return [*_rows(DATA / "everyday/questions.jsonl"), *_rows(DATA / "web/questions.jsonl")]


def _on_real_pages(rows: list[dict[str, Any]], only: Collection[str] = ()) -> list[Case]:
    groups: dict[str, set[str]] = {}
    for row in rows:
        joined = set(row["pages"]).union(*(groups.get(name, ()) for name in row["pages"]))
        groups |= dict.fromkeys(joined, joined)
    return [
        Case(
            Question(row["question"], (row["first"],) if "first" in row else ()),
            [_page(number, name) for number, name in enumerate(row["pages"], 1)],
            bool(row["must"]),
            min(groups[row["pages"][0]]),
            row.get("language", "de" if row["kind"] == "non-English" else "en"),
            row["must"],
            row.get("short", []),
        )
        for row in rows
        if not only or min(groups[row["pages"][0]]) in only
    ]


def answerable(name: str) -> list[Case]:
    """Of "nomiracl" or "clapnq". The passages that have one title are one source."""
    cases = []
    for row in _rows(DATA / f"answerable/{name}.jsonl.gz"):
        pages: dict[str, list[str]] = {}
        for passage in row["passages"]:
            pages.setdefault(passage["title"], []).append(passage["text"])
        sources = [_prose(number, *page) for number, page in enumerate(pages.items(), 1)]
        cases.append(Case(Question(row["question"]), sources, row["answerable"], min(pages), row["language"]))
    return cases


def xquad(language: str, *, held_out: bool) -> list[tuple[Case, Case]]:
    """Each question with its article between two others, and the same without the answer's paragraph.

    Every other article is held out.
    """
    (path,) = DATA.glob(f"questions/xquad.{language}.json*")
    articles = json.loads(_unpacked(path))["data"]

    def page(number: int, at: int, without: object = None) -> IndexedSource:
        article = articles[at % len(articles)]
        paragraphs = [each["context"] for each in article["paragraphs"] if each is not without]
        return _prose(number, article["title"].replace("_", " "), paragraphs)

    pairs = []
    for at, article in list(enumerate(articles))[held_out::2]:
        before, whole, after = page(1, at - 1), page(2, at), page(3, at + 1)
        for paragraph in article["paragraphs"]:
            cut = page(2, at, without=paragraph)
            for each in paragraph["qas"]:
                question, wanted = Question(each["question"]), [each["answers"][0]["text"]]
                there = Case(
                    question, [before, whole, after], True, article["title"], language, wanted, wanted
                )
                pairs.append((there, Case(question, [before, cut, after], False, article["title"], language)))
    return pairs


def for_fitting() -> tuple[list[Case], list[Case]]:
    """The everyday cases that are not held out, and samples of the others that the benchmark does not use."""
    steps = {"en": 3, "de": 10, "zh": 16, "ar": 16}
    pairs = [pair for language, step in steps.items() for pair in xquad(language, held_out=False)[::step]]
    others = [*answerable("nomiracl")[::4], *answerable("clapnq")[::2], *(c for pair in pairs for c in pair)]
    return [case for case in labelled() if case.group not in HELD_OUT], others


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in _unpacked(path).splitlines()]


def _unpacked(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def _prose(number: int, title: str, paragraphs: list[str]) -> IndexedSource:
    blocks = tuple(Paragraph(Inline(each)) for each in paragraphs)
    return IndexedSource(Source(number, "", title), Document(title, blocks))


def _page(number: int, name: str) -> IndexedSource:
    document = _read(name)
    source = Source(number, f"https://example.org/{name}", document.title, published=document.published)
    return IndexedSource(source, document)


@cache
def _read(name: str) -> Document:
    (path,) = [*DATA.glob(f"*/pages/{name}.html.gz"), *DATA.glob(f"articles/{name}*.html.gz")]
    download = Download(f"https://example.org/{name}", "text/html", None, _unpacked(path))
    return extract(download).document
