"""Which engines this instance has, as its search workers tell."""

from contextlib import suppress

from aiohttp import web

from fourgot.bus import Bus, BusError
from fourgot.engine_list import EngineList
from fourgot.messages.search import LIST_ENGINES, EngineInfo
from fourgot.tiers import TIERS, Tier
from fourgot_gateway.context import VISITOR

ASK_SECONDS = 3


class KnownEngines:
    """A worker's heartbeat has a digest of its engines, so they are asked for only when that changes."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._digests: set[str] = set()
        self.by_tier = _lists([])

    async def refresh(self) -> None:
        workers = self._bus.roster.statuses("search-worker", str)
        digests = set(workers.values())
        if not digests or digests != self._digests:
            changed = next(
                (worker for worker, digest in workers.items() if digest not in self._digests), None
            )
            infos = await self._bus.call(LIST_ENGINES, None, timeout=ASK_SECONDS, instance=changed)
            self.by_tier, self._digests = _lists(infos), digests


KNOWN_ENGINES = web.AppKey("known_engines", KnownEngines)


async def engines_of(request: web.Request) -> EngineList:
    """The engines that this visitor may use. While no worker answers, those last known."""
    known = request.app[KNOWN_ENGINES]
    with suppress(BusError):
        await known.refresh()
    return known.by_tier[request[VISITOR].tier]


def _lists(infos: list[EngineInfo]) -> dict[Tier | None, EngineList]:
    return {tier: EngineList(infos, tier) for tier in (None, *TIERS)}
