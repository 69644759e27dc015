"""What a visitor has already seen, as far as the cache tells: on earlier pages, and on this one before."""

from collections.abc import Sequence

from msgspec.structs import replace

from fourgot import keys
from fourgot.bus.wire import decode, encode
from fourgot.messages.search import Params
from fourgot_search.arrivals import Question
from fourgot_search.cache import Cache, digest
from fourgot_search.catalogue import EngineEntry
from fourgot_search.merging import page_of
from fourgot_search.operators import Operators


async def earlier_pages(
    cache: Cache, engines: Sequence[EngineEntry], operators: Operators, params: Params
) -> set[str]:
    """The results that the engines gave on the pages before this one, each as `page_of` names it."""
    if params.page == 1 or not engines:
        return set()
    asked = [
        (engine, engine.query(operators, replace(params, page=page)))
        for engine in engines
        for page in range(1, params.page if engine.info.paging else 2)
    ]
    cached = await cache.results([engine.cache_key(query) for engine, query in asked])
    return {
        page_of(result, engine.info.category)
        for (engine, _), results in zip(asked, cached, strict=True)
        for result in results
    }


class Rounds:
    """Which engines' results were shown together: the first round, and each later one below it.

    From the cache all engines answer at once, and ranking them together would reorder a page that someone
    comes back to. So the rounds are cached beside the results. They hold only the engines' ids.
    """

    def __init__(self, cache: Cache, questions: Sequence[Question], *, remembered: bool) -> None:
        self._cache = cache
        self._questions = questions
        self._remembered = remembered
        self._round_of: dict[str, int] = {}
        self._saved = 0  # engines
        self._current = 0

    def of(self, engine: str) -> int:
        return self._round_of.setdefault(engine, self._current)

    def advance(self) -> None:
        self._current = max(self._round_of.values(), default=-1) + 1

    async def load(self) -> None:
        if self._remembered and (kept := await self._cache.get(self._key)):
            self._round_of = decode(kept, dict[str, int])
            self._saved = len(self._round_of)
            self.advance()

    async def save(self) -> None:
        """An engine that is not listed counts as last, so the round that completes a page needs no record."""
        if self._remembered and self._saved < len(self._round_of) < len(self._questions):
            self._saved = len(self._round_of)
            await self._cache.put(self._key, encode(self._round_of))

    @property
    def _key(self) -> str:
        return keys.cached("rounds", digest("".join(question.key for question in self._questions)))
