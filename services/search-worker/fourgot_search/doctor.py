"""`4got doctor`'s check of the engines: one real query for each."""

import asyncio
import time
from collections.abc import AsyncIterator
from pathlib import Path
from urllib.parse import quote

from fourgot.config import Config
from fourgot.diagnostics import Diagnostic
from fourgot.errors import OperatorError
from fourgot.logs import redact
from fourgot.messages.search import Outcome, Params
from fourgot_search.asking import fetch, judge
from fourgot_search.cache import Answer
from fourgot_search.catalogue import Source, load_sources
from fourgot_search.engines._configured import Configured
from fourgot_search.exchange import Response, UpstreamError
from fourgot_search.http_client import Client
from fourgot_search.operators import Operators
from fourgot_search.oracles import load_oracles

QUERY = "programming language"  # every category has something on it
BUG_REPORT = "run `4got doctor --save-responses DIR` and attach the file to a bug report"
FIXES: dict[Outcome, str] = {
    "empty": f"if it should know of that, {BUG_REPORT}",
    "blocked": "wait, then raise its `min-interval-seconds`, give it a `proxy` or set `enabled false`",
    "rate-limited": "wait, then raise its `min-interval-seconds`",
    "timeout": "check the network and any `proxy`, or raise `timeout-seconds` in `search`",
    "unparsable": f"update 4got; if that does not help, {BUG_REPORT}",
    "unrelated": "4got discards such answers; if they persist, give it a `proxy` or set `enabled false`",
    "error": "check the network, and its `base-url`, `url` and `proxy`",
}


async def check(config: Config, data: Path, save_to: Path | None) -> AsyncIterator[Diagnostic]:
    sources = load_sources(config)
    load_oracles(config)
    if not sources:
        yield Diagnostic("warning", "engines", "none is on", "name one, or remove `default-engines false`")
    if not config.search.contact and any(source.engine.anonymous_interval for source in sources.values()):
        fix = 'add contact "you@example.org" to `search`'
        yield Diagnostic(
            "warning", "engines", "Wikimedia allows few requests from operators with no contact", fix
        )
    async with Client(config.search) as client:
        trials = (_try(client, source, config.search.timeout_seconds, save_to) for source in sources.values())
        for diagnostic in await asyncio.gather(*trials):
            yield diagnostic


async def _try(client: Client, source: Source, timeout: float, save_to: Path | None) -> Diagnostic:
    query = source.query(Operators(QUERY), Params())
    responses: list[Response] = []
    started = time.monotonic()
    try:
        answer = judge(source, query, await fetch(client, source, query, timeout, responses.append))
    except UpstreamError as failure:
        answer = Answer(failure.outcome, failure.detail)
    took = time.monotonic() - started

    subject = f"engine {source.id}"
    saved = f"; saved as {_save(source, responses[-1], save_to)}" if save_to and responses else ""
    if answer.outcome == "ok":
        found = "1 result" if len(answer.results) == 1 else f"{len(answer.results)} results"
        return Diagnostic("ok", subject, f"{found} in {took:.1f} s{saved}")
    detail = answer.detail or f'found nothing for "{QUERY}"'
    doubtful = answer.outcome in ("empty", "unrelated")
    return Diagnostic(
        "warning" if doubtful else "failure", subject, detail + saved, _fix(source, answer.outcome)
    )


def _fix(source: Source, outcome: Outcome) -> str:
    if outcome in ("empty", "unparsable") and isinstance(source.engine, Configured):
        return "compare its `results`, `link` and `title` with what `4got doctor --save-responses DIR` saves"
    if outcome == "blocked" and source.engine.needs == "base-url":
        return "turn on the JSON format on that instance, or give the `api-key` that it requires"
    if outcome == "blocked" and source.api_key:
        return "check its `api-key`"
    return FIXES[outcome]


def _save(source: Source, response: Response, folder: Path) -> Path:
    path = folder / f"{quote(source.id, safe='')}.txt"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Latin-1 maps bytes to text and back unchanged. Upstreams like to echo a key.
        path.write_bytes(redact(response.body.decode("latin-1")).encode("latin-1"))
    except OSError as error:
        raise OperatorError(f"cannot write {path}: {error.strerror}") from None
    return path
