"""The search workload, and how a product's processes are measured."""

import re
import secrets
import socket
import subprocess
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import aiohttp
import psutil

from fourgot.config.load import DEFAULTS
from tests.harness import Instance, Web, eventually, reference
from tests.harness.upstreams import json_engine

FORMS = ("html", "html", "html", "json", "json")
DELAYS_MS = (150, 300, 450, 700, 2000)
MERGED_RESULTS = 68
INSTANT, DELAYED = "general", "it"  # the categories that hold the two sets of engines
PAGE_SECONDS = (0.1, 0.2, 0.3, 0.4)
FACT = "The Kestrel canal is 41 kilometres long."
PARAGRAPHS = 150  # about 20 KB of text a page

SELECTORS = {
    "html": 'results "div.hit"; link "h3 a@href"; title "h3 a"; snippet "p";',
    "json": 'results "results"; link "url"; title "title"; snippet "content";',
}


def engine(name: str, form: str, url: str, category: str = INSTANT) -> str:
    return f'engine "{name}" {{ type "{form}"; category "{category}"; url "{url}"; {SELECTORS[form]} }}\n'


def engines(port: int) -> str:
    blocks = []
    for number, (form, delay) in enumerate(zip(FORMS, DELAYS_MS, strict=True)):
        url = f"http://127.0.0.1:{port}/{form}/{number}?q={{query}}"
        blocks += [
            engine(f"instant{number}", form, url),
            engine(f"delayed{number}", form, f"{url}&delay={delay}", DELAYED),
        ]
    return "".join(blocks)


def canal_pages(web: Web) -> str:
    """Serve pages to research, which take a known time, and give the settings that lead to them."""
    text = "".join(
        f"<p>Lock {n} lifts barges of grain, timber and slate by {n % 7 + 2} feet, and its keeper lives in "
        f"cottage {n} beside the towpath of the canal.</p>"
        for n in range(PARAGRAPHS)
    )
    page = f"<title>Kestrel canal</title><article><p>{FACT}</p>{text}</article>"
    results = [{"url": web.serve(f"/{delay}", page, delay=delay), "title": "Canal"} for delay in PAGE_SECONDS]
    found = json_engine("canals", web.serve("/engine", {"results": results}), 'category "news"')
    return f'{found}fetch {{ allow "{web.address}"; }}\n'


def fourgot_with(config: str, **files: str) -> Instance:
    """`4got serve` with the default plugins, and with client limits off."""
    plugins = {f"plugins/{path.name}": path for path in (DEFAULTS / "plugins").glob("*.lua")}
    return Instance(config, plugins | files)


@contextmanager
def stand_ins(port: int) -> Iterator[None]:
    def listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    server = subprocess.Popen([sys.executable, reference("tools/standin.py"), str(port)])
    try:
        eventually(listening)
        yield
    finally:
        server.kill()
        server.wait()


def new_query() -> str:
    return f"topic {secrets.token_hex(5)}"


def client() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar(), headers={"Accept-Encoding": "identity"})


@dataclass
class Product:
    name: str
    url: str
    pid: int

    def processes(self) -> list[psutil.Process]:
        root = psutil.Process(self.pid)
        return [root, *root.children(recursive=True)]

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:4]) for process in self.processes())

    def megabytes(self) -> float:
        total = 0
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        return total / 1e6

    async def search(
        self,
        session: aiohttp.ClientSession,
        query: str,
        *,
        category: str = INSTANT,
        form: str = "html",
        expected: int = MERGED_RESULTS,
    ) -> float:
        """Seconds until the first result arrived. It reads on, and fails unless all of them did."""
        result = re.compile(rb"https://([\w-]+)\.example/%08x" % zlib.crc32(query.encode()))
        started, first, body = time.perf_counter(), 0.0, bytearray()
        params = {"q": query, "categories": category, "format": form}
        async with session.get(f"{self.url}/search", params=params) as response:
            async for chunk in response.content.iter_any():
                body += chunk
                if not first and result.search(body):
                    first = time.perf_counter() - started
        found = len(set(result.findall(body)))
        if found != expected:
            raise RuntimeError(
                f"{self.name} gave {found} of {expected} results, with status {response.status}"
            )
        return first
