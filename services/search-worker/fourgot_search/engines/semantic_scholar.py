"""Semantic Scholar. Callers without a key share one limit, which is often used up."""

from typing import Any

from fourgot_search.engines import ANY_TIME_RANGE, Engine, NoResults, Query, Request, Response, Result
from fourgot_search.engines._fields import since

PAGE_SIZE = 10
LAST_PAGE = 99  # it answers a later one with an error


class SemanticScholar(Engine):
    name = "Semantic Scholar"
    shortcut = "sem"
    category = "science"
    min_interval = 1
    paging = True
    time_ranges = ANY_TIME_RANGE

    def request(self, query: Query) -> Request:
        if query.page > LAST_PAGE:
            raise NoResults
        return Request(
            "https://api.semanticscholar.org/graph/v1/paper/search",
            {
                "query": query.text.replace("-", " "),  # a hyphenated word matches nothing there
                "fields": "url,title,abstract,year,venue,authors,externalIds,openAccessPdf",
                "offset": (query.page - 1) * PAGE_SIZE,
                "limit": PAGE_SIZE,
                "publicationDateOrYear": f"{since(query)}:" if query.time_range else None,
            },
            {"X-API-Key": query.api_key} if query.api_key else {},
        )

    def items(self, response: Response) -> Any:
        return response.json.get("data", []) if response.json["total"] else []

    def result(self, item: Any, query: Query) -> Result:
        ids = item.get("externalIds") or {}
        preprint = f"https://arxiv.org/pdf/{ids['ArXiv']}" if "ArXiv" in ids else ""
        return Result(
            item["url"],
            item["title"],
            item.get("abstract"),
            published=str(item.get("year") or ""),
            source=item.get("venue"),
            authors=tuple(author["name"] for author in item.get("authors") or []),
            pdf=(item.get("openAccessPdf") or {}).get("url") or preprint,
            doi=ids.get("DOI", ""),
        )
