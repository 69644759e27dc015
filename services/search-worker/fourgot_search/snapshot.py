"""What the worker makes from the settings and the plugins' offer. A search keeps the one it began with."""

from collections.abc import AsyncIterator, Container
from contextlib import asynccontextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from msgspec.structs import replace

from fourgot.bus import Bus
from fourgot.config import Config
from fourgot.config.decode import suggest
from fourgot.config.plugins import plugin_names
from fourgot.errors import OperatorError
from fourgot.messages.notices import Notice, notice
from fourgot.messages.plugins import RunnerStatus
from fourgot.messages.search import KnownEngine
from fourgot.search.engine_list import EngineList
from fourgot.tiers import TIERS, Tier
from fourgot_search.catalogue import loading
from fourgot_search.catalogue.entries import EngineEntry, build_catalogue, http_engines
from fourgot_search.catalogue.plugins import plugin_engines, plugin_oracle
from fourgot_search.oracles import Oracles, built_in_oracles
from fourgot_search.ranking.merging import SiteRules
from fourgot_search.suggestions import Suggestions
from fourgot_search.upstreams.cache import Cache
from fourgot_search.upstreams.client import Client
from fourgot_search.upstreams.pacing import Network, Upstreams


@dataclass(frozen=True)
class Snapshot:
    config: Config
    network: Network
    engines: dict[str, EngineEntry]
    engine_lists: dict[Tier | None, EngineList]
    oracles: Oracles
    suggestions: Suggestions
    site_rules: SiteRules
    all_engines: list[KnownEngine]
    warnings: list[Notice]


@asynccontextmanager
async def build_snapshot(
    config: Config, data: Path, offer: RunnerStatus, bus: Bus, cache: Cache
) -> AsyncIterator[Snapshot]:
    async with Client(config) as client:
        network = Network(bus, cache, client)
        without_plugins = without_plugin_blocks(config, data, offer)
        specs = http_engines(without_plugins)
        specs += plugin_engines(offer.engines, {spec.id for spec in specs}, config, bus)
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
            all_engines=_all_engines(without_plugins, offer, engines),
            warnings=[
                notice("settings-match-no-engine", engine=name)
                for name in _unmatched(config, _plugin_names(config, data, offer))
            ],
        )


def without_plugin_blocks(config: Config, data: Path, offer: RunnerStatus) -> Config:
    """An `engine` block may be for a plugin, even one that no runner has loaded yet, or that is gone."""
    names = _plugin_names(config, data, offer)
    names |= set(_unmatched(config, names))
    blocks = {
        name: block
        for name, block in config.engine.items()
        if name not in names or block.type or block.extends or name in loading.built_in()
    }
    return replace(config, engine=blocks)


def _plugin_names(config: Config, data: Path, offer: RunnerStatus) -> set[str]:
    return plugin_names(data) | config.plugin.keys() | {engine.id for engine in offer.engines}


def _unmatched(config: Config, plugins: set[str]) -> list[str]:
    """Engines that blocks and lenses name in vain, as after a plugin's file is deleted. A typo is refused."""
    known = {*loading.engine_names(config), *plugins}
    places = {name: "" for name, block in config.engine.items() if not block.url}
    for lens, settings in config.lens.items():
        places = dict.fromkeys(settings.engines, f'lens "{lens}": ') | places
    unmatched = sorted(places.keys() - known)
    for name in unmatched:
        if get_close_matches(name.lower(), known):
            raise OperatorError(f'{places[name]}there is no engine "{name}"; {suggest(name.lower(), known)}')
    return unmatched


def _all_engines(config: Config, offer: RunnerStatus, on: Container[str]) -> list[KnownEngine]:
    known = {each.id: KnownEngine(each.id, each.name, each.category, each.id in on) for each in offer.engines}
    for name, its in loading.definitions(config).items():
        known[name] = KnownEngine(name, its.name or name, its.category, name in on, tuple(its.lacks))
    return list(known.values())
