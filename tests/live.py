"""`make test-live`: try the real services that the other tests stand in for. CI never runs it.

It asks each engine and oracle that is on, makes one research run, and builds and starts the compose file.
"""

import argparse
import asyncio
import json
import logging
import os
import shutil
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from fourgot.bus import Bus
from fourgot.config.load import data_folder, load_config
from fourgot.errors import OperatorError
from fourgot.messages.plugins import RunnerStatus
from fourgot.messages.search import Params, SearchRequest
from fourgot.service.logs import printable, redact
from fourgot_search.engines import UpstreamError
from fourgot_search.oracles import Oracles, built_in_oracles
from fourgot_search.ranking.operators import Operators
from fourgot_search.searches.asking import ask_engine
from fourgot_search.snapshot import build_snapshot, without_plugin_blocks
from fourgot_search.upstreams.cache import Cache
from fourgot_search.upstreams.pacing import Upstreams
from tests.harness import Instance, RedisServer, fourgot, free_port
from tests.harness.support import ROOT

QUERY = "programming language"
QUERIES = {"maps": "Paris", "music": "Beatles", "social": "linux", "films": "Matrix", "games": "chess"}
QUESTION = "Why are there two high tides a day?"
OPEN_METEO = ("api.open-meteo.com", "geocoding-api.open-meteo.com")
# What to ask each oracle, and whom it then asks.
ORACLES = {
    "bases": ("255 in hex", ()),
    "calculator": ("15% of 80", ()),
    "currency": ("100 usd to eur", ("www.ecb.europa.eu",)),
    "dates": ("days until christmas", ()),
    "definitions": ("define ephemeral", ("en.wiktionary.org",)),
    "encodings": ("base64 encode hello", ()),
    "hashes": ("sha256 hello", ()),
    "time": ("time in tromsø", OPEN_METEO[1:]),
    "units": ("5 ft in cm", ()),
    "uuids": ("uuid", ()),
    "weather": ("weather in tromsø", OPEN_METEO),
    "wikipedia": ("albert einstein", ("en.wikipedia.org",)),
}
LONGEST_TURN = 90  # seconds that an engine may wait for an upstream that it shares
COMPOSE = ["docker", "compose", "--project-name", "4got-live"]
COMPOSE_SECONDS = 1200


class Row(NamedTuple):
    subject: str
    outcome: str  # "ok", "skipped", or the kind of failure
    detail: str
    evidence: bytes = b""  # saved if it failed

    @property
    def failed(self):
        return self.outcome not in ("ok", "skipped")


def announce(snapshot):
    config, research = snapshot.config, snapshot.config.ai_research
    hosts = {
        urlsplit(engine.upstream.base_url or engine.spec.traits.request(query_for(engine)).url).netloc
        for engine in snapshot.engines.values()
    }
    for name, _ in built_in_oracles(config):
        base_url = name in config.oracle and config.oracle[name].base_url
        hosts |= {urlsplit(base_url).netloc} if base_url else set(ORACLES.get(name, ("", ()))[1])
    model = urlsplit(research.base_url).netloc if research.base_url else research.provider
    print("This will contact:")
    print(f"- for engines and oracles: {', '.join(sorted(host.rpartition('@')[2] for host in hosts))}")
    print("- for research: the web engines again, and the pages that they find")
    if model:
        print(f"- the language model at {model.rpartition('@')[2]}, which may charge for one run")
    if research.mcp_server:
        print(f"- the MCP servers {', '.join(research.mcp_server)}")
    if config.local_models.enabled:
        print("- the hub of the small local models, unless they are downloaded already")
    if shutil.which("docker"):
        print("- for compose: the registries of its images and packages; it rebuilds the image 4got")
    if sys.stdin.isatty():
        input("Press Enter to go on, or Ctrl-C to stop. ")


def query_for(engine):
    return engine.query(Operators(QUERIES.get(engine.info.category, QUERY)), Params())


async def try_engine(engine):
    subject, bodies = f"engine {engine.id}", [b""]

    async def send(request):
        response = await engine.upstream.send(request)
        bodies.append(response.body)
        return response

    try:
        await engine.upstream.take_turn(LONGEST_TURN)
        started = time.monotonic()
        found = await ask_engine(engine, query_for(engine), send)
    except UpstreamError as failure:
        return Row(subject, failure.outcome, str(failure.detail), bodies[-1])
    detail = str(found.detail or "") or f"{len(found.results)} found in {time.monotonic() - started:.1f} s"
    return Row(subject, found.outcome, detail, bodies[-1])


