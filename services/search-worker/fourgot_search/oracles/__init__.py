"""Instant answers. Each public module here is one oracle; `_contract` says what that takes."""

import asyncio
import logging
import pkgutil
from collections.abc import AsyncIterator
from importlib import import_module
from typing import Any

from prometheus_client import Counter

from fourgot.bus import Bus
from fourgot.config import Config
from fourgot.config.decode import suggest
from fourgot.config.oracles import OracleSettings
from fourgot.errors import OperatorError
from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.exchange import UpstreamError
from fourgot_search.http_client import Client
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._upstream import Upstream
from fourgot_search.oracles.calculator import calculate

log = logging.getLogger(__name__)

QUESTIONS = Counter("fourgot_oracle_questions", "Queries that an oracle took up", ["oracle", "outcome"])


def built_in() -> dict[str, Oracle[Any]]:
    names = (module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_"))
    return {name: import_module(f"{__name__}.{name}").ORACLE for name in names}


def load_oracles(config: Config) -> dict[str, Oracle[Any]]:
    known = built_in()
    for name in config.oracle:
        if name not in known:
            raise OperatorError(f'there is no oracle "{name}"; {suggest(name.lower(), known)}')
    return known


class Oracles:
    calculate = staticmethod(calculate)

    def __init__(self, config: Config, bus: Bus, client: Client) -> None:
        self._timeout = config.search.timeout_seconds
        self._oracles: list[tuple[Oracle[Any], Upstream]] = []
        for name, oracle in load_oracles(config).items():
            settings = config.oracle.get(name, OracleSettings())
            allowed = config.search.default_engines or name in config.oracle
            if settings.enabled and (allowed or oracle.network != "always"):
                interval = settings.min_interval_seconds
                if interval is None:
                    interval = max(
                        oracle.min_interval, 0 if config.search.contact else oracle.anonymous_interval
                    )
                upstream = Upstream(
                    name,
                    bus,
                    client,
                    allowed=allowed,
                    base_url=settings.base_url,
                    min_interval=interval,
                    cache_seconds=config.search.cache_seconds,
                )
                self._oracles.append((oracle, upstream))

    async def consult(self, query: str, params: Params) -> AsyncIterator[InstantAnswer]:
        """Each answer as soon as it is ready, until the search deadline. A failure is only silence."""
        read = Query.read(query)
        asking = [
            asyncio.create_task(self._ask(oracle, question, params, upstream))
            for oracle, upstream in self._oracles
            if (question := _recognise(oracle, read, upstream.oracle)) is not None
        ]
        try:
            for finished in asyncio.as_completed(asking):
                if answer := await finished:
                    yield answer
        finally:
            for task in asking:
                task.cancel()

    async def _ask(
        self, oracle: Oracle[Any], question: object, params: Params, upstream: Upstream
    ) -> InstantAnswer | None:
        answer = None
        try:
            async with asyncio.timeout(self._timeout):
                answer = await oracle.answer(question, params, upstream)
            outcome = "ok" if answer else "empty"
        except TimeoutError:
            outcome = "timeout"
        except UpstreamError as error:
            outcome = error.outcome
        except Exception:
            outcome = "error"
            log.exception("an oracle failed", extra={"oracle": upstream.oracle})
        QUESTIONS.labels(upstream.oracle, outcome).inc()
        return answer


def _recognise(oracle: Oracle[Any], query: Query, name: str) -> object:
    try:
        return oracle.recognise(query)
    except Exception:
        log.exception("an oracle failed", extra={"oracle": name})
        return None
