"""Instant answers. Each public module or package here is one oracle; `_contract` says what that takes."""

import asyncio
import logging
import pkgutil
from collections.abc import AsyncIterator, Iterable
from dataclasses import replace
from importlib import import_module
from typing import Any

from msgspec import structs
from prometheus_client import Counter

from fourgot.bus import BusError
from fourgot.config import Config
from fourgot.config.decode import suggest
from fourgot.config.engines import EngineSettings
from fourgot.config.oracles import OracleSettings
from fourgot.errors import OperatorError
from fourgot.messages.plugins import Caller
from fourgot.messages.search import STRICT, InstantAnswer, Params, SearchRequest
from fourgot_search.engines import UpstreamError
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._reading.languages import translations
from fourgot_search.oracles._upstream import Upstream
from fourgot_search.upstreams.pacing import Pace, PacedClient, Upstreams

log = logging.getLogger(__name__)

BURST = 6

QUESTIONS = Counter("fourgot_oracle_questions", "Queries that an oracle took up", ["oracle", "outcome"])


def built_in() -> dict[str, Oracle[Any]]:
    names = (module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_"))
    return {name: import_module(f"{__name__}.{name}").ORACLE for name in names}


def built_in_oracles(config: Config) -> list[tuple[str, Oracle[Any]]]:
    """Those that the settings leave on."""
    known = built_in()
    for name in config.oracle:
        if name not in known:
            raise OperatorError(f'there is no oracle "{name}"; {suggest(name.lower(), known)}')
    return [
        (name, oracle)
        for name, oracle in known.items()
        if config.oracle.get(name, OracleSettings()).enabled
        and (oracle.network != "always" or _may_use_network(name, config))
    ]


class Oracles:
    def __init__(
        self, oracles: Iterable[tuple[str, Oracle[Any]]], config: Config, upstreams: Upstreams
    ) -> None:
        self._timeout = config.search.timeout_seconds
        self._oracles = dict(oracles)
        self._clients = {
            name: (_client(name, oracle, config, upstreams), _may_use_network(name, config))
            for name, oracle in self._oracles.items()
        }

    async def consult(self, search: SearchRequest, only: str | None = None) -> AsyncIterator[InstantAnswer]:
        """Each answer as soon as it is ready, until the search deadline. A failure is only silence."""
        caller, answering = Caller(search.person, search.tier), []
        is_strict = search.params.safesearch == STRICT
        oracles = {
            name: oracle
            for name, oracle in self._oracles.items()
            if only in (None, name) and (oracle.family_friendly or not is_strict)
        }
        for name, question, params in _questions(oracles, search):
            client, allowed = self._clients[name]
            upstream = Upstream(replace(client, client=search.client), allowed, caller)
            answering.append(asyncio.create_task(self._ask(name, oracles[name], question, params, upstream)))
        try:
            for finished in asyncio.as_completed(answering):
                if answer := await finished:
                    yield answer
        finally:
            for task in answering:
                task.cancel()

    async def _ask(
        self, name: str, oracle: Oracle[Any], question: object, params: Params, upstream: Upstream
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
        except BusError:
            outcome = "error"
        except Exception:
            outcome = "error"
            log.exception("an oracle failed", extra={"oracle": name})
        QUESTIONS.labels(name, outcome).inc()
        return answer


def _may_use_network(name: str, config: Config) -> bool:
    return config.search.default_engines or name in config.oracle


def _client(name: str, oracle: Oracle[Any], config: Config, upstreams: Upstreams) -> PacedClient:
    settings, user = config.oracle.get(name, OracleSettings()), f"oracle:{name}"
    own = EngineSettings(base_url=settings.base_url, min_interval_seconds=settings.min_interval_seconds)
    usual = Pace.of(oracle.min_interval, oracle.anonymous_interval, BURST, config)
    return upstreams.connect(oracle.upstream or user, user, own, usual, config.search.timeout_seconds)


def _questions(oracles: dict[str, Oracle[Any]], search: SearchRequest) -> list[tuple[str, object, Params]]:
    """What the oracles make of the query as typed or, failing that, of its first useful translation."""
    language = search.params.language
    if language == "all" or search.locale.startswith(f"{language}-"):
        language = search.locale or language
    typed = Query.read(search.query, language)
    found = _recognise(oracles, typed, search.params)
    if not any(oracles[name].translated for name, _, _ in found):
        translated = {name: oracle for name, oracle in oracles.items() if oracle.translated}
        for query in translations(typed) if translated else ():
            # A place or a word is looked up in the language in which it was typed.
            params = structs.replace(search.params, language=query.language)
            if more := _recognise(translated, query, params):
                return found + more
    return found


def _recognise(
    oracles: dict[str, Oracle[Any]], query: Query, params: Params
) -> list[tuple[str, object, Params]]:
    found = []
    for name, oracle in oracles.items():
        try:
            if (question := oracle.recognise(query)) is not None:
                found.append((name, question, params))
        except Exception:
            log.exception("an oracle failed", extra={"oracle": name})
    return found
