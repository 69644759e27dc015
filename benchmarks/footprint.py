"""Start-up, idling, research, Redis, memory and CPU by process: python -m benchmarks.footprint [SEARCHES]"""

import asyncio
import sys
import time
from collections import Counter

import redis

from benchmarks.workload import (
    FACT,
    Product,
    canal_pages,
    client,
    engines,
    fourgot_with,
    new_query,
    stand_ins,
)
from tests.harness import Instance, Web, free_port
from tests.harness.sse import research

IDLE_SECONDS = 20
AFTER_RUN_SECONDS = 300
CLIENTS = 4
SAMPLES = 10
PARTS = {  # by a word of the command line
    "host.py": "Lua",
    "fourgot_gateway": "gateway",
    "fourgot_search": "search worker",
    "fourgot_plugins": "plugin runner",
    "-server": "Redis",
}


async def search_many(product: Product, count: int) -> None:
    async def search_some() -> None:
        async with client() as session:
            for _ in range(count // CLIENTS):
                await product.search(session, new_query())

    await asyncio.gather(*(search_some() for _ in range(CLIENTS)))


def report_idling(product: Product) -> None:
    asyncio.run(search_many(product, 20))
    time.sleep(2)
    before = product.cpu_seconds()
    time.sleep(IDLE_SECONDS)
    share = (product.cpu_seconds() - before) / IDLE_SECONDS
    print(f"idle: {product.megabytes():.0f} MB PSS, {share:.1%} of one core")


def report_research(product: Product, instance: Instance) -> None:
    """With no key, as on a fresh install: the extractors and the ranker start, and must end again."""
    idle, ended = product.megabytes(), research(instance, "how long is the canal", categories="news")[-1]
    if ended.name != "done" or FACT not in ended.data:
        raise RuntimeError(f"the run did not quote its answer: {ended}")
    print(f"just after a run: {product.megabytes():.0f} MB PSS", flush=True)
    time.sleep(AFTER_RUN_SECONDS)
    later = product.megabytes()
    print(f"{AFTER_RUN_SECONDS} s later: {later:.0f} MB PSS, {later / idle - 1:+.0%}")


def report_redis(product: Product, server: redis.Redis, searches: int = 400) -> None:
    before = server.info()
    asyncio.run(search_many(product, searches))
    after = server.info()

    def each(*names: str) -> float:
        return sum(after[name] - before[name] for name in names) / searches

    print(
        f"Redis, for each search: {each('total_commands_processed'):.0f} commands (with those in scripts), "
        f"{each('total_net_input_bytes') / 1000:.0f} KB in, "
        f"{each('total_net_output_bytes') / 1000:.0f} KB out, "
        f"{each('used_cpu_sys', 'used_cpu_user') * 1000:.2f} ms of CPU"
    )


def report_shares(product: Product, searches: int = 1000) -> None:
    async def search_in_turn(form: str) -> None:
        async with client() as session:
            for _ in range(searches):
                await product.search(session, new_query(), form=form)

    def cpu_seconds() -> Counter[str]:
        used: Counter[str] = Counter()
        for process in product.processes():
            command = " ".join(process.cmdline())
            part = next((name for word, name in PARTS.items() if word in command), "the rest")
            used[part] += sum(process.cpu_times()[:2])
        return used

    for form in ("html", "json"):
        before = cpu_seconds()
        asyncio.run(search_in_turn(form))
        shares = (f"{part} {used / searches * 1000:.1f}" for part, used in (cpu_seconds() - before).items())
        print(f"CPU a search, {form} (ms): {', '.join(shares)}")


def report_growth(product: Product, server: redis.Redis, searches: int) -> None:
    for sample in range(1, SAMPLES + 1):
        asyncio.run(search_many(product, searches // SAMPLES))
        in_redis = server.info()["used_memory"] / 1e6
        done = sample * searches // SAMPLES
        print(
            f"after {done:6} searches: {product.megabytes():.0f} MB PSS, with {in_redis:.0f} MB in Redis",
            flush=True,
        )


def private_redis(instance: Instance) -> redis.Redis:
    return redis.Redis.from_url(instance.redis_url)


def main(searches: int = 10_000) -> None:
    port = free_port()
    with stand_ins(port), Web() as web:
        config = engines(port) + canal_pages(web) + "local-models { enabled true; }"
        started = time.perf_counter()
        with fourgot_with(config) as instance:
            print(f"ready after {time.perf_counter() - started:.1f} s, on a first start")
            product = Product("4got", instance.url, instance.process.pid)
            report_idling(product)
            report_research(product, instance)
            report_redis(product, private_redis(instance))
            report_growth(product, private_redis(instance), searches)
            report_shares(product)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
