"""A library's speed as it grows, and its answers: python -m benchmarks.library [speed | answers]

For speed, two people of one running instance have 1,000 and 10,000 pages, made of the real pages' blocks.
Those have fewer different words than as many real pages would, so each word matches more of them.
"""

import asyncio
import random
import sys
import tempfile
import time
from dataclasses import replace
from statistics import median

from benchmarks import questions
from benchmarks.measures import Measure, share
from benchmarks.quoting import Trial, attempt, attempts
from benchmarks.scores import remembering_models
from fourgot.documents import Document
from fourgot.messages.answers import Source
from fourgot.store import Database, full_text
from fourgot.store.library import Library
from fourgot.store.people import People
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.sources.library import documents_for
from tests.harness import Cluster
from tests.harness.postgres import postgres_server

SIZES = (1_000, 10_000)
BLOCKS = 30  # of a page: about 6,000 characters


def real_pages() -> dict[str, Document]:
    return {each.source.url: each.document for case in questions.everyday() for each in case.sources}


async def fill(site: Cluster) -> None:
    pages, chance = list(real_pages().values()), random.Random(0)
    async with Database(
        site.env.get("FOURGOT_DATABASE_URL", f"sqlite:///{site.data}/state/4got.db")
    ) as database:
        for person in await People(database).all():
            for number in range(int(person.name)):
                page = chance.choice(pages)
                blocks = tuple(chance.sample(page.blocks, min(BLOCKS, len(page.blocks))))
                document = Document(page.title, blocks, page.language)
                await Library(database, person.id).save(f"https://example.org/{number}", page.title, document)


def measure_speed(env: dict[str, str]) -> list[Measure]:
    queries = [" ".join(full_text.query_words(case.question.text)[:3]) for case in questions.everyday()]
    with Cluster(["gateway", "search-worker"], env=env) as site:
        keys = [{"X-API-Key": site.token(str(size), "user")} for size in SIZES]
        asyncio.run(fill(site))

        def milliseconds(query: str, key: dict[str, str]) -> float:
            started = time.perf_counter()
            assert site.request("/search", {"q": query, "categories": "library"}, headers=key).status == 200
            return 1000 * (time.perf_counter() - started)

        timed = [[milliseconds(query, key) for key in keys] for query in queries]
    few, many = map(median, zip(*timed, strict=True))
    return [
        Measure("ms for a page of results from 1,000 pages, median", few, len(queries)),
        Measure("  from 10,000", many, len(queries), at_most=100),
        Measure("  the one over the other", many / few, len(queries), at_most=3),
    ]


async def measure_answers() -> list[Measure]:
    cases, trials = questions.everyday(), []
    with tempfile.TemporaryDirectory() as folder:
        async with Database(f"sqlite:///{folder}/4got.db") as database, remembering_models() as models:
            for url, page in real_pages().items():
                await Library(database, "one").save(url, page.title, page)
            for case in cases:
                found = await documents_for(database, "one", case.question.standalone)
                sources = [
                    IndexedSource(Source(number, "", item.title, "library"), document)
                    for number, (item, document) in enumerate(found, 1)
                ]
                trials.append(await attempt(replace(case, sources=sources), models))
            with_four = share(
                "right, with their four pages", map(Trial.is_right, await attempts(cases, models))
            )
    in_library = map(Trial.is_right, trials)
    return [with_four, share("  with all pages in one library", in_library, at_least=with_four.value - 0.1)]


def main(*parts: str) -> int:
    measures = []
    if "answers" not in parts:
        measures += measure_speed({})
        with postgres_server() as new_database:
            on_postgresql = measure_speed({"FOURGOT_DATABASE_URL": new_database()})
        measures += [each._replace(name=f"{each.name}, on PostgreSQL") for each in on_postgresql]
    if "speed" not in parts:
        measures += asyncio.run(measure_answers())
    print(*measures, sep="\n")
    return sum(not each.is_met for each in measures)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
