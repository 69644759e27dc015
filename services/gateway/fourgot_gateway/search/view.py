"""A search as its page presents it: the tab, the filters, and links to the searches beside it."""

from urllib.parse import urlencode

from fourgot.messages.search import Category, SearchRequest
from fourgot_gateway.directory import Engines
from fourgot_gateway.preferences import Preferences
from fourgot_gateway.search.parameters import MAX_PAGE


class View:
    def __init__(self, search: SearchRequest, engines: Engines, usual: Preferences) -> None:
        self.search = search
        self.engines = engines
        self.only = [] if search.categories else [engines.by_id[name] for name in search.engines]
        self.category: Category = search.categories[0] if search.categories else self.only[0].category
        params = search.params
        state = {
            "categories": "" if search.categories == ("general",) else ",".join(search.categories),
            "engines": ",".join(name for name in search.engines if self.only or name not in usual.engines_on),
            "language": "" if params.language == usual.language else params.language,
            "time_range": params.time_range or "",
            "safesearch": "" if params.safesearch == usual.safesearch else str(params.safesearch),
        }
        # What the next search from this page keeps.
        self.filters = {name: value for name, value in state.items() if value}
        self._start = f"/search?{urlencode({'q': search.query})}"

    def link(self, **changes: object) -> str:
        """This search's first page, without the root, with some parameters changed. None removes one."""
        kept = {name: value for name, value in (self.filters | changes).items() if value is not None}
        return f"{self._start}&{urlencode(kept)}" if kept else self._start

    def tab(self, category: Category) -> str:
        return self.link(categories=None if category == "general" else category, engines=None)

    def page(self, number: int) -> str:
        return self.link(pageno=number if number > 1 else None)

    def has_next(self, answered: list[str]) -> bool:
        infos = (self.engines.by_id.get(name) for name in answered)
        return self.search.params.page < MAX_PAGE and any(info and info.paging for info in infos)
