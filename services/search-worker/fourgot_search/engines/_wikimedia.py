"""What the engines of Wikimedia's sites have in common."""

from typing import Any
from urllib.parse import quote

from fourgot_search.engines import Engine, Query, Request, Response, Result
from fourgot_search.engines._markup import plain

MAX_LENGTH = 300
EDITIONS = {"": "en", "nb": "no"}


class Wikimedia(Engine):
    # All its sites together allow 200 requests a minute with contact details, and 10 without.
    upstream = "wikimedia"
    min_interval = 0.6
    anonymous_interval = 12
    burst = 5
    paging = True


class WikiByLanguage(Wikimedia):
    """The full-text search of a wiki that has an edition for each language."""

    language = True

    domain: str
    page_size: int

    def request(self, query: Query) -> Request:
        params: dict[str, str | int] = {
            "action": "query",
            "list": "search",
            "srsearch": query.text[:MAX_LENGTH],
            "srlimit": self.page_size,
            "sroffset": (query.page - 1) * self.page_size,
            "format": "json",
        }
        return Request(f"{self._site(query)}/w/api.php", params)

    def items(self, response: Response) -> Any:
        return response.json["query"]["search"]

    def result(self, item: Any, query: Query) -> Result:
        path = quote(item["title"].replace(" ", "_"), safe=";@$!*(),/~:")  # as the wiki itself escapes it
        return Result(f"{self._site(query)}/wiki/{path}", item["title"], plain(item.get("snippet", "")))

    def corrections(self, response: Response) -> list[str]:
        return [response.json["query"]["searchinfo"].get("suggestion", "")]

    def _site(self, query: Query) -> str:
        return f"https://{EDITIONS.get(query.language, query.language)}.{self.domain}"
