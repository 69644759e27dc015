"""Which engines this instance has, as its search workers tell."""

from collections.abc import Iterable
from contextlib import suppress

from aiohttp import web

from fourgot.bus import Bus, BusError
from fourgot.messages.search import LIST_ENGINES, EngineInfo

ASK_SECONDS = 3


class Engines:
    def __init__(self, infos: Iterable[EngineInfo] = ()) -> None:
        self.by_id = {info.id: info for info in infos}
        self.categories = {info.category for info in self.by_id.values()}
        self._by_name = {
            _plain(getattr(info, field)): info
            for field in ("name", "shortcut", "id")  # where two clash, the later one wins
            for info in self.by_id.values()
            if getattr(info, field)
        }

    def find(self, name: str) -> EngineInfo | None:
        """By id, shortcut or name: `bing_news`, `bin` or `Bing News`."""
        return self._by_name.get(_plain(name))

    def name(self, engine: str) -> str:
        return self.by_id[engine].name if engine in self.by_id else engine


class Directory:
    """A worker's engines are fixed at its start, so they are asked for only when the workers change."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._workers: set[str] = set()
        self._engines = Engines()

    async def engines(self) -> Engines:
        workers = {beat.instance for beat in self._bus.roster.alive("search-worker")}
        if not workers or workers != self._workers:
            self._engines = Engines(await self._bus.call(LIST_ENGINES, None, timeout=ASK_SECONDS))
            self._workers = workers
        return self._engines

    async def last_known(self) -> Engines:
        """For pages that must work while no worker does."""
        with suppress(BusError):
            await self.engines()
        return self._engines


DIRECTORY = web.AppKey("directory", Directory)


def _plain(name: str) -> str:
    return name.strip().lower().replace("_", " ").replace("-", " ")
