"""Stack Overflow's questions, through the Stack Exchange API: 300 searches a day, or 10,000 with a key."""

import re
from html import unescape
from typing import Any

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
from fourgot_search.engines._fields import from_unix_time, since, unix_time, until

LAST_PAGE = 25  # it answers a later one with an error


class StackExchange(Engine):
    name = "Stack Overflow"
    shortcut = "se"
    category = "it"
    min_interval = 1
    paging = True
    time_ranges = ANY_TIME_RANGE
    date_range = family_friendly = True

    def request(self, query: Query) -> Request:
        if query.page > LAST_PAGE:
            raise NoResults
        return Request(
            "https://api.stackexchange.com/2.3/search/advanced",
            {
                "q": query.text,
                "site": "stackoverflow",
                "sort": "relevance",
                "order": "desc",
                "page": query.page,
                "pagesize": 10,
                "fromdate": unix_time(since(query)),
                "todate": unix_time(until(query), at_end=True),
                "key": query.api_key or None,
            },
        )

    def check(self, response: Response) -> None:
        if response.status == 400 and '"throttle_violation"' in response.text:
            wait = re.search(r"available in (\d+) seconds", response.text)
            raise UpstreamError(
                "rate-limited",
                notice("asked-us-to-slow-down", status=response.status),
                float(wait[1]) if wait else None,
            )

    def items(self, response: Response) -> Any:
        # It bans the address of a client that does not wait, which costs more than this one batch.
        if seconds := response.json.get("backoff"):
            raise UpstreamError(
                "rate-limited", notice("asked-us-to-slow-down", status=response.status), float(seconds)
            )
        return response.json["items"]

    def result(self, item: Any, query: Query) -> Result:
        answers = item.get("answer_count", 0)
        accepted = ", one accepted" if "accepted_answer_id" in item else ""
        facts = (f"Score {item.get('score', 0)}", f"{answers} answer{'s' * (answers != 1)}{accepted}")
        return Result(
            item["link"],
            unescape(item["title"]),
            " · ".join((*facts, ", ".join(item.get("tags", [])))),
            published=from_unix_time(item.get("creation_date")),
        )
