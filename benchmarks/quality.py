"""Reading, quoting and the citation check, on public labelled data: python -m benchmarks.quality"""

import asyncio
import gzip
import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import harmonic_mean, mean

from benchmarks.checking import measure_checking
from benchmarks.measures import DATA, Measure
from benchmarks.quoting import measure_quoting
from fourgot.config.fetch import FetchSettings
from fourgot_research.documents.pages import REPLIES, Unreadable
from fourgot_research.sources.reader import Reader
from tests.harness import Web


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


def main() -> int:
    if not DATA.is_dir():
        sys.exit("This benchmark reads ../shared/data, which is missing: see docs/citations.md.")
    missed = 0
    for measures in (measure_extraction, measure_quoting, measure_checking):
        for each in measures():
            print(each, flush=True)
            missed += not each.is_met
    return missed


if __name__ == "__main__":
    sys.exit(main())
