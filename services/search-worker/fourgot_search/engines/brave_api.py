"""Brave's paid search API."""

from typing import Any

from fourgot_search.engines import ANY_TIME_RANGE, Engine, NoResults, Query, Request, Response, Result
from fourgot_search.markup import plain

LAST_PAGE = 10
LANGUAGES = {"ja": "jp", "zh": "zh-hans", "pt": "pt-br", "no": "nb"}


class BraveApi(Engine):
    name = "Brave API"
    shortcut = "bra"
    default = False
    needs = "api-key"
    index = "brave"
    min_interval = 1
    burst = 1
    paging = language = safesearch = operators = True
    time_ranges = ANY_TIME_RANGE

    def request(self, query: Query) -> Request:
        if query.page > LAST_PAGE:
            raise NoResults
        params: dict[str, str | int | None] = {
            "q": query.text,
            "count": 20,
            "offset": query.page - 1,
            "country": query.region or None,
            "search_lang": LANGUAGES.get(query.language, query.language) or None,
            "safesearch": ("off", "moderate", "strict")[query.safesearch],
            "freshness": f"p{query.time_range[0]}" if query.time_range else None,
        }
        headers = {"X-Subscription-Token": query.api_key, "Accept": "application/json"}
        return Request("https://api.search.brave.com/res/v1/web/search", params, headers)

    def items(self, response: Response) -> Any:
        if response.json["type"] == "search" and "web" not in response.json:
            raise NoResults
        return response.json["web"]["results"]

    def result(self, item: Any, query: Query) -> Result:
        snippet = plain(item.get("description", ""))
        return Result(item["url"], plain(item["title"]), snippet, published=item.get("page_age"))
