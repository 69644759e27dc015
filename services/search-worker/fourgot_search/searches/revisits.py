"""What a visitor has already seen, as far as the cache tells: on earlier pages, and on this one before."""

from collections.abc import Sequence

from msgspec.structs import replace

from fourgot import keys
from fourgot.bus.wire import decode, encode
from fourgot.messages.plugins import Caller
from fourgot.messages.search import Params
from fourgot_search.catalogue.entries import EngineEntry
from fourgot_search.ranking.merging import page_of
from fourgot_search.ranking.operators import Operators
from fourgot_search.searches.asking import EngineQuery
from fourgot_search.upstreams.cache import Cache, digest


async def earlier_pages(
    cache: Cache, engines: Sequence[EngineEntry], operators: Operators, params: Params, caller: Caller
) -> set[str]:
    """The results that the engines gave on the pages before this one, each as `page_of` names it."""
    if params.page == 1 or not engines:
        return set()
    asked = [
        (engine, engine.query(operators, replace(params, page=page), caller))
        for engine in engines
        for page in range(1, params.page if engine.info.paging else 2)
    ]
    cached = await cache.results([engine.cache_key(query) for engine, query in asked])
    return {
        page_of(result, engine.info.category)
        for (engine, _), results in zip(asked, cached, strict=True)
        for result in results
    }


class Batches:
    """Which engines' results were shown together: the first batch, and each later one below it.

    From the cache all engines answer at once, and ranking them together would reorder a page that someone
    comes back to. So the batches are cached beside the results, as engines' ids and a digest of the pins.
    """

    def __init__(
        self, cache: Cache, queries: Sequence[EngineQuery], pinned: list[str], *, remembered: bool
    ) -> None:
        self._cache = cache
        self._queries = queries
        self._remembered = remembered
        self._pins = self._pins_then = digest(" ".join(pinned))
        self._batch_of: dict[str, int] = {}
        self._saved = 0  # engines
        self._current = 0

    @property
    def has_other_pins(self) -> bool:
        """Than when the page was first shown. Only then do pinned sites of later batches move to the top."""
        return self._pins != self._pins_then

    def of(self, engine: str) -> int:
        return self._batch_of.setdefault(engine, self._current)

    def advance(self) -> None:
        self._current = max(self._batch_of.values(), default=-1) + 1

    async def load(self) -> None:
        if self._remembered and (kept := await self._cache.get(self._key)):
            self._batch_of, self._pins_then = decode(kept, tuple[dict[str, int], str])
            self._saved = len(self._batch_of)
            self.advance()

    async def save(self) -> None:
        """An engine that is not listed counts as last, so the batch that completes a page needs no record."""
        if self._remembered and self._saved < len(self._batch_of) < len(self._queries):
            self._saved = len(self._batch_of)
            await self._cache.put(self._key, encode((self._batch_of, self._pins_then)))

    @property
    def _key(self) -> str:
        return keys.cached("batches", digest("".join(asked.key for asked in self._queries)))
