"""SepiaSearch: videos on PeerTube servers."""

from typing import Any

from fourgot_search.engines import ANY_TIME_RANGE, Engine, Query, Request, Response, Result
from fourgot_search.engines._fields import since

PAGE_SIZE = 15


class SepiaSearch(Engine):
    name = "SepiaSearch"
    shortcut = "sep"
    category = "videos"
    weight = 0.6
    min_interval = 1
    paging = language = safesearch = True
    time_ranges = ANY_TIME_RANGE

    def request(self, query: Query) -> Request:
        return Request(
            "https://sepiasearch.org/api/v1/search/videos",
            {
                "search": query.text,
                "start": (query.page - 1) * PAGE_SIZE,
                "count": PAGE_SIZE,
                "sort": "-match",
                "nsfw": "false" if query.safesearch else "both",
                "languageOneOf[]": query.language or None,
                "startDate": f"{since(query)}T00:00:00Z" if query.time_range else None,
            },
        )

    def items(self, response: Response) -> Any:
        return response.json["data"]

    def result(self, item: Any, query: Query) -> Result:
        account = item.get("account") or {}
        return Result(
            item["url"],
            item["name"],
            item.get("description"),
            published=(item.get("publishedAt") or "")[:10],
            source=account.get("host", ""),
            authors=(account["displayName"],) if account.get("displayName") else (),
            thumbnail=item.get("thumbnailUrl"),
            embed=item.get("embedUrl"),
            duration=item.get("duration"),
        )
