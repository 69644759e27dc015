"""What a page shows of each hit."""

import re
import zlib
from datetime import UTC, datetime
from html import escape
from urllib.parse import quote, unquote

from aiohttp import web
from msgspec import Struct

from fourgot.messages.search import Hit
from fourgot.search.engine_list import EngineList
from fourgot.web.sites import Sites
from fourgot_gateway.images import proxied
from fourgot_gateway.preferences import read_preferences
from fourgot_gateway.preferences.sites import DONE
from fourgot_gateway.search.formatting import byline, clock, when
from fourgot_gateway.search.highlight import Highlighter

MAX_PATH_LENGTH = 90
# The host that a browser would go to, whatever stands before an @ or after a backslash.
LINK = re.compile(r"https?://(?:[^/\\?#]*@)?(?:www\.)?(\[[^]]*]|[^/\\?#:]+)(?::\d*)?([^?#]*)", re.IGNORECASE)


class Card(Struct):
    """Every text here is HTML, and so must be escaped on its way in."""

    place: int
    url: str
    url_as_parameter: str
    title: str
    site: str
    path: str
    initial: str  # on a colour of its own, it stands in for an icon that would have to be fetched
    hue: int
    snippet: str
    engines: str
    about: str = ""  # authors, publisher and date
    length: str = ""
    picture: str = ""
    image: str = ""
    size: str = ""
    pdf: str = ""
    doi: str = ""
    doi_link: str = ""
    rule: str = ""  # such as "pinned"
    ruled_site: str = ""  # set if the rule is the visitor's own


class Cards:
    def __init__(self, request: web.Request, query: str, engines: EngineList) -> None:
        self._request = request
        self._engines = engines
        self._highlighter = Highlighter(query)
        self._ruled = Sites(read_preferences(request).sites)

    def of(self, hits: list[Hit], first_place: int) -> list[Card]:
        links = ((hit, link) for hit in hits if (link := LINK.match(hit.result.url)))
        return [
            self._card(place, hit, *link.groups()) for place, (hit, link) in enumerate(links, first_place)
        ]

    def _card(self, place: int, hit: Hit, host: str, path: str) -> Card:
        result, site = hit.result, host.lower()
        card = Card(
            place,
            escape(result.url),
            quote(result.url, safe="/:"),
            escape(result.title),
            escape(site),
            escape(unquote(path[:MAX_PATH_LENGTH], errors="ignore").rstrip("/")).replace("/", " &rsaquo; "),
            escape(_initial(site)),
            zlib.crc32(site.encode()) % 360,
            self._highlighter.mark(result.snippet),
            escape(", ".join(map(self._engines.name, hit.engines))),
        )
        if result.authors or result.source or result.published:
            date = (
                result.published[:4]
                if hit.category == "science"
                else when(result.published, datetime.now(UTC))
            )
            card.about = escape(" · ".join(filter(None, (byline(result.authors), result.source, date))))
        if result.duration:
            card.length = clock(result.duration)
        if picture := result.thumbnail or result.image:
            card.picture, card.image = escape(proxied(self._request, picture)), escape(result.image)
            card.size = f"{result.width} × {result.height}" if result.width else ""
        if result.pdf or result.doi:
            card.pdf, card.doi = escape(result.pdf), escape(result.doi)
            card.doi_link = f"https://doi.org/{quote(result.doi)}"
        if hit.rule:
            card.rule, card.ruled_site = DONE[hit.rule], escape(self._ruled.match(result.url) or "")
        return card


def _initial(site: str) -> str:
    """W for en.wikipedia.org, B for bbc.co.uk."""
    for label in site.split(".")[-2::-1]:
        if len(label) > 3:
            return label[0].upper()
    return site[0].upper()
