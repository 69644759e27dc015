"""Keenable's keyless API. It stores the queries that it receives, so it is off until named."""

from typing import Any

from fourgot_search.engines import ANY_TIME_RANGE, DAYS, Engine, Query, Request, Response, Result


class Keenable(Engine):
    name = "Keenable"
    shortcut = "kn"
    default = False
    min_interval = 3.6  # 1,000 an hour
    burst = 10
    safesearch = dated = True
    time_ranges = ANY_TIME_RANGE

    def request(self, query: Query) -> Request:
        body = {"query": query.text, "mode": "pro", "max_results": 20}
        if query.time_range:
            body["published_after"] = f"{DAYS[query.time_range]}d"
        if query.safesearch:
            body["safety_mode"] = "strict" if query.safesearch == 2 else "moderate"
        url = "https://api.keenable.ai/v1/search/public"
        return Request(url, headers={"X-Keenable-Title": "4got"}, json=body)

    def items(self, response: Response) -> Any:
        return response.json["results"]

    def result(self, item: Any, query: Query) -> Result | None:
        if "//cards.keenable.ai" in item["url"]:
            return None
        snippet = item.get("description") or item.get("snippet")
        return Result(item["url"], item["title"], snippet, published=item.get("published_at"))
