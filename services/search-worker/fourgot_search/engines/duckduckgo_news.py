"""DuckDuckGo's news search."""

from typing import Any

from fourgot_search.engines import Query, Result
from fourgot_search.engines._duckduckgo import DuckDuckGoTab, period
from fourgot_search.engines._fields import from_unix_time
from fourgot_search.engines._markup import plain


class DuckDuckGoNews(DuckDuckGoTab):
    name = "DuckDuckGo News"
    shortcut = "ddn"
    category = "news"
    time_ranges = ("day", "week", "month")
    date_range = dated = True

    script = "news.js"
    page_size = 30

    def filters(self, query: Query) -> dict[str, str]:
        return {"df": period(query)}

    def result(self, item: Any, query: Query) -> Result:
        return Result(
            item["url"],
            item["title"],
            plain(item.get("excerpt") or ""),
            published=from_unix_time(item.get("date")),
            source=item.get("source"),
            thumbnail=item.get("image"),
        )
