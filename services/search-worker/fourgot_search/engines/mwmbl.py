"""Mwmbl, a small index that volunteers crawl. Its terms forbid heavy automated use."""

from typing import Any

from fourgot_search.engines import Engine, Query, Request, Response, Result


class Mwmbl(Engine):
    name = "Mwmbl"
    shortcut = "mw"
    weight = 0.5
    min_interval = 10

    def request(self, query: Query) -> Request:
        return Request("https://api.mwmbl.org/api/v1/search/", {"s": query.text})

    def items(self, response: Response) -> Any:
        return response.json

    def result(self, item: Any, query: Query) -> Result:
        return Result(item["url"], _joined(item["title"]), _joined(item.get("extract") or []))


def _joined(parts: list[dict[str, str]]) -> str:
    return "".join(part["value"] for part in parts)
