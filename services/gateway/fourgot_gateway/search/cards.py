"""What a page shows of each hit."""

import re
import zlib
from datetime import UTC, datetime
from urllib.parse import unquote

from aiohttp import web
from markupsafe import Markup
from msgspec import Struct

from fourgot.engine_list import EngineList
from fourgot.messages.search import Hit, Result
from fourgot.sites import Sites
from fourgot_gateway.images import proxied
from fourgot_gateway.preferences import read_preferences
from fourgot_gateway.preferences.sites import DONE
from fourgot_gateway.search.formatting import byline, clock, when
from fourgot_gateway.search.highlight import Highlighter

MAX_PATH_LENGTH = 90
# The host that a browser would go to, whatever stands before an @ or after a backslash.
LINK = re.compile(
    r"https?://(?:[^/\\?#]*@)?(?:www\.)?([^/\\?#]+?)(?::\d*)?(?=[/\\?#]|$)([^?#]*)", re.IGNORECASE
)


class Card(Struct):
    result: Result
    site: str
    path: str
    initial: str  # on a colour of its own, it stands in for an icon that would have to be fetched
    hue: int
    snippet: Markup
    engines: str
    about: str = ""  # authors, publisher and date
    length: str = ""
    picture: str = ""
    rule: str = ""  # such as "pinned"
    ruled_site: str = ""  # set if the rule is the visitor's own


class Cards:
    def __init__(self, request: web.Request, query: str, engines: EngineList) -> None:
        self._request = request
        self._engines = engines
        self._highlighter = Highlighter(query)
        self._ruled = Sites(read_preferences(request).sites)

    def of(self, hits: list[Hit]) -> list[Card]:
        return [self._card(hit, *link.groups()) for hit in hits if (link := LINK.match(hit.result.url))]

    def _card(self, hit: Hit, host: str, path: str) -> Card:
        result, site = hit.result, host.lower()
        card = Card(
            result,
            site,
            unquote(path[:MAX_PATH_LENGTH], errors="ignore").rstrip("/").replace("/", " › "),
            _initial(site),
            zlib.crc32(site.encode()) % 360,
            self._highlighter.mark(result.snippet),
            ", ".join(map(self._engines.name, hit.engines)),
        )
        if result.authors or result.source or result.published:
            date = (
                result.published[:4]
                if hit.category == "science"
                else when(result.published, datetime.now(UTC))
            )
            card.about = " · ".join(filter(None, (byline(result.authors), result.source, date)))
        if result.duration:
            card.length = clock(result.duration)
        if picture := result.thumbnail or result.image:
            card.picture = proxied(self._request, picture)
        if hit.rule:
            card.rule, card.ruled_site = DONE[hit.rule], self._ruled.match(result.url) or ""
        return card


def _initial(site: str) -> str:
    """W for en.wikipedia.org, B for bbc.co.uk."""
    labels = site.split(".")[:-1]
    return next((label for label in reversed(labels) if len(label) > 3), site)[0].upper()
