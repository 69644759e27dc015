"""A search as its page presents it: the tab, the filters, and links to the searches beside it."""

from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType
from urllib.parse import urlencode

from aiohttp import web
from markupsafe import Markup

from fourgot.messages.search import IMAGE_FILTERS, LIBRARY, Category, SearchRequest
from fourgot.search.engine_list import EngineList
from fourgot.search.modifiers import Modifiers
from fourgot.search.text_commands import local_oracle
from fourgot_gateway.context import SNAPSHOT
from fourgot_gateway.i18n import _
from fourgot_gateway.preferences import lenses_of, read_preferences
from fourgot_gateway.search.parameters import MAX_PAGE, search_request


class View:
    ELSEWHERE = MappingProxyType({"g": "Google", "w": "Wikipedia"})  # the bangs that an empty page offers

    def __init__(self, request: web.Request, search: SearchRequest, engines: EngineList) -> None:
        self.search = search
        self.engines = engines
        self.is_local = bool(local_oracle(search, request[SNAPSHOT].config))
        lenses = {name: name for name in lenses_of(request)}
        self.lenses = lenses and {"": _("No lens")} | lenses
        self.only = [] if search.categories else [engines.by_id[name] for name in search.engines]
        self.category = engines.category_of(search)
        turned_on = read_preferences(request).engines_on
        filled = {info.category for info in engines.by_id.values() if info.default or info.id in turned_on}
        filled.add(LIBRARY)
        self.is_private = engines.are_private(search)
        offered = {name for info in engines.chosen(search) for name in info.image_filters}
        self.image_filters = [
            name for name in IMAGE_FILTERS if name in offered or getattr(search.params, name)
        ]
        self.tabs = list(dict.fromkeys([*filter(filled.__contains__, engines.categories), self.category]))

        categories = ",".join(search.categories)
        self.usual = search_request(
            request, {"lens": search.lens.name, "categories": categories}, Modifiers(), engines
        )
        params, usual = search.params, self.usual.params
        is_usual_time = params.time_range == usual.time_range or params.since or params.until
        state = {
            "categories": "" if categories == "general" else categories,
            "engines": ",".join(
                name for name in search.engines if self.only or name not in self.usual.engines
            ),
            "lens": search.lens.name,
            "language": "" if params.language == usual.language else params.language,
            "time_range": "" if is_usual_time else params.time_range or "any",
            "since": params.since,
            "until": params.until,
            "sort": "newest" if params.newest else "",
            **{name: getattr(params, name) for name in IMAGE_FILTERS},
            "safesearch": "" if params.safesearch == usual.safesearch else str(params.safesearch),
        }
        # What the next search from this page keeps: all that the preferences and the lens would not give it.
        self.filters = {name: value for name, value in state.items() if value}
        # Leave to search the web is for this query alone.
        self.fields = {"q": search.query} | self.filters | ({"web": "true"} if search.web else {})

    def link(self, **changes: object) -> str:
        """This search's first page, without the root, with some parameters changed. None removes one."""
        fields = self.fields | changes
        return f"/search?{urlencode({name: value for name, value in fields.items() if value is not None})}"

    def tab(self, category: Category) -> str:
        of_this_tab = dict.fromkeys(("engines", "sort", *IMAGE_FILTERS))
        return self.link(categories=None if category == "general" else category, **of_this_tab)

    def unfiltered(self) -> str:
        return self.link(**dict.fromkeys(self.filters))

    @staticmethod
    def buttons(name: str, current: object, options: Mapping[object, str]) -> Markup:
        return _buttons(name, current, tuple(options.items()))

    def page(self, number: int) -> str:
        return self.link(pageno=number if number > 1 else None)

    def has_next(self, answered: list[str]) -> bool:
        infos = (self.engines.by_id.get(name) for name in answered)
        return self.search.params.page < MAX_PAGE and any(info and info.paging for info in infos)


@lru_cache(64)
def _buttons(name: str, current: object, options: tuple[tuple[object, str], ...]) -> Markup:
    """A filter's choices. They are kept, since the languages alone are dozens on every page."""
    button = Markup('<button name="{}" value="{}"{}>{}</button>')
    marks = {current: Markup(' aria-current="true"')}
    return Markup("\n").join(
        button.format(name, value, marks.get(value, ""), text) for value, text in options
    )
