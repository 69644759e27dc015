"""What ten times the engines, results, plugins or page size costs: python -m benchmarks.scaling"""

import asyncio
import zlib
from dataclasses import dataclass, replace

from aiohttp import web

from benchmarks.workload import Product, client, engine, fourgot_with, new_query
from tests.harness import Web

SEARCHES = 60
PLUGIN = "function on_result(result) result.snippet = result.snippet .. '.' return result end"
NAVIGATION = '<li class="nav"><a href="/more"><span>More</span></a></li>'


@dataclass(frozen=True)
class Size:
    engines: int = 5
    results: int = 10  # from each engine
    plugins: int = 3  # beside the default ones
    page_kb: int = 60


async def measure(size: Size) -> tuple[float, float]:
    """CPU milliseconds a search, and megabytes afterwards."""

    async def upstream(request: web.Request) -> web.Response:
        query, number = request.query["q"], request.query["n"]
        slug = f"{zlib.crc32(query.encode()):08x}"
        hits = "".join(
            f'<div class="hit"><h3><a href="https://site{number}-{rank}.example/{slug}">{query}</a></h3>'
            f"<p>{query} is covered here with worked examples and further reading.</p></div>"
            for rank in range(size.results)
        )
        padding = NAVIGATION * (size.page_kb * 1000 // len(NAVIGATION))
        return web.Response(text=f"<ul>{padding}</ul>{hits}", content_type="text/html")

    with Web() as server:
        url = server.handle("/search", upstream)
        config = "".join(engine(f"e{n}", "html", f"{url}?n={n}&q={{query}}") for n in range(size.engines))
        with fourgot_with(config, **{f"plugins/p{n}.lua": PLUGIN for n in range(size.plugins)}) as instance:
            product = Product("4got", instance.url, instance.process.pid)
            async with client() as session:
                await product.search(session, new_query(), expected=size.engines * size.results)
                before = product.cpu_seconds()
                for _ in range(SEARCHES):
                    await product.search(session, new_query(), expected=size.engines * size.results)
            return (product.cpu_seconds() - before) / SEARCHES * 1000, product.megabytes()


async def main() -> None:
    base_cpu, base_memory = await measure(Size())
    print(f"{Size()}: {base_cpu:.1f} ms of CPU a search, {base_memory:.0f} MB")
    for name, value in vars(Size()).items():
        cpu, memory = await measure(replace(Size(), **{name: value * 10}))
        print(
            f"ten times the {name}: CPU x{cpu / base_cpu:.1f}, memory x{memory / base_memory:.2f}", flush=True
        )


if __name__ == "__main__":
    asyncio.run(main())
