"""Openverse: openly licensed pictures. Without an account it allows 20 requests a minute and 200 a day."""

from typing import Any

from fourgot_search.engines import Engine, NoResults, Query, Request, Response, Result

LAST_PAGE = 12  # it answers a later one with an error


class Openverse(Engine):
    name = "Openverse"
    shortcut = "ov"
    category = "images"
    weight = 0.7
    min_interval = 4
    paging = safesearch = True

    def request(self, query: Query) -> Request:
        if query.page > LAST_PAGE:
            raise NoResults
        mature = "false" if query.safesearch else "true"
        return Request(
            "https://api.openverse.org/v1/images/",
            {"q": query.text[:200], "page": query.page, "page_size": 20, "mature": mature},
        )

    def items(self, response: Response) -> Any:
        return response.json["results"]

    def result(self, item: Any, query: Query) -> Result:
        return Result(
            item["foreign_landing_url"],
            item.get("title") or "Untitled",
            item.get("attribution"),
            source=item.get("source"),
            authors=(item["creator"],) if item.get("creator") else (),
            image=item["url"],
            thumbnail=item.get("thumbnail"),
            width=item.get("width"),
            height=item.get("height"),
        )
