"""What a page shows of each hit."""

import re
from datetime import UTC, datetime
from functools import cache, cached_property
from html import escape
from typing import NamedTuple
from urllib.parse import quote, unquote

from aiohttp import web
from msgspec import Struct

from fourgot.messages.search import Hit
from fourgot.search.engine_list import EngineList
from fourgot.web.sites import Sites
from fourgot_gateway.images import proxied
from fourgot_gateway.preferences import read_preferences
from fourgot_gateway.search.formatting import byline, clock, when
from fourgot_gateway.search.highlight import Highlighter
from fourgot_gateway.search.icons import SiteIcons

MAX_PATH_LENGTH = 90
# The host that a browser would go to, whatever stands before an @ or after a backslash.
LINK = re.compile(
    r"https?://(?:[^/\\?#@]*+@)*(?:www\.)?(\[[^]]*]|[^/\\?#:]+)(?::\d*)?([^?#]*)", re.IGNORECASE
)
PLAIN = re.compile(r"[\w/:.~-]+", re.ASCII).fullmatch  # as most links are, and then nothing needs escaping


class Extras(Struct):
    """What only some results have."""

    about: str = ""  # authors, publisher and date
    length: str = ""
    picture: str = ""
    image: str = ""
    large: str = ""  # the image, through the proxy
    size: str = ""
    pdf: str = ""
    doi: str = ""
    doi_link: str = ""
    ruled_site: str = ""  # set if the rule is the visitor's own
    was: str = ""  # their rule for this very site, which Undo brings back


NO_EXTRAS = Extras()


class Card(NamedTuple):
    """Every text here and in `extras` is HTML, and so must be escaped on its way in."""

    place: int
    url: str
    url_as_parameter: str
    title: str
    site: str
    path: str
    icon: str
    snippet: str
    engines: str
    rule: str
    extras: Extras | None


class Cards:
    def __init__(self, request: web.Request, query: str, engines: EngineList) -> None:
        self._request = request
        self._names = cache(lambda *ids: escape(", ".join(map(engines.name, ids))))
        self._highlighter = Highlighter(query)
        self._icons = SiteIcons(request)
        self._rules = read_preferences(request).sites

    @cached_property
    def _ruled(self) -> Sites:
        return Sites(self._rules)

    def of(self, hits: list[Hit], first_place: int) -> list[Card]:
        links = [(hit, link) for hit in hits if (link := LINK.match(hit.result.url))]
        snippets = self._highlighter.mark_each([hit.result.snippet for hit, _ in links])
        return [
            self._card(first_place + at, hit, snippets[at], *link.groups())
            for at, (hit, link) in enumerate(links)
        ]

    def _card(self, place: int, hit: Hit, snippet: str, host: str, path: str) -> Card:
        result, site = hit.result, host.lower()
        is_plain, path = PLAIN(result.url), path[:MAX_PATH_LENGTH].rstrip("/")
        return Card(
            place,
            result.url if is_plain else escape(result.url),
            result.url if is_plain else quote(result.url, safe="/:"),
            escape(result.title),
            site if is_plain else escape(site),
            (path if is_plain else escape(unquote(path, errors="ignore"))).replace("/", " &rsaquo; "),
            self._icons.html(site, private=hit.private),
            snippet,
            self._names(*hit.engines),
            hit.rule or "",
            self._extras(hit, site),
        )

    def _extras(self, hit: Hit, site: str) -> Extras | None:
        result, extras = hit.result, Extras()
        if result.authors or result.source or result.published:
            date = (
                result.published[:4]
                if hit.category == "science"
                else when(result.published, datetime.now(UTC))
            )
            extras.about = escape(" · ".join(filter(None, (byline(result.authors), result.source, date))))
        if result.duration:
            extras.length = clock(result.duration)
        if picture := result.thumbnail or result.image:
            extras.picture, extras.image = escape(proxied(self._request, picture)), escape(result.image)
            extras.size = f"{result.width} × {result.height}" if result.width else ""
            extras.large = escape(proxied(self._request, result.image)) if result.image else extras.picture
        if result.pdf or result.doi:
            extras.pdf, extras.doi = escape(result.pdf), escape(result.doi)
            extras.doi_link = f"https://doi.org/{quote(result.doi)}"
        if hit.rule:
            extras.ruled_site = escape(self._ruled.match(result.url) or "")
            extras.was = self._rules.get(site, "")
        return extras if hit.rule or extras != NO_EXTRAS else None
