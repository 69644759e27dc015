import asyncio
import logging
from contextlib import AbstractAsyncContextManager

from fourgot.bus.server import Limits, Send
from fourgot.config import Config
from fourgot.errors import OperatorError
from fourgot.messages.search import (
    ALL_ENGINES,
    CALCULATE,
    ENGINE_HEALTH,
    LIST_ENGINES,
    RESUME_ENGINE,
    SEARCH,
    SUGGEST,
    EngineHealth,
    EngineInfo,
    KnownEngine,
    SearchRequest,
    SearchUpdate,
    SuggestRequest,
)
from fourgot.search.hooks import PluginOffer
from fourgot.service.lifecycle import Service
from fourgot.service.snapshots import Snapshots
from fourgot_search.oracles.calculator.tool import calculate
from fourgot_search.searches.search import Search
from fourgot_search.snapshot import Snapshot, build_snapshot
from fourgot_search.upstreams.cache import Cache, digest
from fourgot_search.upstreams.health import engine_health, resume

log = logging.getLogger(__name__)

CONCURRENT_SEARCHES = 256


class Worker:
    """The handlers of the worker's endpoints."""

    def __init__(self, snapshots: Snapshots[Snapshot]) -> None:
        self._snapshots = snapshots

    def limits(self) -> Limits:
        """A search keeps its own deadlines; this one only catches a fault."""
        snapshot = self._snapshots.current
        config, timeouts = snapshot.config, (engine.info.timeout for engine in snapshot.engines.values())
        longest = max(config.search.timeout_seconds, max(timeouts, default=0))
        return Limits(CONCURRENT_SEARCHES, 4 * (longest + config.plugins.wait_seconds))

    async def search(self, request: SearchRequest, send: Send[SearchUpdate]) -> None:
        with self._snapshots.hold() as snapshot:
            await Search(snapshot, request, send).run()

    async def suggest(self, request: SuggestRequest) -> list[str]:
        with self._snapshots.hold() as snapshot:
            return await snapshot.suggestions.suggest(request)

    async def list_engines(self, _: None) -> list[EngineInfo]:
        return _infos(self._snapshots.current)

    async def all_engines(self, _: None) -> list[KnownEngine]:
        return self._snapshots.current.all_engines

    async def health(self, _: None) -> list[EngineHealth]:
        snapshot = self._snapshots.current
        return await engine_health(snapshot.network.bus, [one.upstream for one in snapshot.engines.values()])

    async def resume(self, engine: str) -> None:
        if entry := self._snapshots.current.engines.get(engine):
            await resume(entry.upstream)


async def main(service: Service) -> None:
    _keep_freed_memory()
    # The cache and the engines' health are in Redis, and so outlive a reload.
    cache = Cache(service.bus, lambda: service.config.search)
    offer = PluginOffer(service.bus)

    def build(config: Config) -> AbstractAsyncContextManager[Snapshot]:
        return build_snapshot(config, service.data, offer.current, service.bus, cache)

    def announce(snapshot: Snapshot) -> None:
        service.announce(digest(repr(_infos(snapshot))))  # gateways list the engines again when it changes

    async def follow_offer() -> None:
        try:
            await snapshots.rebuild()
        except OperatorError as error:  # such as the `engine` block of a plugin that is gone
            log.error("could not apply a change of the plugins: %s", error)

    async with (
        service.snapshots(build, announce, lambda snapshot: snapshot.warnings) as snapshots,
        offer.watch(follow_offer),
    ):
        worker = Worker(snapshots)
        service.work(SEARCH, worker.search, limits=worker.limits)
        service.answer(SUGGEST, worker.suggest)
        service.answer(LIST_ENGINES, worker.list_engines)
        service.answer(ALL_ENGINES, worker.all_engines)
        service.answer(ENGINE_HEALTH, worker.health)
        service.answer(RESUME_ENGINE, worker.resume)
        service.answer(CALCULATE, calculate)
        trimming = asyncio.create_task(cache.keep_trimming())
        try:
            await service.serve()
        finally:
            trimming.cancel()


def _infos(snapshot: Snapshot) -> list[EngineInfo]:
    return [engine.info for engine in snapshot.engines.values()]


def _keep_freed_memory() -> None:
    """Stop glibc from handing each parsed page's memory back, only to fault it in again for the next.

    It keeps twice as much as the largest block that it has seen freed (see M_MMAP_THRESHOLD in mallopt(3)).
    """
    bytes(8 * 1024 * 1024)
