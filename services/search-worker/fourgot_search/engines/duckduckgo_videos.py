"""DuckDuckGo's video search."""

from typing import Any

from fourgot_search.engines import Query, Result
from fourgot_search.engines._duckduckgo import DuckDuckGoTab
from fourgot_search.engines._fields import duration


class DuckDuckGoVideos(DuckDuckGoTab):
    name = "DuckDuckGo Videos"
    shortcut = "ddv"
    category = "videos"
    time_ranges = ("day", "week", "month")
    dated = True

    script = "v.js"
    page_size = 60

    def filters(self, query: Query) -> dict[str, str]:
        return {"f": f"publishedAfter:{query.time_range[0]}"} if query.time_range else {}

    def result(self, item: Any, query: Query) -> Result:
        return Result(
            item["content"],
            item["title"],
            item.get("description"),
            published=(item.get("published") or "")[:10],
            source=item.get("publisher"),
            authors=(item["uploader"],) if item.get("uploader") else (),
            thumbnail=(item.get("images") or {}).get("medium", ""),
            embed=item.get("embed_url"),
            duration=duration(item.get("duration")),
        )
