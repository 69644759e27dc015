"""Which engines this instance has, as its search workers tell."""

from collections.abc import Iterable
from contextlib import suppress

from aiohttp import web

from fourgot.bus import Bus, BusError
from fourgot.messages.search import LIST_ENGINES, EngineInfo
from fourgot.search.engine_list import EngineList
from fourgot.tiers import TIERS, Tier
from fourgot_gateway.access import require
from fourgot_gateway.context import VISITOR
from fourgot_gateway.i18n import _
from fourgot_gateway.refusals import Refusal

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


def refuse_private(request: web.Request, names: Iterable[str]) -> None:
    """Refuse if one of these names an engine or a tab that only a higher tier has."""
    by_tier = request.app[KNOWN_ENGINES].by_tier
    for name in names:
        having = (tier for tier, its in by_tier.items() if its.find(name) or name in its.category_names)
        try:
            require(request, next(having, None))
        except Refusal as refusal:
            why = _("“%(name)s” is private, so nothing was searched.", name=name)
            raise Refusal(refusal.status, f"{why} {refusal.reason}") from None


def _lists(infos: list[EngineInfo]) -> dict[Tier | None, EngineList]:
    return {tier: EngineList(infos, tier) for tier in (None, *TIERS)}
