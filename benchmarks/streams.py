"""Research latency, and many open streams on one gateway: python -m benchmarks.streams [--streams N]"""

import argparse
import asyncio
import random
import resource
import secrets
import time
from statistics import median, quantiles
from string import ascii_lowercase

import aiohttp
from msgspec import json

from benchmarks.workload import (
    FACT,
    PAGE_SECONDS,
    Product,
    canal_pages,
    client,
    engines,
    fourgot_with,
    new_query,
    stand_ins,
)
from fourgot import keys
from fourgot.bus import Bus
from fourgot.messages.answers import Answer
from fourgot.messages.research import ResearchRequest
from fourgot.messages.search import SearchRequest
from fourgot.research.runlog import RunLog
from fourgot_gateway.research.owners import HOLDER_OF_ID
from tests.harness import RedisServer, Web, free_port
from tests.harness.model import Model, says

RUNS = 20
MODEL_SECONDS = 0.6
EVENTS = 15  # for each stream, one a second
OPENED_AT_ONCE = 100


def slow_model(web: Web) -> str:
    model = Model(web)
    model.script(says(f"{FACT} [1]", pause=MODEL_SECONDS / 4))  # the text, its end, the usage and [DONE]
    return f"ai-research {{\n{model.settings}}}\n"


async def one_run(session: aiohttp.ClientSession, url: str) -> tuple[float, float]:
    """Milliseconds to the agent's first event, and those beyond the model and the slowest page."""
    started, first, body = time.perf_counter(), 0.0, b""
    new_word = "".join(random.choices(ascii_lowercase, k=10))  # a number that the pages lack is never sure
    params = {"q": f"how long is the Kestrel canal {new_word}", "categories": "news"}
    async with session.get(f"{url}/api/v1/research", params=params) as response:
        async for chunk in response.content.iter_any():
            body += chunk
            if not first and b":1\nevent: " in body:  # the gateway's own opening event is number 0
                first = time.perf_counter() - started
    answer = body.partition(b"event: done\n")[2]
    if not answer.startswith(f"data: {FACT}".encode()) or body.count(b"event: source\n") != len(PAGE_SECONDS):
        raise RuntimeError(f"the run did not read every page and give the model's answer: {body[-500:]!r}")
    return first * 1000, (time.perf_counter() - started - MODEL_SECONDS - max(PAGE_SECONDS)) * 1000


async def latency(product: Product) -> None:
    async with client() as session:
        cold, *warm = [await one_run(session, product.url) for _ in range(RUNS + 1)]
    for column, title in enumerate(("First event", "Beyond the model and the slowest page")):
        figures = [run[column] for run in warm]
        print(
            f"{title} (ms): median {median(figures):.0f}, worst {max(figures):.0f} of {RUNS} runs; "
            f"{cold[column]:.0f} in the first run after a start"
        )


async def listen(response: aiohttp.ClientResponse, delays: list[float]) -> int:
    """How many of a run's events were lost, repeated or out of order."""
    numbers = []
    async for line in response.content:
        if line.startswith(b"data: "):
            number, sent = line.split()[1:]
            numbers.append(int(number))
            delays.append(time.perf_counter() - float(sent))
    return abs(EVENTS - len(numbers)) + sum(got != wanted for wanted, got in enumerate(numbers))


async def publish(logs: list[RunLog]) -> None:
    """Stand in for the agents: one event a second for each run, evenly spread."""
    started = time.perf_counter()
    for number in range(EVENTS):
        for place, log in enumerate(logs):
            await asyncio.sleep(started + number + place / len(logs) - time.perf_counter())
            text = f"{number} {time.perf_counter()}"
            if number == EVENTS - 1:
                await log.append("done", json.encode(Answer(text)).decode())
            else:
                await log.append("delta", text)


async def many_streams(product: Product, redis_url: str, count: int) -> None:
    runs, delays, searches = [secrets.token_hex(16) for _ in range(count)], [], []
    unlimited = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout(), raise_for_status=True
    )
    async with Bus(redis_url) as bus, unlimited as session, client() as searcher:
        logs = [RunLog(bus, run) for run in runs]
        for run, log in zip(runs, logs, strict=True):
            await log.start(ResearchRequest(run, HOLDER_OF_ID, "q", SearchRequest("q")), count, run)
            await bus.redis.zadd(keys.LIVE_RUNS, {run: time.time() + 3600})  # a lease that needs no renewing
        before = product.megabytes()
        urls, responses = [f"{product.url}/api/v1/research/{run}/events" for run in runs], []
        for first in range(0, count, OPENED_AT_ONCE):
            responses += await asyncio.gather(*map(session.get, urls[first : first + OPENED_AT_ONCE]))
        grown = product.megabytes() - before
        listening = asyncio.gather(*(listen(response, delays) for response in responses))
        started, publishing = time.perf_counter(), asyncio.create_task(publish(logs))
        while not publishing.done():
            searches.append(await product.search(searcher, new_query()))
            await asyncio.sleep(0.5)
        await publishing
        lost, seconds = sum(await listening), time.perf_counter() - started
    percentiles = quantiles(delays, n=100)
    print(
        f"{count} streams of as many runs, {len(delays) / seconds:.0f} events a second, {grown:.0f} MB more"
    )
    print(f"Events lost, repeated or out of order: {lost} of {count * EVENTS}")
    print(f"Delivery (ms): median {percentiles[49] * 1000:.1f}, p99 {percentiles[98] * 1000:.1f}")
    print(
        f"Searches meanwhile: {len(searches)}, all whole; first results in {median(searches) * 1000:.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=5000)
    options, port = parser.parse_args(), free_port()
    with Web() as web, RedisServer() as redis, stand_ins(port):
        config = (
            engines(port) + canal_pages(web) + slow_model(web) + f'server {{ redis-url "{redis.url}"; }}\n'
        )
        with fourgot_with(config) as instance:
            # Only now, so that 4got does not inherit it.
            most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
            product = Product("4got", instance.url, instance.process.pid)
            asyncio.run(latency(product))
            asyncio.run(many_streams(product, redis.url, options.streams))


if __name__ == "__main__":
    main()
