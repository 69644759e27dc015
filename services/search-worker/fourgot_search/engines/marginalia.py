"""Marginalia, an index of the non-commercial web. Its results are CC BY-NC-SA."""

from typing import Any

from fourgot_search.engines import Engine, Query, Request, Response, Result


class Marginalia(Engine):
    name = "Marginalia"
    shortcut = "mar"
    default = False
    needs = "api-key"
    weight = 0.7
    min_interval = 2
    paging = safesearch = True

    def request(self, query: Query) -> Request:
        params: dict[str, str | int] = {
            "query": query.text,
            "count": 20,
            "page": query.page,
            "nsfw": min(query.safesearch, 1),  # 1 turns its filter on
        }
        return Request("https://api2.marginalia-search.com/search", params, {"API-Key": query.api_key})

    def items(self, response: Response) -> Any:
        return response.json["results"]

    def result(self, item: Any, query: Query) -> Result:
        return Result(item["url"], item["title"], item.get("description"))
