"""The engine contract. Each Python or KDL file here holds one engine, and the file's name is its id.

An engine does no I/O and catches nothing. The core sends its request and reads the response one item at
a time, so that an exception in `result` costs only that item.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from fourgot.messages.search import Category, Result, TimeRange
from fourgot_search.exchange import Request, Response, UpstreamError

__all__ = [
    "ANY_TIME_RANGE",
    "DAYS",
    "Engine",
    "KeptCookies",
    "NoResults",
    "Query",
    "Request",
    "Response",
    "Result",
    "Traits",
    "UpstreamError",
]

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


@dataclass(frozen=True)
class KeptCookies:
    """Cookies that an upstream insists on. All others are forgotten, so that searches cannot be linked."""

    seconds: int  # at the longest
    home_page: str = ""  # all that this page sets are kept...
    names: tuple[str, ...] = ()  # ...and these, whichever response sets them
    stale_status: int | None = None  # how it refuses old ones: they are dropped, and it is asked once more


class Traits:
    """What the core knows of an engine, however it is asked."""

    name: str
    shortcut: str  # its bang, beside its id
    category: Category = "general"
    default = True  # False: off until the operator names it
    needs: Literal["api-key", "base-url"] | None = None
    weight = 1.0
    index = ""  # engines that name the same index share one vote
    timeout: float | None = None  # seconds, for one that needs longer than the search's deadline
    upstream = ""  # engines that name the same upstream share its pacing and suspension
    min_interval = 0.0  # seconds between searches, once `burst` of them have gone at once
    anonymous_interval = 0.0  # a longer one, where that applies to operators who give no contact
    burst = 3

    paging = False
    language = False
    time_ranges: tuple[TimeRange, ...] = ()
    safesearch = False
    operators = False  # it understands site:, filetype:, -word, OR and brackets; otherwise it gets none
    strays = False  # it is known to answer some other query at times, so its results are checked


class Engine(Traits, ABC):
    """An engine that is asked over HTTP."""

    one_at_a_time = False  # it refuses a request while it is answering another
    cookies: KeptCookies | None = None
    # For HTML: CSS selectors that explain a page with no items. If `empty_page` is set and does not
    # match, the page counts as no longer understood.
    block_page = ""
    empty_page = ""

    @abstractmethod
    def request(self, query: Query) -> Request: ...

    def check(self, response: Response) -> None:
        """Raise UpstreamError for a failure that the response's status alone would misname."""

    def follow(self, query: Query, response: Response) -> Request | None:
        """A second request, when the first only fetched a token or ids."""
        return None

    @abstractmethod
    def items(self, response: Response) -> Iterable[Any]:
        """The parts of the last response that each hold one result."""

    @abstractmethod
    def result(self, item: Any, query: Query) -> Result | None:
        """None for an ad. The core tidies white space, caps lengths and drops links that are not http(s)."""

    def corrections(self, response: Response) -> Iterable[str]:
        """The query with its spelling corrected, if the last response offers that."""
        return ()

    def related(self, response: Response) -> Iterable[str]:
        """Other searches that the last response suggests."""
        return ()
