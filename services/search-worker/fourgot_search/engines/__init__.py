"""The engine contract. Each module here holds one Engine, and the module's name is its id.

An engine does no I/O and catches nothing. The core sends its request and reads the response one item at
a time, so that an exception in `result` costs only that item.
"""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from fourgot.messages.search import Category, Result, TimeRange
from fourgot_search.exchange import Request, Response, UpstreamError

__all__ = ["ANY_TIME_RANGE", "DAYS", "Engine", "NoResults", "Query", "Request", "Response", "Result"]

DAYS: dict[TimeRange, int] = {"day": 1, "week": 7, "month": 30, "year": 365}
ANY_TIME_RANGE = tuple(DAYS)


@dataclass(frozen=True)
class Query:
    """What one engine is asked. A filter that it does not declare keeps its default."""

    text: str
    page: int = 1
    language: str = ""  # "de", or "" for all
    region: str = ""  # "AT", or ""
    time_range: TimeRange | None = None
    safesearch: int = 1  # 0 off, 1 moderate, 2 strict
    api_key: str = ""
    contact: str = ""  # the operator's


class NoResults(UpstreamError):
    """For an engine to raise, at any step, once it knows that there is nothing to find."""

    def __init__(self) -> None:
        super().__init__("empty", "")


class Engine(ABC):
    name: str
    shortcut: str  # its bang, beside its id
    category: Category = "general"
    default = True  # False: off until the operator names it
    needs: Literal["api-key", "base-url"] | None = None
    weight = 1.0
    index = ""  # engines that name the same index share one vote
    min_interval = 0.0  # seconds between searches, once `burst` of them have gone at once
    anonymous_interval = 0.0  # a longer one, where that applies to operators who give no contact
    burst = 3

    paging = False
    language = False
    time_ranges: tuple[TimeRange, ...] = ()
    safesearch = False
    operators = False  # it understands site:, filetype: and -word; otherwise it gets the query without them

    # For HTML: CSS selectors that explain a page with no items. If `empty_page` is set and does not
    # match, the page counts as no longer understood.
    block_page = ""
    empty_page = ""
    strays = False  # it is known to answer some other query at times, so its results are checked

    @abstractmethod
    def request(self, query: Query) -> Request: ...

    def follow(self, query: Query, response: Response) -> Request | None:
        """A second request, when the first only fetched a token or ids."""
        return None

    @abstractmethod
    def items(self, response: Response) -> Iterable[Any]:
        """The parts of the last response that each hold one result."""

    @abstractmethod
    def result(self, item: Any, query: Query) -> Result | None:
        """None for an ad. The core tidies white space, caps lengths and drops links that are not http(s)."""


def built_in() -> dict[str, Engine]:
    found = {}
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):  # those hold what several engines share
            members = vars(import_module(f"{__name__}.{module.name}")).values()
            (kind,) = (
                member
                for member in members
                if isinstance(member, type)
                and issubclass(member, Engine)
                and member.__module__ == f"{__name__}.{module.name}"
            )
            found[module.name] = kind()
    return found
