"""Search speed, alone or beside a peer: python -m benchmarks.search [--peer-url URL --peer-pid PID]

docs/performance.md says which engines the peer must be given.
"""

import argparse
import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from statistics import median

from benchmarks.workload import DELAYED, Product, client, engines, fourgot_with, new_query, stand_ins

ROUNDS = 3
SEARCHES = 100
CLIENTS = 50
LOAD_SECONDS = 10


async def cpu_ms(form: str, product: Product) -> float:
    async with client() as session:
        for _ in range(10):
            await product.search(session, new_query(), form=form)
        before = product.cpu_seconds()
        for _ in range(SEARCHES):
            await product.search(session, new_query(), form=form)
        return (product.cpu_seconds() - before) / SEARCHES * 1000


async def first_results_ms(product: Product) -> float:
    async with client() as session:
        return 1000 * median([await product.search(session, new_query(), category=DELAYED) for _ in range(3)])


async def again_ms(product: Product) -> float:
    async with client() as session:
        query = new_query()
        await product.search(session, query, category=DELAYED)
        return 1000 * median([await product.search(session, query, category=DELAYED) for _ in range(3)])


async def searches_a_second(product: Product) -> float:
    started, done = time.perf_counter(), 0

    async def keep_searching() -> None:
        nonlocal done
        async with client() as session:
            while time.perf_counter() - started < LOAD_SECONDS:
                await product.search(session, new_query(), category=DELAYED)
                done += 1

    await asyncio.gather(*(keep_searching() for _ in range(CLIENTS)))
    return done / (time.perf_counter() - started)


MEASURES: dict[str, Callable[[Product], Awaitable[float]]] = {
    "CPU a search, HTML (ms)": partial(cpu_ms, "html"),
    "CPU a search, JSON (ms)": partial(cpu_ms, "json"),
    "Time to first results (ms)": first_results_ms,
    "The same search again (ms)": again_ms,
    f"Searches a second, {CLIENTS} clients": searches_a_second,
}


async def compare(products: list[Product]) -> None:
    print(f"{f'Median of {ROUNDS} rounds':32}" + "".join(f"{product.name:>10}" for product in products))
    for title, measure in MEASURES.items():
        rounds = [[await measure(product) for product in products] for _ in range(ROUNDS)]
        ours, *peer = figures = [median(column) for column in zip(*rounds, strict=True)]
        line = f"{title:32}" + "".join(f"{figure:10.1f}" for figure in figures)
        if peer:
            line += f"{ours / peer[0] if measure is searches_a_second else peer[0] / ours:10.1f} times better"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-url")
    parser.add_argument("--peer-pid", type=int, help="the process that all of the peer's descend from")
    parser.add_argument("--standin-port", type=int, default=7001)
    options = parser.parse_args()
    if bool(options.peer_url) != bool(options.peer_pid):
        parser.error("give both --peer-url and --peer-pid")
    peers = [Product("peer", options.peer_url.rstrip("/"), options.peer_pid)] if options.peer_url else []
    with stand_ins(options.standin_port), fourgot_with(engines(options.standin_port)) as instance:
        asyncio.run(compare([Product("4got", instance.url, instance.process.pid), *peers]))


if __name__ == "__main__":
    main()
