"""The engine contract. Each Python or KDL file here holds one engine, and the file's name is its id.

An engine does no I/O and catches nothing. The core sends its request and reads the response one item at
a time, so that an exception in `result` costs only that item.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, Literal
from xml.etree import ElementTree

import msgspec
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from fourgot.messages.notices import Notice, notice
from fourgot.messages.plugins import Caller
from fourgot.messages.search import Category, EngineOutcome, TimeRange
from fourgot.messages.search import Result as Result

DAYS: dict[TimeRange, int] = {"day": 1, "week": 7, "month": 30, "year": 365}
ANY_TIME_RANGE = tuple(DAYS)
LONGEST_DELAY = 365 * 24 * 3600  # a larger number of seconds is a Unix time
CAPTCHA = notice("asked-for-a-captcha")


@dataclass(frozen=True)
class Query:
    """What one engine is asked. A filter that it does not declare keeps its default."""

    text: str
    page: int = 1
    language: str = ""  # "de", or "" for all
    region: str = ""  # "AT", or ""
    time_range: TimeRange | None = None
    safesearch: int = 1  # 0 off, 1 moderate, 2 strict
    dates: tuple[date, date] | None = None  # the first and the last day; never with a `time_range`
    size: str = ""  # of pictures, as are the next two
    shape: str = ""
    colour: str = ""
    caller: Caller = field(default=Caller(), repr=False)  # for plugins
    api_key: str = ""
    contact: str = ""  # the operator's


class UpstreamError(Exception):
    """`detail` is worded to follow the upstream's name: "Bing did not answer in time". It holds no URL."""

    def __init__(
        self,
        outcome: EngineOutcome,
        detail: Notice,
        retry_after: float | None = None,
        *,
        query_at_fault: bool = False,
    ) -> None:
        super().__init__(detail)
        self.outcome = outcome
        self.detail = detail
        self.retry_after = retry_after
        self.query_at_fault = query_at_fault  # so one visitor's odd query cannot suspend it for everyone


@dataclass(frozen=True)
class Request:
    url: str
    params: Mapping[str, str | int | None] = field(default_factory=dict)  # None leaves one out
    headers: Mapping[str, str] = field(default_factory=dict)
    cookies: Mapping[str, str] = field(default_factory=dict)
    form: dict[str, str] | None = None  # either of these two makes it a POST
    json: Any = None
    browser: bool = False  # look like Chrome, handshake included; otherwise say that we are 4got

    @property
    def method(self) -> Literal["GET", "POST"]:
        return "GET" if self.form is None and self.json is None else "POST"


@dataclass
class Response:
    body: bytes
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    charset: str | None = None  # as the Content-Type header names it
    set_cookies: Sequence[str] = ()  # the Set-Cookie headers, those of redirects included

    @cached_property
    def text(self) -> str:
        from w3lib.encoding import html_to_unicode

        return html_to_unicode(f"text/plain; charset={self.charset or 'utf-8'}", self.body)[1]

    @cached_property
    def json(self) -> Any:
        return msgspec.json.decode(self.text)

    @cached_property
    def html(self) -> LexborHTMLParser:
        # Given bytes, the parser looks for the charset in the page itself.
        page = self.text if self.charset else self.body
        return LexborHTMLParser(page, options=LexborDocumentOptions.WO_EVENTS, encoding=True)

    @cached_property
    def xml(self) -> ElementTree.Element:
        return ElementTree.fromstring(self.body.lstrip())  # many feeds start with a blank line

    def raise_for_status(self) -> None:
        if 200 <= self.status < 300:
            return
        retry_after = self.retry_after()
        if self.status in (402, 429) or retry_after is not None:
            raise UpstreamError(
                "rate-limited", notice("asked-us-to-slow-down", status=self.status), retry_after
            )
        if self.status in (401, 403, 451):
            raise UpstreamError("blocked", notice("refused-the-request", status=self.status))
        if self.status in (400, 413, 414, 422):
            raise UpstreamError(
                "error", notice("did-not-accept-the-query", status=self.status), query_at_fault=True
            )
        raise UpstreamError("error", notice("answered-with-an-error", status=self.status))

    def retry_after(self) -> float | None:
        value = self.headers.get("Retry-After", "")
        if value.isdecimal():
            return float(value)
        with suppress(ValueError, OverflowError):
            return max(0, parsedate_to_datetime(value).timestamp() - time.time())
        # GitHub's way, which others have copied. It comes with 403 as well as 429.
        reset = self.headers.get("X-RateLimit-Reset", "")
        if self.headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
            return max(0, float(reset) - time.time()) if float(reset) > LONGEST_DELAY else float(reset)
        return None


class NoResults(UpstreamError):
    """For an engine to raise, at any step, once it knows that there is nothing to find."""

    def __init__(self) -> None:
        super().__init__("empty", notice("found-nothing"))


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
    date_range = False  # it takes `Query.dates`
    dated = False  # its results have dates, so that a range can be applied to them here
    image_filters: tuple[str, ...] = ()  # of "size", "shape" and "colour"
    safesearch = False
    family_friendly = False  # it holds nothing that safe search would hide, so it needs none
    personal = False  # its results are private, and differ from person to person
    operators = False  # it understands site:, filetype:, -word, OR and brackets; otherwise it gets none
    discard_unrelated = False  # it is known to answer some other query at times, so its results are checked


class Engine(Traits, ABC):
    """An engine that is asked over HTTP."""

    one_at_a_time = False  # it refuses a request while it is answering another
    cookies: KeptCookies | None = None
    fallback: "Engine | None" = None  # another way into the same upstream, for when this one is blocked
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
