"""`4got doctor`'s check of the engines: one real query for each."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fourgot.config import Config
from fourgot.errors import OperatorError
from fourgot.messages.plugins import RunnerStatus
from fourgot.messages.search import EngineOutcome, Params
from fourgot.service.diagnostics import Diagnostic
from fourgot.service.logs import redact
from fourgot_search.catalogue.entries import EngineEntry
from fourgot_search.engines import Request, Response, UpstreamError
from fourgot_search.ranking.operators import Operators
from fourgot_search.searches.asking import ask_engine
from fourgot_search.snapshot import build_snapshot
from fourgot_search.upstreams.cache import Cache, EngineResults

QUERY = "programming language"  # every category has something on it
BUG_REPORT = "run `4got doctor --save-responses DIR` and attach the file to a bug report"
FIXES: dict[EngineOutcome, str] = {
    "empty": f"if it should know of that, {BUG_REPORT}",
    "blocked": "wait, then raise its `min-interval-seconds`, give it a `proxy` or set `enabled false`",
    "rate-limited": "wait, then raise its `min-interval-seconds`",
    "timeout": "check the network and any `proxy`, or raise its `timeout-seconds`",
    "unparsable": f"update 4got; if that does not help, {BUG_REPORT}",
    "unrelated": "4got discards such answers; if they persist, give it a `proxy` or set `enabled false`",
    "error": "check the network, and its `base-url`, `url` and `proxy`",
}


async def check(config: Config, data: Path, save_to: Path | None) -> AsyncIterator[Diagnostic]:
    # Each engine is asked directly, so this needs no Redis.
    bus: Any = None
    async with build_snapshot(
        config, data, RunnerStatus(), bus, Cache(bus, lambda: config.search)
    ) as snapshot:
        engines = snapshot.engines.values()
        for warning in _warnings(config, engines):
            yield warning
        for diagnostic in await asyncio.gather(*(_try(engine, save_to) for engine in engines)):
            yield diagnostic


def _warnings(config: Config, engines: Collection[EngineEntry]) -> Iterator[Diagnostic]:
    if not engines:
        yield Diagnostic("warning", "engines", "none is on", "name one, or remove `default-engines false`")
    if not config.search.contact and any(engine.spec.traits.anonymous_interval for engine in engines):
        fix = 'add contact "you@example.org" to `search`'
        yield Diagnostic(
            "warning", "engines", "Wikimedia allows few requests from operators with no contact", fix
        )


async def _try(engine: EngineEntry, save_to: Path | None) -> Diagnostic:
    query = engine.query(Operators(QUERY), Params())
    responses: list[Response] = []

    async def send(request: Request) -> Response:
        responses.append(await engine.upstream.send(request))
        return responses[-1]

    started = time.monotonic()
    try:
        answer = await ask_engine(engine, query, send)
    except UpstreamError as failure:
        answer = EngineResults(failure.outcome, failure.detail)
    took = time.monotonic() - started

    subject = f"engine {engine.id}"
    saved = f"; saved as {_save(engine, responses[-1], save_to)}" if save_to and responses else ""
    if answer.outcome == "ok":
        found = "1 result" if len(answer.results) == 1 else f"{len(answer.results)} results"
        return Diagnostic("ok", subject, f"{found} in {took:.1f} s{saved}")
    detail = str(answer.detail or "") or f'found nothing for "{QUERY}"'
    doubtful = answer.outcome in ("empty", "unrelated")
    return Diagnostic(
        "warning" if doubtful else "failure", subject, detail + saved, _fix(engine, answer.outcome)
    )


def _fix(engine: EngineEntry, outcome: EngineOutcome) -> str:
    if outcome in ("empty", "unparsable") and engine.spec.settings.type:
        return "compare its `results`, `link` and `title` with what `4got doctor --save-responses DIR` saves"
    if outcome == "blocked" and engine.spec.traits.needs == "base-url":
        return "turn on the JSON format on that instance, or give the `api-key` that it requires"
    if outcome == "rate-limited" and engine.api_key:
        return "check the credit on its account, or raise its `min-interval-seconds`"
    if outcome == "blocked" and engine.api_key:
        return "check its `api-key`"
    return FIXES[outcome]


def _save(engine: EngineEntry, response: Response, folder: Path) -> Path:
    path = folder / f"{quote(engine.id, safe='')}.txt"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Latin-1 maps bytes to text and back unchanged. Upstreams like to echo a key.
        path.write_bytes(redact(response.body.decode("latin-1")).encode("latin-1"))
    except OSError as error:
        raise OperatorError(f"cannot write {path}: {error.strerror}") from None
    return path
