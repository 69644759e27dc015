"""GitHub's repositories. It allows 10 searches a minute, or 30 with a token."""

from typing import Any

from fourgot_search.engines import ANY_TIME_RANGE, Engine, NoResults, Query, Request, Response, Result
from fourgot_search.engines._fields import since

MAX_LENGTH = 256  # a longer query is an error there
LAST_PAGE = 100  # it answers a later one with an error


class GitHub(Engine):
    name = "GitHub"
    shortcut = "ghr"
    category = "it"
    min_interval = 6
    paging = True
    time_ranges = ANY_TIME_RANGE

    def request(self, query: Query) -> Request:
        if query.page > LAST_PAGE:
            raise NoResults
        recent = f" pushed:>={since(query)}" if query.time_range else ""
        token = {"Authorization": f"Bearer {query.api_key}"} if query.api_key else {}
        return Request(
            "https://api.github.com/search/repositories",
            {"q": query.text[:MAX_LENGTH] + recent, "page": query.page, "per_page": 10},
            {"Accept": "application/vnd.github+json", **token},
        )

    def items(self, response: Response) -> Any:
        return response.json["items"]

    def result(self, item: Any, query: Query) -> Result:
        facts = (item.get("description"), item.get("language"), f"★ {item.get('stargazers_count') or 0:,}")
        return Result(
            item["html_url"],
            item["full_name"],
            " · ".join(filter(None, facts)),
            published=(item.get("pushed_at") or "")[:10],
        )
