"""Crossref: whatever has a DOI from a publisher. An e-mail address as the contact earns its faster pool."""

from typing import Any

from fourgot_search.engines import ANY_TIME_RANGE, Engine, Query, Request, Response, Result
from fourgot_search.engines._fields import since, until
from fourgot_search.engines._markup import plain

PAGE_SIZE = 10


class Crossref(Engine):
    name = "Crossref"
    shortcut = "cr"
    category = "science"
    weight = 0.7
    timeout = 10
    min_interval = 1
    burst = 1
    one_at_a_time = True
    paging = True
    time_ranges = ANY_TIME_RANGE
    date_range = family_friendly = True

    def request(self, query: Query) -> Request:
        ends = {"from": since(query), "until": until(query)}
        return Request(
            "https://api.crossref.org/works",
            {
                "query": query.text,
                "rows": PAGE_SIZE,
                "offset": (query.page - 1) * PAGE_SIZE,
                "select": "DOI,URL,title,abstract,author,issued,container-title,publisher,link",
                "filter": ",".join(f"{end}-pub-date:{day}" for end, day in ends.items() if day) or None,
                "mailto": query.contact.removeprefix("mailto:") if "@" in query.contact else None,
            },
        )

    def items(self, response: Response) -> Any:
        return response.json["message"]["items"]

    def result(self, item: Any, query: Query) -> Result:
        issued = item.get("issued", {}).get("date-parts", [[]])[0]
        files = {link.get("content-type"): link["URL"] for link in item.get("link", [])}
        return Result(
            item["URL"],
            plain(item["title"][0]),
            plain(item.get("abstract", "").replace("</jats:title>", " ")).strip().removeprefix("Abstract"),
            published="-".join(f"{part:02}" for part in issued if part),
            source=plain((item.get("container-title") or [item.get("publisher", "")])[0]),
            authors=tuple(map(_name, item.get("author", []))),
            pdf=files.get("application/pdf", ""),
            doi=item["DOI"],
        )


def _name(author: dict[str, str]) -> str:
    return author.get("name") or f"{author.get('given', '')} {author.get('family', '')}"
