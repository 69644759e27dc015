"""The engines that an instance has, and the names by which people ask for them."""

from collections.abc import Iterable

from fourgot.messages.search import CATEGORIES, Category, EngineInfo, SearchRequest
from fourgot.tiers import Tier, reaches

# Other names for the categories, SearXNG's among them.
CATEGORY_ALIASES = {
    "web": "general",
    "i": "images",
    "v": "videos",
    "n": "news",
    "map": "maps",
    "papers": "science",
    "code": "it",
    "social media": "social",
    "social_media": "social",
}


class EngineList:
    """The engines that a visitor of `tier` may use. Of the others, it knows nothing."""

    def __init__(self, infos: Iterable[EngineInfo] = (), tier: Tier | None = None) -> None:
        self.by_id = {info.id: info for info in infos if reaches(tier, info.require)}
        used = {info.category for info in self.by_id.values()}
        self.categories = [name for name in CATEGORIES if name in used] + sorted(used - {*CATEGORIES})
        self.category_names = CATEGORY_ALIASES | {name: name for name in (*CATEGORIES, *used)}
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

    def chosen(self, search: SearchRequest) -> list[EngineInfo]:
        return [
            info
            for info in self.by_id.values()
            if info.id not in search.without_engines
            and (info.id in search.engines or (info.default and info.category in search.categories))
        ]

    def category_of(self, search: SearchRequest) -> Category:
        named = (self.by_id[name].category for name in search.engines if name in self.by_id)
        return next(iter(search.categories), None) or next(named, "general")


def _plain(name: str) -> str:
    return name.strip().lower().replace("_", " ").replace("-", " ")
