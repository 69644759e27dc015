"""DuckDuckGo's image search."""

from typing import Any

from fourgot_search.engines import ANY_TIME_RANGE, Query, Result
from fourgot_search.engines._duckduckgo import DuckDuckGoTab


class DuckDuckGoImages(DuckDuckGoTab):
    name = "DuckDuckGo Images"
    shortcut = "ddi"
    category = "images"
    time_ranges = ANY_TIME_RANGE
    image_filters = ("size", "shape", "colour")

    script = "i.js"
    page_size = 100
    safe_levels = ("-1", "1", "1")  # here it is only on or off

    def filters(self, query: Query) -> dict[str, str]:
        wanted = {"time": query.time_range, "size": query.size, "color": query.colour, "layout": query.shape}
        return {"f": ",".join(f"{name}:{value.title()}" for name, value in wanted.items() if value)}

    def result(self, item: Any, query: Query) -> Result:
        return Result(
            item["url"],
            item["title"],
            image=item["image"],
            thumbnail=item.get("thumbnail"),
            width=item.get("width"),
            height=item.get("height"),
        )
