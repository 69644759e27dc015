"""Bing's video search. Each card carries its facts as JSON in an attribute."""

from msgspec import json
from selectolax.lexbor import LexborNode

from fourgot_search.engines import ANY_TIME_RANGE, DAYS, Query, Request, Response, Result
from fourgot_search.engines._bing import BingTab, ask, is_ad
from fourgot_search.engines._fields import duration, iso_date
from fourgot_search.engines._markup import attribute, text

PAGE_SIZE = 35


class BingVideos(BingTab):
    name = "Bing Videos"
    shortcut = "biv"
    category = "videos"
    time_ranges = ANY_TIME_RANGE
    dated = True

    def request(self, query: Query) -> Request:
        age = f" filterui:videoage-lt{DAYS[query.time_range] * 24 * 60}" if query.time_range else None
        first = (query.page - 1) * PAGE_SIZE + 1
        return ask(
            "videos/asyncv2", query, {"async": "content", "first": first, "count": PAGE_SIZE, "qft": age}
        )

    def items(self, response: Response) -> list[LexborNode]:
        return response.html.css(":has(> [vrhm])")

    def result(self, item: LexborNode, query: Query) -> Result | None:
        video = json.decode(attribute(item, "[vrhm]", "vrhm"))
        if is_ad(video["murl"]):
            return None
        channel = text(item, ".mc_vtvc_meta_row_channel")
        return Result(
            video["murl"],
            video["vt"],
            published=iso_date(text(item, ".meta_pd_content")),
            authors=(channel,) if channel else (),
            thumbnail=f"https://th.bing.com/th/id/{video['thid']}?w=480" if video.get("thid") else "",
            duration=duration(video.get("du")),
        )
