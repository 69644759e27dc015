"""arXiv's preprints. Its terms ask for no more than one request in three seconds."""

import re
from xml.etree.ElementTree import Element

from fourgot.messages.notices import notice
from fourgot_search.engines import (
    ANY_TIME_RANGE,
    Engine,
    NoResults,
    Query,
    Request,
    Response,
    Result,
    UpstreamError,
)
from fourgot_search.engines._fields import since, xml_items, xml_text

PAGE_SIZE = 10
TERM = re.compile(r'"[\w ]*\w[\w ]*"|\w+(?:[-.]\w+)*')
# arXiv does not index these, so requiring one would find nothing.
STOP_WORDS = {"a", "an", "and", "are", "for", "in", "is", "not", "of", "on", "or", "the", "to", "with"}


class Arxiv(Engine):
    name = "arXiv"
    shortcut = "arx"
    category = "science"
    min_interval = 3
    burst = 1
    paging = True
    time_ranges = ANY_TIME_RANGE
    date_range = family_friendly = True

    def request(self, query: Query) -> Request:
        # Left to itself, arXiv joins words with OR.
        words = [word for word in TERM.findall(query.text.lower()) if word not in STOP_WORDS]
        if not words:
            raise NoResults
        terms = [f"all:{word}" for word in words]
        if start := since(query):
            end = f"{query.dates[1]:%Y%m%d}2359" if query.dates else f"{start.year + 2}01010000"
            terms.append(f"submittedDate:[{start:%Y%m%d}0000 TO {end}]")
        return Request(
            "https://export.arxiv.org/api/query",
            {
                "search_query": " AND ".join(terms),
                "start": (query.page - 1) * PAGE_SIZE,
                "max_results": PAGE_SIZE,
            },
        )

    def check(self, response: Response) -> None:
        if response.status == 406:
            raise UpstreamError(
                "rate-limited", notice("asked-us-to-slow-down", status=406), response.retry_after()
            )

    def items(self, response: Response) -> list[Element]:
        return xml_items(response.xml, "feed", "{*}entry")

    def result(self, item: Element, query: Query) -> Result:
        links = {link.get("type"): link.attrib["href"] for link in item.iterfind("{*}link")}
        return Result(
            links["text/html"],
            xml_text(item, "{*}title"),
            xml_text(item, "{*}summary"),
            published=xml_text(item, "{*}published")[:10],
            source=xml_text(item, "{*}journal_ref") or "arXiv",
            authors=tuple(xml_text(author, "{*}name") for author in item.iterfind("{*}author")),
            pdf=links["application/pdf"],  # an entry that only reports an error has none
            doi=xml_text(item, "{*}doi"),
        )
