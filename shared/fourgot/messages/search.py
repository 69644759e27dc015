"""Messages to and from the search worker."""

from functools import cached_property
from types import NoneType
from typing import Literal

from msgspec import Struct

from fourgot.messages import Endpoint
from fourgot.messages.notices import Notice
from fourgot.tiers import Requirement, Tier
from fourgot.web.sites import Sites

MAX_QUERY_LENGTH = 2000
STRICT = 2  # of safe search

Category = str  # one of CATEGORIES, or a name that the operator or a plugin gives
CATEGORIES = ("general", "images", "videos", "news", "maps", "science", "it", "social", "books", "music")
IMAGE_FILTERS = {
    "size": ("small", "medium", "large"),
    "shape": ("square", "wide", "tall"),
    "colour": ("monochrome", "red", "orange", "yellow", "green", "blue", "purple", "brown", "black", "white"),
}
LIBRARY = "library"  # a category with no engine: the gateway searches what the person has saved
TimeRange = Literal["day", "week", "month", "year"]
SiteRule = Literal["pin", "raise", "lower", "block"]
EngineOutcome = Literal[
    "ok", "empty", "blocked", "rate-limited", "timeout", "unparsable", "unrelated", "error",
    "paced", "suspended", "unsupported",
]  # fmt: skip


class Params(Struct, frozen=True):
    page: int = 1
    language: str = "all"  # or "de", or "de-AT"
    time_range: TimeRange | None = None
    safesearch: int = 1  # 0 off, 1 moderate, 2 strict
    since: str = ""  # YYYY-MM-DD. With either of these two there is no `time_range`.
    until: str = ""  # the last day that counts
    newest: bool = False  # sort by date, not by score
    size: str = ""  # these three are for pictures; see IMAGE_FILTERS
    shape: str = ""
    colour: str = ""


class Lens(Struct, frozen=True, dict=True):
    """The sites that a search or a run keeps to, as patterns of `fourgot.web.sites`."""

    name: str = ""
    sites: tuple[str, ...] = ()  # if there are any, only these...
    without_sites: tuple[str, ...] = ()  # ...and never these
    engines: tuple[str, ...] = ()  # if there are any, they replace the default ones

    def admits(self, url: str) -> bool:
        kept = self._patterns[0]
        return (not kept or kept.match(url) is not None) and not self.excludes(url)

    def excludes(self, url: str) -> bool:
        return self._patterns[1].match(url) is not None

    @cached_property
    def _patterns(self) -> tuple[Sites, Sites]:
        return Sites(self.sites), Sites(self.without_sites)


class SearchRequest(Struct, frozen=True):
    query: str  # bangs and `:lang` are gone; `site:`, `-word` and quotes are still in it
    categories: tuple[Category, ...] = ("general",)  # their default engines are asked...
    engines: tuple[str, ...] = ()  # ...and these too...
    without_engines: tuple[str, ...] = ()  # ...but not these
    params: Params = Params()
    site_rules: dict[str, SiteRule] = {}  # the visitor's own; the worker adds the operator's
    streamed: bool = False  # otherwise there is one update, when every engine has answered
    timeout: float | None = None  # can shorten the configured deadline
    keep_order: bool = False  # give the results in the order in which this page was last shown
    rewritten: str | None = None  # the query for the engines, once on_search has run
    lens: Lens = Lens()
    tier: Tier | None = None  # the visitor's, for engines that `require` one
    person: str = ""  # the id of who is signed in, for what plugins keep for them
    client: str = ""  # a keyed hash of who asks, for their share of the paced engines
    locale: str = ""  # the reader's, such as "de" or "en-US": how they write numbers, and their units
    web: bool = False  # ask the engines even if the query is a command such as "sha256 secret"


class Result(Struct, omit_defaults=True):
    """What an engine found. All text is plain and all links are http or https."""

    url: str
    title: str
    snippet: str = ""
    published: str = ""  # ISO 8601: a year, a date or a time
    source: str = ""  # publisher, journal or site
    authors: tuple[str, ...] = ()
    thumbnail: str = ""
    image: str = ""
    width: int = 0
    height: int = 0
    embed: str = ""  # a video's player
    duration: int = 0  # seconds
    pdf: str = ""
    doi: str = ""


