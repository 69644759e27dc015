"""Bing's image search. Each tile carries its facts as JSON in an attribute."""

from msgspec import json
from selectolax.lexbor import LexborNode

from fourgot_search.engines import ANY_TIME_RANGE, DAYS, Query, Request, Response, Result
from fourgot_search.engines._bing import BingTab, ask, is_ad
from fourgot_search.engines._markup import parameter

PAGE_SIZE = 35
HIGHLIGHT_MARKS = dict.fromkeys((0xE000, 0xE001))


class BingImages(BingTab):
    name = "Bing Images"
    shortcut = "bii"
    category = "images"
    time_ranges = ANY_TIME_RANGE
    image_filters = ("size", "shape", "colour")

    def request(self, query: Query) -> Request:
        filters = {
            "age-lt": query.time_range and DAYS[query.time_range] * 24 * 60,
            "imagesize-": query.size,
            "aspect-": query.shape,
            "color2-": "bw"
            if query.colour == "monochrome"
            else query.colour and f"FGcls_{query.colour.upper()}",
        }
        wanted = "".join(f" filterui:{name}{value}" for name, value in filters.items() if value)
        first = (query.page - 1) * PAGE_SIZE + 1
        return ask(
            "images/async", query, {"async": 1, "first": first, "count": PAGE_SIZE, "qft": wanted or None}
        )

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
