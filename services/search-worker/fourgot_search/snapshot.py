"""What the worker makes from the settings and the plugins' offer. A search keeps the one it began with."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from fourgot.bus import Bus
from fourgot.config import Config
from fourgot.config.decode import suggest
from fourgot.errors import OperatorError
from fourgot.messages.plugins import RunnerStatus
from fourgot.search.engine_list import EngineList
from fourgot.tiers import TIERS, Tier
from fourgot_search.cache import Cache
from fourgot_search.catalogue import EngineEntry, build_catalogue, http_engines
from fourgot_search.engines import loading
from fourgot_search.http_client import Client
from fourgot_search.merging import SiteRules
from fourgot_search.oracles import Oracles, built_in_oracles
from fourgot_search.plugins import plugin_engines, plugin_oracle
from fourgot_search.suggestions import Suggestions
from fourgot_search.upstreams import Network, Upstreams


@dataclass(frozen=True)
class Snapshot:
    config: Config
    network: Network
    engines: dict[str, EngineEntry]
    engine_lists: dict[Tier | None, EngineList]
    oracles: Oracles
    suggestions: Suggestions
    site_rules: SiteRules


@asynccontextmanager
async def build_snapshot(
    config: Config, data: Path, offer: RunnerStatus, bus: Bus, cache: Cache
) -> AsyncIterator[Snapshot]:
    async with Client(config) as client:
        network = Network(bus, cache, client)
        without_plugins = without_plugin_blocks(config, data, offer)
        specs = http_engines(without_plugins)
        specs += plugin_engines(offer.engines, {spec.id for spec in specs}, config, bus)
        _check_lenses(config, {*loading.definitions(without_plugins), *_plugin_names(data, offer)})
        upstreams = Upstreams(network, without_plugins)
        engines = build_catalogue(specs, config, upstreams)
        oracles = [
            *built_in_oracles(config),
            *((name, plugin_oracle(name, config, bus)) for name in offer.answers),
        ]
        infos = [engine.info for engine in engines.values()]
        yield Snapshot(
            config=config,
            network=network,
            engines=engines,
            engine_lists={tier: EngineList(infos, tier) for tier in (None, *TIERS)},
            oracles=Oracles(oracles, config, upstreams),
            suggestions=Suggestions(config, upstreams),
            site_rules=SiteRules(config.search.site),
        )


def without_plugin_blocks(config: Config, data: Path, offer: RunnerStatus) -> Config:
    """An `engine` block may be for a plugin, even one that no runner has loaded yet."""
    plugins = _plugin_names(data, offer)
    blocks = {
        name: block
        for name, block in config.engine.items()
        if name not in plugins or block.type or block.extends or name in loading.built_in()
    }
    return replace(config, engine=blocks)


def _plugin_names(data: Path, offer: RunnerStatus) -> set[str]:
    return {file.stem for file in (data / "plugins").glob("*.*")} | {engine.id for engine in offer.engines}


def _check_lenses(config: Config, engines: set[str]) -> None:
    for name, lens in config.lens.items():
        for engine in set(lens.engines) - engines:
            raise OperatorError(f'lens "{name}": there is no engine "{engine}"; {suggest(engine, engines)}')
