"""What plugins cost, in a real plugin runner behind Redis: python -m benchmarks.plugins"""

import asyncio
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from fourgot.messages.search import Result
from tests.harness import Cluster, Web
from tests.plugins.support import SHIPPED, Runners, connected, each_result
from tests.plugins.wasm import build_wasm

FETCH_SECONDS = 0.1

# What the WASM example does, in the other languages.
MARKERS = {
    "marker.lua": """
        function on_result(result)
            if result.url:match("^[^?#]*"):lower():sub(-4) == ".pdf" then
                result.title = config_get("mark") .. " " .. result.title
            end
            return result
        end""",
    "marker.ts": """
        export function on_result(result: Result): Result {
            if (result.url.split("#")[0].split("?")[0].toLowerCase().endsWith(".pdf")) {
                result.title = `${config_get("mark")} ${result.title}`;
            }
            return result;
        }""",
}


def mixed_results(count: int) -> list[Result]:
    """Of ten, one is an ad, one has tracking parameters, one is on a rewritten host and one is a PDF."""
    special = [
        "https://ad.doubleclick.net/c",
        "https://news.example/a?utm_source=x&id=",
        "https://reddit.com/r/",
        "https://papers.example/paper.pdf#page=",
    ]
    urls = [*special, *(f"https://www.site{n}.example/articles/a-page-about-something-" for n in range(6))]
    snippet = "A snippet of the usual length, which says in two lines what the page is about. " * 2
    return [Result(f"{urls[n % 10]}{n}", f"The title of result number {n}", snippet) for n in range(count)]


def processes(runners: Runners) -> list[psutil.Process]:
    runner = psutil.Process(runners.cluster.processes[0].pid)
    return [runner, *runner.children(recursive=True)]


def cpu_seconds(runners: Runners) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes(runners))


async def measure(
    runners: Runners, label: str, batch: Callable[[int], list[Result]], rounds: int, changes: bool = True
) -> None:
    times, before = [], cpu_seconds(runners)
    for number in range(rounds):
        results = batch(number)
        started = time.perf_counter()
        returned = await runners.on_result(*results)
        times.append(time.perf_counter() - started)
        assert (returned != results) == changes
    cpu = (cpu_seconds(runners) - before) / rounds
    print(
        f"{label}: {cpu * 1000:.2f} ms of CPU in the runner and its children; "
        f"round trip {statistics.median(times) * 1000:.2f} ms median, {max(times) * 1000:.0f} ms worst"
    )


async def measure_languages(runners: Runners) -> None:
    with tempfile.TemporaryDirectory() as folder:
        wasm = await asyncio.to_thread(build_wasm, Path(folder), "marker")
        for name, source in (MARKERS | {"marker.wasm": wasm}).items():
            await runners.install('plugin "marker" { config { mark "[PDF]"; }; }', **{name: source})
            await measure(runners, f"100 results, {name}", lambda _: mixed_results(100), 500)
            memory = [process.memory_full_info() for process in processes(runners)[1:]]
            pss, rss = sum(each.pss for each in memory), max(each.rss for each in memory)
            print(f"  its process: {pss / 1e6:.1f} MB PSS, {rss / 1e6:.1f} MB RSS")


async def run(cluster: Cluster, web: Web) -> None:
    defaults = {name: SHIPPED / f"{name}.lua" for name in ("block_ads", "strip_tracking")}
    slow = web.serve("/slow/*", "fetched", delay=FETCH_SECONDS)
    async with connected(cluster, f'fetch {{ allow "{web.address}"; }}') as runners:
        await measure(
            runners,
            "100 results, no plugin: the bus alone",
            lambda _: mixed_results(100),
            1000,
            changes=False,
        )

        await runners.install(**defaults)
        await measure(runners, "20 results, the two default plugins", lambda _: mixed_results(20), 2000)
        runner, *children = (process.memory_full_info().pss / 1e6 for process in processes(runners))
        print(f"PSS: {runner:.0f} MB in the runner, {sum(children) / len(defaults):.1f} MB for each plugin")

        rewriting = 'plugin "rewrite_hosts" { enabled true; config { "reddit.com" "old.reddit.com"; }; }'
        await runners.update(rewriting, rewrite_hosts=SHIPPED / "rewrite_hosts.lua")
        await measure(runners, "100 results, three plugins", lambda _: mixed_results(100), 1000)

        await measure_languages(runners)

        fetching = each_result("result.snippet = assert(http_get(result.url))")
        await runners.install('plugin "fetching" { requests-per-minute 6000; }', fetching=fetching)
        await measure(
            runners,
            "30 results that each fetch for 100 ms, none cached",
            lambda number: [Result(f"{slow}{number}-{n}", "Title") for n in range(30)],
            20,
        )


def main() -> None:
    with Web() as web, Cluster(["plugin-runner"]) as cluster:
        asyncio.run(run(cluster, web))


if __name__ == "__main__":
    main()
