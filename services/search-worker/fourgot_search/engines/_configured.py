"""Engines that the operator describes in KDL: any JSON API, and any HTML page."""

import re
from abc import abstractmethod
from typing import Any
from urllib.parse import quote, urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from yarl import URL

from fourgot.config.decode import suggest
from fourgot.config.engines import EngineSettings
from fourgot_search.engines import ANY_TIME_RANGE, Engine, Query, Request, Response, Result

PLACEHOLDER = re.compile(r"\{([\w-]+)\}")
PLACEHOLDERS = ("query", "page", "language", "time-range", "safesearch", "api-key")
LINKS = ("url", "thumbnail", "image")
WITH_ATTRIBUTE = re.compile(r"(.*?)\s*(?:@([\w:-]+))?", re.DOTALL)


class Configured(Engine):
    """Raises ValueError for settings that cannot work."""

    operators = True  # it gets the query as it was typed

    def __init__(self, engine_id: str, settings: EngineSettings) -> None:
        self.name = self.shortcut = engine_id
        self.category = settings.category
        self._url = str(settings.url)
        self._browser = settings.browser
        self._headers = {name: value.reveal() for name, value in settings.header.items()}
        self._results = settings.results or ""

        try:
            URL(PLACEHOLDER.sub("x", self._url))
        except ValueError:
            raise ValueError("`url` is not a valid URL") from None
        used = PLACEHOLDER.findall(self._url)
        for name in used:
            if name not in PLACEHOLDERS:
                raise ValueError(f"`url` holds the unknown {{{name}}}; {suggest(name, PLACEHOLDERS)}")
        self.needs = "api-key" if "api-key" in used else None
        self.paging = "page" in used
        self.language = "language" in used
        self.safesearch = "safesearch" in used
        self.time_ranges = ANY_TIME_RANGE if "time-range" in used else ()
        # A key in the query string must not travel into a result's link.
        self._base = settings.base_url or self._url.partition("?")[0]

        places = {
            "url": settings.link,
            "title": settings.title,
            "snippet": settings.snippet,
            "published": settings.published,
            "thumbnail": settings.thumbnail,
            "image": settings.image,
        }
        self._places = {field: self.place(field, written) for field, written in places.items() if written}

    @abstractmethod
    def place(self, field: str, written: str) -> Any:
        """A setting such as `link`, prepared for `pick`."""

    @abstractmethod
    def pick(self, item: Any, place: Any) -> str: ...

    def request(self, query: Query) -> Request:
        values = {
            "query": query.text,
            "page": query.page,
            "language": query.language,
            "time-range": query.time_range or "",
            "safesearch": query.safesearch,
            "api-key": query.api_key,
        }
        url = PLACEHOLDER.sub(lambda name: quote(str(values[name[1]]), safe=""), self._url)
        return Request(url, headers=self._headers, browser=self._browser)

    def result(self, item: Any, query: Query) -> Result:
        found: dict[str, Any] = {field: self.pick(item, place) for field, place in self._places.items()}
        for field in LINKS:
            if (link := found.get(field)) and not link.startswith(("https://", "http://")):
                found[field] = urljoin(self._base, link.strip())
        return Result(**found)


class JsonEngine(Configured):
    def place(self, field: str, written: str) -> list[str]:
        return [step for step in written.split(".") if step]

    def items(self, response: Response) -> list[Any]:
        found = _walk(response.json, self.place("results", self._results)) or []
        if not isinstance(found, list):
            raise TypeError("`results` does not lead to a list")
        return found

    def pick(self, item: Any, place: list[str]) -> str:
        try:
            value = _walk(item, place)
        except (LookupError, TypeError, ValueError):
            return ""
        return str(value) if isinstance(value, str | int | float) else ""


class HtmlEngine(Configured):
    def __init__(self, engine_id: str, settings: EngineSettings) -> None:
        super().__init__(engine_id, settings)
        self.empty_page = settings.no_results or ""
        _check_selector(self._results)
        _check_selector(self.empty_page)

    def place(self, field: str, written: str) -> tuple[str, str]:
        selector, attribute = WITH_ATTRIBUTE.fullmatch(written).groups("")  # type: ignore[union-attr]
        _check_selector(selector)
        return selector, attribute or {"url": "href", "thumbnail": "src", "image": "src"}.get(field, "")

    def items(self, response: Response) -> list[LexborNode]:
        return response.html.css(self._results)

    def pick(self, item: LexborNode, place: tuple[str, str]) -> str:
        selector, attribute = place
        node = item.css_first(selector) if selector else item
        if node is None:
            return ""
        return node.attrs.sget(attribute) if attribute else node.text()


def _walk(value: Any, path: list[str]) -> Any:
    for step in path:
        value = value[int(step)] if isinstance(value, list) else value[step]
    return value


def _check_selector(selector: str) -> None:
    try:
        if selector:
            LexborHTMLParser("<p>").css(selector)
    except SelectolaxError:
        raise ValueError(f'"{selector}" is not a CSS selector') from None
