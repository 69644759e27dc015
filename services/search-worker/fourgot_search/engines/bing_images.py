"""Bing's image search. Each tile carries its facts as JSON in an attribute."""

from msgspec import json
from selectolax.lexbor import LexborNode

from fourgot_search.engines import ANY_TIME_RANGE, DAYS, Query, Request, Response, Result
from fourgot_search.engines._bing import BingTab, ask, is_ad
from fourgot_search.markup import parameter

PAGE_SIZE = 35
HIGHLIGHT_MARKS = dict.fromkeys((0xE000, 0xE001))


class BingImages(BingTab):
    name = "Bing Images"
    shortcut = "bii"
    category = "images"
    time_ranges = ANY_TIME_RANGE

    def request(self, query: Query) -> Request:
        age = f" filterui:age-lt{DAYS[query.time_range] * 24 * 60}" if query.time_range else None
        first = (query.page - 1) * PAGE_SIZE + 1
        return ask("images/async", query, {"async": 1, "first": first, "count": PAGE_SIZE, "qft": age})

    def items(self, response: Response) -> list[LexborNode]:
        return response.html.css("a.iusc")

    def result(self, item: LexborNode, query: Query) -> Result | None:
        tile, details = json.decode(item.attrs.sget("m")), item.attrs.sget("href")
        if is_ad(tile["purl"]):
            return None
        return Result(
            tile["purl"],
            tile["t"].translate(HIGHLIGHT_MARKS),
            image=tile["murl"],
            thumbnail=tile.get("turl"),
            width=int(parameter(details, "expw") or 0),
            height=int(parameter(details, "exph") or 0),
        )
