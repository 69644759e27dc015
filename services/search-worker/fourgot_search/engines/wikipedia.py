"""Wikipedia's full-text search, in the edition of the query's language."""

from typing import Any
from urllib.parse import quote

from fourgot_search.engines import Engine, Query, Request, Response, Result
from fourgot_search.markup import plain

PAGE_SIZE = 5  # beyond these, its full-text matches crowd out better pages
MAX_LENGTH = 300
EDITIONS = {"": "en", "nb": "no"}


class Wikipedia(Engine):
    name = "Wikipedia"
    shortcut = "wp"
    weight = 0.7
    # Wikimedia allows 200 requests a minute with contact details, and 10 without.
    min_interval = 0.6
    anonymous_interval = 12
    burst = 5
    paging = language = True

    def request(self, query: Query) -> Request:
        params: dict[str, str | int] = {
            "action": "query",
            "list": "search",
            "srsearch": query.text[:MAX_LENGTH],
            "srlimit": PAGE_SIZE,
            "sroffset": (query.page - 1) * PAGE_SIZE,
            "format": "json",
        }
        return Request(f"{_site(query)}/w/api.php", params)

    def items(self, response: Response) -> Any:
        return response.json["query"]["search"]

    def result(self, item: Any, query: Query) -> Result:
        # Escaped as Wikipedia does it, so that the link merges with the other engines'.
        path = quote(item["title"].replace(" ", "_"), safe=";@$!*(),/~:")
        return Result(f"{_site(query)}/wiki/{path}", item["title"], plain(item.get("snippet", "")))


def _site(query: Query) -> str:
    return f"https://{EDITIONS.get(query.language, query.language)}.wikipedia.org"
