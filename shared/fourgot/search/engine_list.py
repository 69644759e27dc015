"""The engines that an instance has, and the names by which people ask for them."""

from collections.abc import Iterable

from fourgot.messages.search import CATEGORIES, LIBRARY, Category, EngineInfo, SearchRequest
from fourgot.tiers import Tier, reaches

# These names are understood even where no engine has them.
BASIC_CATEGORIES = ("general", "images", "videos", "news", "science", "it")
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
    """The engines that a visitor of `tier` may use."""

    def __init__(self, infos: Iterable[EngineInfo] = (), tier: Tier | None = None) -> None:
        self.by_id = {info.id: info for info in infos if reaches(tier, info.require)}
        used = {info.category for info in self.by_id.values()}
        self.categories = [name for name in CATEGORIES if name in used] + sorted(used - {*CATEGORIES})
        self.categories += [LIBRARY] if tier and LIBRARY not in used else []
        known = {name: name for name in (*BASIC_CATEGORIES, *self.categories)}
        self.category_names = {
            alias: name for alias, name in CATEGORY_ALIASES.items() if name in known
        } | known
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
        """Those that it names, and its categories' default ones or else its lens's."""
        infos, is_general = self.by_id.values(), "general" in search.categories
        # A lens's engines answer its first tab whatever their category, and their own tabs too.
        usual = [info.id for info in infos if info.id in search.lens.engines]
        usual = [name for name in usual if is_general or self.by_id[name].category in search.categories]
        if not (usual or (is_general and search.lens.engines)):
            usual = [info.id for info in infos if info.default and info.category in search.categories]
            usual = [name for name in usual if name not in search.without_engines]
        return [info for info in infos if info.id in usual or info.id in search.engines]

    def are_private(self, search: SearchRequest) -> bool:
        """Whether it is meant for the library or private engines alone, and so for nobody on the web."""
        chosen = self.chosen(search)
        return all(info.private for info in chosen) and bool(chosen or LIBRARY in search.categories)

    def category_of(self, search: SearchRequest) -> Category:
        named = (self.by_id[name].category for name in search.engines if name in self.by_id)
        return next(iter(search.categories), None) or next(named, "general")


def _plain(name: str) -> str:
    return name.strip().lower().replace("_", " ").replace("-", " ")
