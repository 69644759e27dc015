"""OpenAlex's catalogue of scholarly works. It allows about 100 searches a day, or 1,000 with a free key."""

import re
from typing import Any

from fourgot_search.engines import ANY_TIME_RANGE, Engine, Query, Request, Response, Result
from fourgot_search.engines._fields import since, until
from fourgot_search.engines._markup import plain

FIELDS = "id,doi,title,publication_date,primary_location,best_oa_location,authorships,abstract_inverted_index"


class OpenAlex(Engine):
    name = "OpenAlex"
    shortcut = "oa"
    category = "science"
    timeout = 5
    min_interval = 1
    paging = language = True
    time_ranges = ANY_TIME_RANGE
    date_range = family_friendly = True

    def request(self, query: Query) -> Request:
        filters = {
            "language": query.language,
            "from_publication_date": since(query),
            "to_publication_date": until(query),
        }
        return Request(
            "https://api.openalex.org/works",
            {
                "search": re.sub(r"[?*]", " ", query.text),  # it refuses wildcards
                "page": query.page,
                "per-page": 10,
                "select": FIELDS,
                "filter": ",".join(f"{name}:{value}" for name, value in filters.items() if value) or None,
                "api_key": query.api_key or None,
            },
        )

    def items(self, response: Response) -> Any:
        return response.json["results"]

    def result(self, item: Any, query: Query) -> Result:
        location = item.get("primary_location") or {}
        return Result(
            item.get("doi") or location.get("landing_page_url") or item["id"],
            plain(item["title"]),
            _abstract(item.get("abstract_inverted_index") or {}),
            published=item.get("publication_date"),
            source=(location.get("source") or {}).get("display_name", ""),
            authors=tuple(
                filter(None, (by["author"].get("display_name") for by in item.get("authorships", [])))
            ),
            pdf=(item.get("best_oa_location") or {}).get("pdf_url", ""),
            doi=(item.get("doi") or "").removeprefix("https://doi.org/"),
        )


def _abstract(places_by_word: dict[str, list[int]]) -> str:
    placed = sorted((place, word) for word, places in places_by_word.items() for place in places)
    return " ".join(word for _, word in placed)