async def try_oracles(snapshot, data):
    """One at a time, so that the client's last response is known to be this oracle's."""
    client, responses, rows = snapshot.network.client, [], []
    config, send = without_plugin_blocks(snapshot.config, data, RunnerStatus()), client.send

    async def send_and_keep(*arguments, **options):
        responses.append(await send(*arguments, **options))
        return responses[-1]

    client.send = send_and_keep
    for name, oracle in built_in_oracles(config):
        subject = f"oracle {name}"
        if name not in ORACLES:
            rows.append(Row(subject, "untried", "tests/live.py has no question for it"))
            continue
        responses.clear()
        query, _ = ORACLES[name]
        alone = Oracles([(name, oracle)], config, Upstreams(snapshot.network, config))
        answers = [answer async for answer in alone.consult(SearchRequest(query))]
        if answers:
            rows.append(Row(subject, "ok", answers[0].text))
        elif responses:
            rows.append(
                Row(
                    subject,
                    "silent",
                    f"no answer to {query!r} (HTTP {responses[-1].status})",
                    responses[-1].body,
                )
            )
        else:
            rows.append(Row(subject, "silent", f"no answer to {query!r}, and no response"))
    return rows


async def try_upstreams(config, data, redis_url):
    async with Bus(redis_url) as bus:
        cache = Cache(bus, lambda: config.search)
        async with build_snapshot(config, data, RunnerStatus(), bus, cache) as snapshot:
            announce(snapshot)
            return [
                *await asyncio.gather(*map(try_engine, snapshot.engines.values())),
                *await try_oracles(snapshot, data),
            ]


def try_research(config, data, redis_url):
    """In a copy of the data folder with a database of its own, so that the real one gains no run."""
    if not config.ai_research.enabled:
        return Row("research", "skipped", "it is turned off")
    names = (path.relative_to(data) for path in data.rglob("*") if path.is_file())
    files = {name: data / name for name in map(str, names) if not name.startswith("state/")}
    instance = Instance(files=files, arguments=["--host", "127.0.0.1"])
    instance.env = {
        "FOURGOT_REDIS_URL": redis_url,
        "FOURGOT_DATABASE_URL": f"sqlite:///{instance.data}/live.db",
    }
    try:
        with instance:
            secret = {"FOURGOT_TOKEN": instance.token("live", "admin")}
            asked = fourgot("ask", QUESTION, "--json", "--url", instance.url, env=secret)
            evidence = f"{asked.stdout}\n{asked.stderr}\n{instance.log}".encode()
    except (AssertionError, subprocess.TimeoutExpired) as error:
        return Row("research", "error", "4got did not start, or the run did not end", str(error).encode())
    if asked.returncode:
        return Row("research", "error", asked.stderr.strip().rpartition("\n")[2], evidence)
    answer = json.loads(asked.stdout)
    if config.ai_research.provider and not answer.get("model"):
        return Row(
            "research", "no model", answer.get("note") or "the model did not write the answer", evidence
        )
    if not answer.get("found") or not answer.get("sources"):
        return Row("research", "empty", "it found no answer", evidence)
    writer = answer.get("model") or "quoting, as no model is configured"
    return Row("research", "ok", f"answered by {writer}; sources: {len(answer['sources'])}")


def try_compose():
    if not shutil.which("docker"):
        return Row("compose", "skipped", "docker is not installed")
    address = f"127.0.0.1:{free_port()}"

    def compose(*arguments):
        return subprocess.run(
            [*COMPOSE, *arguments],
            cwd=ROOT,
            env=os.environ | {"FOURGOT_PUBLISH": address},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=COMPOSE_SECONDS,
        )

    try:
        started = compose("up", "--build", "--wait")
        if started.returncode:
            return Row("compose", "error", "did not build or start", started.stdout + compose("logs").stdout)
        urllib.request.urlopen(f"http://{address}/readyz", timeout=30).close()
        return Row("compose", "ok", "built, started and ready")
    except (OSError, subprocess.TimeoutExpired) as error:
        return Row("compose", "error", f"did not become ready: {error}", compose("logs").stdout)
    finally:
        compose("down", "--volumes")


def report(rows, folder):
    width = max(len(row.subject) for row in rows)
    print()
    for row in rows:
        print(printable(redact(f"{row.subject:{width}}  {row.outcome:12}  {row.detail[:100]}")))
    failures = [row for row in rows if row.failed]
    print(f"\n{len(failures)} of {len(rows)} failed.")
    if saved := [row for row in failures if row.evidence]:
        folder.mkdir(parents=True, exist_ok=True)
        for row in saved:
            # Latin-1 maps bytes to text and back unchanged. Upstreams like to echo a key.
            content = redact(row.evidence.decode("latin-1")).encode("latin-1")
            (folder / f"{quote(row.subject.replace(' ', '-'), safe='')}.txt").write_bytes(content)
        print(
            f"Their responses are in {folder}. Read them before you share them: they may show your address."
        )
    return 1 if failures else 0


def main():
    parser = argparse.ArgumentParser(prog="make test-live", description=__doc__)
    parser.add_argument("--data", type=Path, help="the data folder; else FOURGOT_DATA, else ./data")
    parser.add_argument("--save", type=Path, default=Path("live-failures"), help="where failing responses go")
    options = parser.parse_args()
    logging.disable()  # the table says it all
    data = data_folder(options.data)
    config = load_config(data)
    with RedisServer() as redis:
        rows = asyncio.run(try_upstreams(config, data, redis.url))
        rows.append(try_research(config, data, redis.url))
    return report([*rows, try_compose()], options.save)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OperatorError as error:
        sys.exit(redact(str(error)))
