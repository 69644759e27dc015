"""Reading, quoting and the citation check, on public labelled data: python -m benchmarks.quality"""

import asyncio
import gzip
import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from html import unescape
from pathlib import Path
from statistics import harmonic_mean, mean

from msgspec.structs import replace

from benchmarks.checking import measure_checking
from benchmarks.measures import DATA, Measure
from benchmarks.quoting import measure_quoting
from fourgot.config.fetch import FetchSettings
from fourgot.documents import Document
from fourgot.documents.writing import plain_text, to_markdown
from fourgot_research.documents.pages import Unreadable
from fourgot_research.sources.reader import Reader
from tests.harness import Web

DOCLING_MARKUP = re.compile(r"<!--.*?-->|(?<=\])\([^)]*\)")  # comments, and the addresses of links


def shingles(text: str, size: int = 4) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[at : at + size]) for at in range(max(1, len(words) - size + 1)))


async def read_articles(names: Iterable[str]) -> list[Document]:
    documents = []
    with Web() as web:
        async with Reader(FetchSettings(allow=(web.address,))) as reader:
            for name in names:
                html = gzip.decompress((DATA / "articles" / f"{name}.html.gz").read_bytes())
                try:
                    documents.append((await reader.read(web.serve(f"/{name}", html))).document)
                except Unreadable:
                    documents.append(Document())
    return documents


def measure_extraction() -> Iterator[Measure]:
    truth = json.loads((DATA / "articles/truth.json").read_bytes())
    precisions, recalls = [], []
    for document, article in zip(asyncio.run(read_articles(truth)), truth.values(), strict=True):
        text = "\n".join(plain_text(block) for block in document.blocks if block.role != "reply")
        found, wanted = shingles(text), shingles(article["articleBody"])
        precisions.append((found & wanted).total() / found.total())
        recalls.append((found & wanted).total() / wanted.total())
    f1 = harmonic_mean([mean(precisions), mean(recalls)])
    yield Measure("extraction F1, 4-word shingles", f1, len(truth), at_least=0.95)


async def read_files(paths: Iterable[Path]) -> list[Document]:
    async with Reader(FetchSettings()) as reader:
        return [(await reader.read_file(path.name, path.read_bytes())).document for path in paths]


def measure_files() -> Iterator[Measure]:
    """The share of Docling's runs of three words that 4got has too."""
    paths = sorted(path.with_suffix("") for path in (DATA / "documents").glob("*.md"))
    shares = {}
    for path, document in zip(paths, asyncio.run(read_files(paths)), strict=True):
        theirs = DOCLING_MARKUP.sub(" ", unescape(path.with_name(f"{path.name}.md").read_text()))
        wanted = shingles(theirs.replace("\\_", "_"), 3)
        shares[path] = (
            shingles(to_markdown(replace(b, place=None, role="body") for b in document.blocks), 3) & wanted
        ).total() / wanted.total()
        yield Measure(f"  {path.name}", shares[path], wanted.total())
    for name, is_pdf, target in (("PDF files", True, 0.92), ("other files", False, 0.8)):
        chosen = [share for path, share in shares.items() if (path.suffix == ".pdf") == is_pdf]
        yield Measure(
            f"{name}: mean share of Docling's 3-word runs", mean(chosen), len(chosen), at_least=target
        )


def main() -> int:
    if not DATA.is_dir():
        sys.exit("This benchmark reads ../shared/data, which is missing: see docs/citations.md.")
    missed = 0
    for measures in (measure_extraction, measure_files, measure_quoting, measure_checking):
        for each in measures():
            print(each, flush=True)
            missed += not each.is_met
    return missed


if __name__ == "__main__":
    sys.exit(main())
