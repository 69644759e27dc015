from fourgot.messages.search import (
    CALCULATE,
    ENGINE_HEALTH,
    LIST_ENGINES,
    RESUME_ENGINE,
    SEARCH,
    SUGGEST,
    EngineInfo,
)
from fourgot.service import Service
from fourgot_search.asking import Asker
from fourgot_search.cache import Cache
from fourgot_search.catalogue import load_sources
from fourgot_search.health import Health
from fourgot_search.http_client import Client
from fourgot_search.merging import site_rules
from fourgot_search.oracles import Oracles
from fourgot_search.search import Searcher
from fourgot_search.suggestions import Suggestions

CONCURRENT_SEARCHES = 256


def keep_freed_memory() -> None:
    """Stop glibc from handing each parsed page's memory back, only to fault it in again for the next.

    It keeps twice as much as the largest block that it has seen freed (see M_MMAP_THRESHOLD in mallopt(3)).
    """
    bytes(8 * 1024 * 1024)


async def main(service: Service) -> None:
    keep_freed_memory()
    config, bus, settings = service.config, service.bus, service.config.search
    sources = load_sources(config)
    health = Health(bus, sources)
    async with Client(settings) as client:
        oracles = Oracles(config, bus, client)
        asker = Asker(bus, client, Cache(bus, settings, len(sources)), health, settings.timeout_seconds)
        searcher = Searcher(config, bus, sources, site_rules(settings.site), asker, oracles)

        async def list_engines(_: None) -> list[EngineInfo]:
            return [source.info for source in sources.values()]

        async def calculate(text: str) -> str:
            return oracles.calculate(text)

        # A search keeps its own deadlines; this one only catches a fault.
        longest = 2 * (settings.timeout_seconds + 2 * config.plugins.wait_seconds)
        service.work(SEARCH, searcher.search, concurrency=CONCURRENT_SEARCHES, timeout=longest)
        service.answer(LIST_ENGINES, list_engines)
        service.answer(ENGINE_HEALTH, health.report)
        service.answer(RESUME_ENGINE, health.resume)
        service.answer(SUGGEST, Suggestions(config, client).suggest)
        service.answer(CALCULATE, calculate)
        await service.serve()
