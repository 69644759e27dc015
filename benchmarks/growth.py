"""What pages cost as the stored runs grow tenfold: python -m benchmarks.growth [REQUESTS]

Two instances on SQLite hold 5,000 and 50,000 runs from the last 29 days, and one person owns half of each.
The figure is the gateway's CPU time for one request. The two are asked in turns.
"""

import asyncio
import random
import string
import sys
import time
from contextlib import ExitStack
from itertools import accumulate
from typing import Any

import psutil
from sqlalchemy import insert, select

from fourgot.messages.answers import Answer
from fourgot.messages.research import ResearchRequest
from fourgot.messages.search import SearchRequest
from fourgot.store import Database
from fourgot.store.runs import Details, Run, Runs
from fourgot.store.tables.people import people
from fourgot.store.tables.runs import ai_research
from fourgot.store.tables.threads import threads
from fourgot.store.thread_words import index_columns
from tests.harness import Cluster, Web
from tests.harness.upstreams import json_engine

SIZES = (5_000, 50_000)
ROUNDS = 5
SPAN_SECONDS = 29 * 86400
ANSWER_WORDS = 80

_letters = random.Random(0)
# By Zipf's law: the first is in nearly every answer, the hundredth in one of fourteen.
WORDS = ["".join(_letters.choices(string.ascii_lowercase, k=_letters.randint(4, 9))) for _ in range(30_000)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))

PAGES = {  # the path, and the most that it may grow
    "a page of results": ("/search?q=canal+locks", 1.2),
    "the history": ("/research", 1.2),
    "finding a common word": (f"/research?q={WORDS[0]}", 2),
    "finding two less common words": (f"/research?q={WORDS[20]}+{WORDS[30]}", 2),
    "finding a rare word": (f"/research?q={WORDS[20_000]}", 2),
    "finding nothing": ("/research?q=nowhere1", 2),
    "failed runs": ("/admin/runs?outcome=failed", 2),
    "friction reports": ("/admin/friction", 2),
    "finding a friction report": ("/admin/friction?text=timed+out", 2),
}


async def fill(site: Cluster, size: int) -> None:
    """With copies of one run that the store has written itself. One in four is a follow-up."""
    chance, now = random.Random(size), time.time()
    async with Database(f"sqlite:///{site.data}/state/4got.db") as database:
        [(person,)] = await database.rows(select(people.c.id))
        asked = ResearchRequest("0" * 32, "nobody", "a question", SearchRequest("a question"))
        details = Details(request=asked, answer=Answer(" ".join(WORDS[:ANSWER_WORDS])))
        await Runs(database).start(
            Run(asked.run, "nobody", asked.question, now, now, outcome="quoted", details=details)
        )
        [model] = await database.rows(select(ai_research))
        run_rows, thread_rows = list[dict[str, Any]](), list[dict[str, Any]]()
        while len(run_rows) < size:
            started = now - SPAN_SECONDS * (1 - len(run_rows) / size)
            owner = chance.choice([person, f"guest-{chance.randrange(50)}"])
            ids = [f"{chance.getrandbits(128):032x}" for _ in range(chance.choice([1, 1, 2]))]
            texts = [chance.choices(WORDS, cum_weights=WEIGHTS, k=ANSWER_WORDS) for _ in ids]
            run_rows += [
                model._asdict()
                | {"id": run, "thread": ids[0], "parent": ids[0] if number else None, "owner": owner}
                | {
                    "question": " ".join(words[:6]),
                    "searchable": " ".join(words),
                    "started": started + number,
                }
                | {"outcome": "failed" if chance.random() < 0.05 else "quoted"}
                | {"friction": chance.choice(["fetch timed out", "no results", *[""] * 48])}
                for number, (run, words) in enumerate(zip(ids, texts, strict=True))
            ]
            indexed = index_columns(ids[0], started, map(" ".join, texts))
            thread_rows.append(
                {"id": ids[0], "owner": owner, "updated": started, "private": False, **indexed}
            )
        async with database.transaction() as connection:
            await connection.execute(insert(threads), thread_rows)
            await connection.execute(insert(ai_research), run_rows)


def cpu_seconds(site: Cluster, headers: dict[str, str], path: str, requests: int) -> float:
    gateway = psutil.Process(site.processes[0].pid)
    before = sum(gateway.cpu_times()[:2])
    for _ in range(requests):
        if (response := site.request(path, headers=headers)).status != 200:
            raise RuntimeError(f"{path} gave {response.status}")
    return sum(gateway.cpu_times()[:2]) - before


def main(requests: int = 200) -> int:
    with ExitStack() as stack:
        results = [
            {"url": f"https://site{n}.example/", "title": "Locks", "content": "Canal"} for n in range(20)
        ]
        engine = stack.enter_context(Web()).serve("/engine", {"results": results})
        visits = []
        for size in SIZES:
            site = stack.enter_context(Cluster(["gateway", "search-worker"], json_engine("web", engine)))
            visits.append((site, {"X-API-Key": site.token("owner", "admin")}))
            asyncio.run(fill(site, size))
        misses = 0
        for name, (path, most) in PAGES.items():
            rounds = [
                [cpu_seconds(site, headers, path, requests // ROUNDS) for site, headers in visits]
                for _ in range(1 + ROUNDS)
            ][1:]  # the first warms up
            few, many = (1000 * sum(seconds) / requests for seconds in zip(*rounds, strict=True))
            misses += many / few > most
            verdict = "MISSES" if many / few > most else "meets"
            print(
                f"{name:32} {few:5.1f} ms {many:5.1f} ms {many / few:5.2f} times, {verdict} <= {most}",
                flush=True,
            )
    return misses


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