class Hit(Struct):
    """A result after merging."""

    result: Result
    category: Category
    engines: list[str]
    positions: list[int]
    score: float  # agrees with the order, site rules included
    rule: SiteRule | None = None
    private: bool = False  # only private engines found it


class WeatherDay(Struct):
    date: str  # YYYY-MM-DD, at the place
    sky: str  # such as "light rain", or ""
    low: int
    high: int


class Weather(Struct):
    """In the reader's units."""

    place: str
    unit: str  # "°C" or "°F"
    degrees: int
    in_other_unit: str
    sky: str
    feels_like: int
    wind: str
    humidity: int
    days: list[WeatherDay]  # from today, or from the start of the week that was asked for
    asked: WeatherDay | None = None  # if the question is not about now


class InstantAnswer(Struct, omit_defaults=True):
    oracle: str
    text: str  # stands alone, as in "5 ft = 152.4 cm"; for programs and models, in English
    title: str = ""
    note: str = ""  # in its source's own words
    url: str = ""
    image: str = ""
    facts: tuple[tuple[str, str], ...] = ()
    panel: bool = False  # background that goes beside the results, not an answer above them
    private: bool = False  # it came from a plugin that reaches personal data
    line: Notice | None = None  # what a page shows in place of `text`, in the reader's language
    remarks: tuple[Notice, ...] = ()  # such as the date of an exchange rate
    weather: Weather | None = None  # a page draws this instead


class EngineReport(Struct):
    engine: str
    outcome: EngineOutcome
    detail: Notice | None = None  # worded to follow the engine's name
    results: int = 0
    seconds: float = 0


class SearchUpdate(Struct, omit_defaults=True):
    """Adds to the updates before it; nothing in those is repeated or changed."""

    answers: list[InstantAnswer] = []
    hits: list[Hit] = []
    reports: list[EngineReport] = []
    notices: list[Notice] = []
    corrections: list[str] = []  # the query as engines would spell it
    related: list[str] = []  # searches that engines suggest
    blocked: int = 0  # results hidden by the visitor's site rules
    filtered: int = 0  # results left out by the lens or the query's operators; in the last update
    last: bool = False


class EngineInfo(Struct, frozen=True):
    id: str
    name: str
    category: Category
    shortcut: str
    default: bool  # asked unless the visitor turns it off
    paging: bool
    language: bool
    time_range: bool
    safesearch: bool
    timeout: float = 0  # seconds
    require: Requirement | None = None
    private: bool = False  # what it finds must not be sent to the web
    image_filters: tuple[str, ...] = ()  # those of IMAGE_FILTERS that it has


class KnownEngine(Struct, frozen=True):
    """An engine that the operator could switch."""

    id: str
    name: str
    category: Category
    on: bool
    lacks: tuple[str, ...] = ()  # the settings that it needs first


class EngineHealth(Struct):
    engine: str
    requests: int
    success_rate: float
    median_seconds: float
    suspended_seconds: float  # 0 when it is being asked
    last_outcome: EngineOutcome | None
    last_error: Notice | None
    last_error_at: float = 0  # Unix time
    resumed: bool = False  # by the operator, and not asked since


class SuggestRequest(Struct):
    prefix: str
    language: str = "all"


SEARCH = Endpoint("search-worker", "search", SearchRequest, SearchUpdate, job=True)
LIST_ENGINES = Endpoint("search-worker", "list_engines", NoneType, list[EngineInfo])
ALL_ENGINES = Endpoint("search-worker", "all_engines", NoneType, list[KnownEngine])
ENGINE_HEALTH = Endpoint("search-worker", "engine_health", NoneType, list[EngineHealth])
RESUME_ENGINE = Endpoint("search-worker", "resume_engine", str, NoneType)
SUGGEST = Endpoint("search-worker", "suggest", SuggestRequest, list[str])
# The result, or a sentence that starts with "error: ".
CALCULATE = Endpoint("search-worker", "calculate", str, str)
