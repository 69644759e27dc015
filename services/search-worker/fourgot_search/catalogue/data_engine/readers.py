"""Finding things in a response: by dotted paths in JSON, CSS selectors in HTML, element names in a feed."""

import re
from abc import ABC, abstractmethod
from typing import Any
from xml.etree.ElementTree import Element

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from fourgot.config.engines import EngineSettings
from fourgot_search.catalogue.data_engine.templates import FILTERS, Lookup
from fourgot_search.engines import Response

WITH_ATTRIBUTE = re.compile(r"(.*?)\s*(?:@([\w:-]+))?", re.DOTALL)


class Reader(ABC):
    """Raises ValueError for settings that cannot work."""

    required: tuple[str, ...] = ("url", "link", "title")
    defaults: dict[str, list[str]] = {}  # where fields are, unless the settings say

    def __init__(self, settings: EngineSettings) -> None:
        self._results = settings.results or ""
        self._no_results = settings.no_results or ""

    @abstractmethod
    def root(self, response: Response) -> Any: ...

    @abstractmethod
    def items(self, response: Response) -> list[Any]: ...

    @abstractmethod
    def find(self, place: str, setting: str) -> Lookup[Any]:
        """The way to the texts at `place`, from an item or from the root."""


class JsonReader(Reader):
    def __init__(self, settings: EngineSettings) -> None:
        super().__init__(settings)
        self._joins = settings.join
        if any(len(keys) != 2 for keys in self._joins.values()):
            raise ValueError(
                "`join` takes another list, a field of its items, and the result's field that equals it"
            )

    def root(self, response: Response) -> Any:
        return response.json

    def items(self, response: Response) -> list[Any]:
        items = self._list(response.json)
        for path, (their_key, own_key) in self._joins.items():
            theirs, own = self.find(their_key, "join"), self.find(own_key, "join")
            others = {
                tuple(theirs(other)): other for other in reversed(_flat(_walk(response.json, _steps(path))))
            }
            items = [item | {path: others.get(tuple(own(item)))} for item in items if isinstance(item, dict)]
        return items

    def _list(self, root: Any) -> list[Any]:
        found = _walk(root, _steps(self._results))
        if not found and self._no_results and _walk(root, _steps(self._no_results)):
            return []
        (items,) = found
        if root is None or not isinstance(items or [], list):
            raise TypeError("`results` does not lead to a list")
        return items or []

    def find(self, place: str, setting: str) -> Lookup[Any]:
        steps = _steps(place)

        def lookup(item: Any) -> list[str]:
            found = _walk(item, steps)
            if len(found) == 1 and isinstance(found[0], str):  # as nearly always
                return found
            return [str(value) for value in _flat(found) if isinstance(value, str | int | float)]

        return lookup


class Matches(dict[str, LexborNode | None]):
    """The first match of each selector in one element. A link and its title often share theirs."""

    def __init__(self, element: LexborNode) -> None:
        self[""] = self.element = element

    def __missing__(self, selector: str) -> LexborNode | None:
        match = self[selector] = self.element.css_first(selector)
        return match


class HtmlReader(Reader):
    required = ("url", "link", "title", "results")
    attributes = {"link": "href", "pdf": "href", "thumbnail": "src", "image": "src", "embed": "src"}
    lists = ("authors", "related")  # the other settings take only the first match

    def __init__(self, settings: EngineSettings) -> None:
        super().__init__(settings)
        check_selector(self._results)
        check_selector(self._no_results)

    def root(self, response: Response) -> Any:
        return Matches(response.html.css(":root")[0])

    def items(self, response: Response) -> list[Matches]:
        return [Matches(element) for element in response.html.css(self._results)]

    def find(self, place: str, setting: str) -> Lookup[Any]:
        selector, attribute = _split(place)
        check_selector(selector)
        attribute = attribute or self.attributes.get(setting, "")

        def read(node: LexborNode | None) -> str:
            return "" if node is None else (node.attrs.sget(attribute) if attribute else node.text()).strip()

        if selector and setting in self.lists:
            return lambda item: [read(node) for node in item.element.css(selector)]
        return lambda item: [read(item[selector])]


class FeedReader(Reader):
    """RSS and Atom."""

    required = ("url",)
    defaults = {
        "link": ["link@href", "link", "guid"],
        "title": ["title"],
        "snippet": ["description", "summary", "encoded", "content"],
        "published": ["pubDate", "published", "date", "updated"],
        "authors": ["author/name", "creator"],
        "source": ["source/title", "source"],
        "thumbnail": ["thumbnail@url", "group/thumbnail@url"],
    }

    def root(self, response: Response) -> Element:
        return response.xml

    def items(self, response: Response) -> list[Element]:
        if _name(response.xml) not in ("rss", "RDF", "feed"):  # an error page can be XML too
            raise ValueError("not a feed")
        return [element for element in response.xml.iter() if _name(element) in ("item", "entry")]

    def find(self, place: str, setting: str) -> Lookup[Any]:
        written, attribute = _split(place)
        names = [step.rpartition(":")[2] for step in written.split("/") if step]  # in any namespace
        if not all(re.fullmatch(r"[\w.-]+", name) for name in names):
            raise ValueError(f'"{place}" is not a path of elements, such as "author/name" or "enclosure@url"')
        path = "/".join(f"{{*}}{name}" for name in names) or "."

        def lookup(item: Element) -> list[str]:
            found = item.findall(path)
            if setting == "link":  # Atom also links to comments, enclosures and the entry itself
                found = [link for link in found if link.get("rel", "alternate") == "alternate"]
            return [element.get(attribute, "") if attribute else _feed_text(element) for element in found]

        return lookup


READERS: dict[str, type[Reader]] = {"json": JsonReader, "html": HtmlReader, "feed": FeedReader}


def check_selector(selector: str) -> None:
    try:
        if selector:
            LexborHTMLParser("<p>").css(selector)
    except SelectolaxError:
        raise ValueError(f'"{selector}" is not a CSS selector') from None


def _split(place: str) -> tuple[str, str]:
    """ "a@href" is the element and the attribute."""
    element, attribute = WITH_ATTRIBUTE.fullmatch(place).groups("")  # type: ignore[union-attr]
    return element, attribute


def _steps(path: str) -> list[str]:
    return [step for step in path.split(".") if step]


def _walk(value: Any, steps: list[str]) -> list[Any]:
    """The values at a path: none if it leads nowhere, and several if it has a * in it."""
    try:
        for at, step in enumerate(steps):
            if step == "*":
                members = value.values() if isinstance(value, dict) else _flat([value])
                return [found for member in members for found in _walk(member, steps[at + 1 :])]
            value = value[int(step)] if isinstance(value, list) else value[step]
    except (LookupError, TypeError, ValueError):
        return []
    return [value]


def _flat(values: list[Any]) -> list[Any]:
    return [member for value in values for member in (value if isinstance(value, list) else [value])]


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _feed_text(element: Element) -> str:
    text = "".join(element.itertext()).strip()
    is_html = element.get("type") == "html" or _name(element) in ("description", "encoded")
    return FILTERS["html"]([text])[0] if is_html else text
