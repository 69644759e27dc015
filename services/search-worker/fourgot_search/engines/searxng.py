"""Another SearXNG or 4got instance, through its JSON API."""

from typing import Any

from fourgot.messages.notices import notice
from fourgot_search.engines import ANY_TIME_RANGE, Engine, Query, Request, Response, Result, UpstreamError


class Searxng(Engine):
    name = "SearXNG"
    shortcut = "sx"
    default = False
    needs = "base-url"
    paging = language = safesearch = operators = True
    time_ranges = ANY_TIME_RANGE

    def request(self, query: Query) -> Request:
        params: dict[str, str | int | None] = {
            "q": query.text,
            "format": "json",
            "categories": "general",
            "pageno": query.page,
            "language": "-".join(filter(None, (query.language, query.region))) or "all",
            "time_range": query.time_range,
            "safesearch": query.safesearch,
        }
        headers = {"Authorization": f"Bearer {query.api_key}"} if query.api_key else {}
        return Request("https://searxng.invalid/search", params, headers)

    def items(self, response: Response) -> Any:
        if not response.json["results"] and response.json.get("unresponsive_engines"):
            raise UpstreamError("error", notice("got-no-answer-from-its-engines"))
        return response.json["results"]

    def result(self, item: Any, query: Query) -> Result:
        return Result(item["url"], item["title"], item.get("content"), published=item.get("publishedDate"))

    def corrections(self, response: Response) -> Any:
        return response.json["corrections"]

    def related(self, response: Response) -> Any:
        return response.json["suggestions"]
