"""The engines and instant answers that plugins offer, in the same shape as the built-in ones."""

import logging
from collections.abc import Container
from dataclasses import dataclass

from msgspec.structs import replace

from fourgot.bus import Bus, BusError, NoReply
from fourgot.config import Config
from fourgot.config.engines import EngineSettings
from fourgot.messages.notices import notice
from fourgot.messages.plugins import ON_ANSWER, ON_ENGINE, OnAnswer, OnEngine, PluginEngine
from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.catalogue.entries import EngineSpec
from fourgot_search.catalogue.fetching import Send
from fourgot_search.catalogue.parsing import Findings
from fourgot_search.engines import ANY_TIME_RANGE, Query, Traits, UpstreamError
from fourgot_search.oracles._contract import Oracle
from fourgot_search.oracles._upstream import Upstream
from fourgot_search.upstreams.pacing import TOO_SLOW

log = logging.getLogger(__name__)


class PluginTraits(Traits):
    def __init__(self, offered: PluginEngine) -> None:
        self.name, self.shortcut, self.category = offered.name, offered.shortcut, offered.category
        self.paging, self.language, self.safesearch = offered.paging, offered.language, offered.safesearch
        self.time_ranges = ANY_TIME_RANGE if offered.time_range else ()
        self.min_interval = offered.min_interval
        self.personal = offered.personal


@dataclass(frozen=True)
class PluginBackend:
    bus: Bus
    plugin: str
    timeout: float

    async def fetch(self, query: Query, send: Send) -> Findings:
        language = "-".join(filter(None, (query.language, query.region))) or "all"
        params = Params(query.page, language, query.time_range, query.safesearch)
        try:
            reply = await self.bus.call(
                ON_ENGINE, OnEngine(self.plugin, query.text, params, query.caller), timeout=self.timeout
            )
        except NoReply:
            raise UpstreamError("timeout", TOO_SLOW) from None
        except BusError:  # no fault of the plugin's, so no reason to suspend it
            raise UpstreamError("error", notice("could-not-be-reached"), query_at_fault=True) from None
        if reply.error:  # its text is for the operator, who has it in the runner's log
            raise UpstreamError("error", notice("failed-in-its-plugin"))
        return Findings(reply.results)

    def forget_cookies(self) -> None:
        """It keeps none."""


def plugin_engine(offered: PluginEngine, config: Config, bus: Bus) -> EngineSpec:
    settings = config.engine.get(offered.id, EngineSettings())
    settings = replace(settings, require=settings.require or offered.require)
    backend = PluginBackend(bus, offered.id, settings.timeout_seconds or config.search.timeout_seconds)
    return EngineSpec(offered.id, PluginTraits(offered), settings, backend, offered.digest)


def plugin_engines(
    offer: tuple[PluginEngine, ...], taken: Container[str], config: Config, bus: Bus
) -> list[EngineSpec]:
    specs = []
    for offered in offer:
        if offered.id in taken:
            log.warning("left out a plugin's engine: another has its name", extra={"engine": offered.id})
        elif (spec := plugin_engine(offered, config, bus)).settings.enabled:
            specs.append(spec)
    return specs


def plugin_oracle(plugin: str, config: Config, bus: Bus) -> Oracle[str]:
    async def answer(query: str, params: Params, upstream: Upstream) -> InstantAnswer | None:
        asked = OnAnswer(plugin, query, upstream.caller)
        answers = await bus.call(ON_ANSWER, asked, timeout=config.search.timeout_seconds)
        return next(iter(answers), None)

    return Oracle(lambda query: query.raw, answer)
