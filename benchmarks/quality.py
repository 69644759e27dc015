"""Reading, quoting and the citation check, on public labelled data: python -m benchmarks.quality"""

import asyncio
import gzip
import json
import random
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import harmonic_mean, mean

from benchmarks.measures import DATA, Measure, share
from benchmarks.quoting import measure_quoting
from fourgot.config.fetch import FetchSettings
from fourgot.messages.answers import Claim, Source
from fourgot_research.evidence import Document, check_citations
from fourgot_research.extraction.pages import REPLIES
from fourgot_research.reading import Reader, Unreadable
from tests.harness import Web

UNRELATED_PAGES = 10  # for each claim
FIGURE = re.compile(r"\d+(?:[.,]\d+)*")


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[at : at + 4]) for at in range(max(1, len(words) - 3)))


async def read_articles(names: Iterable[str]) -> list[str]:
    texts = []
    with Web() as web:
        async with Reader(FetchSettings(allow=(web.address,))) as reader:
            for name in names:
                html = gzip.decompress((DATA / "articles" / f"{name}.html.gz").read_bytes())
                try:
                    texts.append((await reader.read(web.serve(f"/{name}", html))).text)
                except Unreadable:
                    texts.append("")
    return texts


def measure_extraction() -> Iterator[Measure]:
    truth = json.loads((DATA / "articles/truth.json").read_bytes())
    precisions, recalls = [], []
    for text, article in zip(asyncio.run(read_articles(truth)), truth.values(), strict=True):
        found, wanted = shingles(text.partition(REPLIES)[0]), shingles(article["articleBody"])
        precisions.append((found & wanted).total() / found.total())
        recalls.append((found & wanted).total() / wanted.total())
    f1 = harmonic_mean([mean(precisions), mean(recalls)])
    yield Measure("extraction F1, 4-word shingles", f1, len(truth), at_least=0.95)


def measure_moving() -> Iterator[Measure]:
    """An article's five paragraphs are the sources. A question with its answer cites the wrong one."""
    outcomes = []
    for article in json.loads((DATA / "questions/xquad.en.json").read_bytes())["data"]:
        numbered = list(enumerate(article["paragraphs"], 1))
        pages = [Document(Source(number, "", ""), paragraph["context"]) for number, paragraph in numbered]
        for number, paragraph in numbered:
            for each in paragraph["qas"]:
                claim = f"{each['question'].replace('?', '')} {each['answers'][0]['text']}"
                outcomes.append(credited(f"{claim} [{number % len(pages) + 1}]", pages) == {number})
    yield share("wrong number moved, among pages on one topic", outcomes)


def credited(markdown: str, pages: list[Document]) -> set[int]:
    return {cited.source for claim in check_citations(markdown, pages).claims for cited in claim.citations}


def check(claim: str, page: Document) -> list[Claim]:
    return check_citations(f"{claim} [{page.source.number}]", [page]).claims


def has_passage(claim: str, page: Document) -> bool:
    return any(citation.passage for each in check(claim, page) for citation in each.citations)


def is_marked(claim: str, page: Document) -> bool:
    return any(each.doubt for each in check(claim, page))


def with_digit_changed(claim: str, figure: re.Match[str], chance: random.Random) -> str:
    at = chance.choice([at for at in range(*figure.span()) if claim[at].isdigit()])
    return claim[:at] + chance.choice("123456789".replace(claim[at], "")) + claim[at + 1 :]


def off_by_one(claim: str, figure: re.Match[str]) -> str:
    at = figure.end() - 1
    return claim[:at] + ("8" if claim[at] == "9" else str(int(claim[at]) + 1)) + claim[at + 1 :]


def measure_citations() -> Iterator[Measure]:
    chance = random.Random(0)
    with gzip.open(DATA / "citations/wice-dev.jsonl.gz") as lines:
        rows = list(map(json.loads, lines))
    cases: dict[str, list[tuple[str, Document]]] = {}
    for number, row in enumerate(rows, 1):
        page = Document(Source(number, f"https://example.org/{number}", ""), "\n".join(row["evidence"]))
        cases.setdefault(row["label"], []).append((row["claim"], page))
    supported = cases["supported"]
    everything = [case for labelled in cases.values() for case in labelled]

    def others(page: Document, count: int) -> list[Document]:
        return chance.sample([other for _, other in everything if other.text != page.text], count)

    def is_moved(claim: str, page: Document) -> bool:
        wrong = others(page, 4)
        return credited(f"{claim} [{wrong[0].source.number}]", [*wrong, page]) == {page.source.number}

    unrelated = [(claim, other) for claim, page in everything for other in others(page, UNRELATED_PAGES)]
    yield share("passage found: supported claims", (has_passage(*c) for c in supported), at_least=0.95)
    yield share("passage found: unrelated pages", (has_passage(*c) for c in unrelated), at_most=0.02)
    for label, name in (
        ("not_supported", "on-topic unsupported"),
        ("partially_supported", "partly supported"),
    ):
        yield share(f"passage found: {name} claims", (has_passage(*c) for c in cases[label]))
        yield share(f"left unmarked: {name} claims", (not is_marked(*c) for c in cases[label]))
    yield share("wrong number moved, among unrelated pages", (is_moved(*c) for c in supported))

    # Each figure of each claim is changed in turn.
    figures = [(claim, figure, page) for claim, page in supported for figure in FIGURE.finditer(claim)]
    changed = (is_marked(with_digit_changed(c, f, chance), page) for c, f, page in figures for _ in range(5))
    unchanged = (is_marked(claim, page) for claim, page in supported if FIGURE.search(claim))
    yield share("marked: figure with a random digit changed", changed, at_least=0.9)
    yield share("marked: figure off by one", (is_marked(off_by_one(c, f), page) for c, f, page in figures))
    yield share("marked: figure unchanged", unchanged, at_most=0.1)


def main() -> int:
    if not DATA.is_dir():
        sys.exit("This benchmark reads ../shared/data, which is missing: see docs/citations.md.")
    missed = 0
    for measures in (measure_extraction, measure_quoting, measure_citations, measure_moving):
        for each in measures():
            print(each, flush=True)
            missed += not each.is_met
    return missed


if __name__ == "__main__":
    sys.exit(main())
