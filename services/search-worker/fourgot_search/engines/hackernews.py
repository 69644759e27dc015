"""Stories on Hacker News, through Algolia's API, which allows 10,000 requests an hour."""

from calendar import timegm
from typing import Any

from fourgot_search.engines import ANY_TIME_RANGE, Engine, Query, Request, Response, Result
from fourgot_search.engines._fields import from_unix_time, since
from fourgot_search.markup import plain


class HackerNews(Engine):
    name = "Hacker News"
    shortcut = "hns"
    category = "it"
    weight = 0.7
    min_interval = 0.5
    paging = True
    time_ranges = ANY_TIME_RANGE

    def request(self, query: Query) -> Request:
        start = since(query)
        return Request(
            "https://hn.algolia.com/api/v1/search",
            {
                "query": query.text[:128],  # 512 bytes at most
                "tags": "story",
                "page": query.page - 1,
                "hitsPerPage": 10,
                "numericFilters": f"created_at_i>{timegm(start.timetuple())}" if start else None,
            },
        )

    def items(self, response: Response) -> Any:
        return response.json["hits"]

    def result(self, item: Any, query: Query) -> Result:
        reception = (
            f"{item.get('points') or 0} points and {item.get('num_comments') or 0} comments on Hacker News."
        )
        return Result(
            item.get("url") or f"https://news.ycombinator.com/item?id={item['objectID']}",
            item["title"],
            f"{reception} {plain((item.get('story_text') or '').replace('<p>', ' '))}",
            published=from_unix_time(item.get("created_at_i")),
        )
