"""Brave's paid search API."""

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
from fourgot_search.engines._markup import plain
from fourgot_search.engines.brave import freshness

LAST_PAGE = 10
MAX_LENGTH, MAX_WORDS = 400, 50  # of a query
# It refuses a search that names any other.
COUNTRIES = (
    "AR", "AT", "AU", "BE", "BR", "CA", "CH", "CL", "CN", "DE", "DK", "ES", "FI", "FR", "GB", "HK", "ID",
    "IN", "IT", "JP", "KR", "MX", "MY", "NL", "NO", "NZ", "PH", "PL", "PT", "RU", "SA", "SE", "TR", "TW",
    "US", "ZA",
)  # fmt: skip
LANGUAGES = (
    "ar", "bg", "bn", "ca", "cs", "da", "de", "en", "es", "et", "eu", "fi", "fr", "gl", "gu", "he", "hi",
    "hr", "hu", "is", "it", "kn", "ko", "lt", "lv", "ml", "mr", "ms", "nb", "nl", "pa", "pl", "ro", "ru",
    "sk", "sl", "sr", "sv", "ta", "te", "th", "tr", "uk", "vi",
)  # fmt: skip
RENAMED = {"ja": "jp", "zh": "zh-hans", "pt": "pt-br", "no": "nb"}


class BraveApi(Engine):
    name = "Brave API"
    shortcut = "bra"
    default = False
    needs = "api-key"
    index = "brave"
    min_interval = 1
    burst = 1
    paging = language = safesearch = operators = True
    time_ranges = ANY_TIME_RANGE
    date_range = True

    def request(self, query: Query) -> Request:
        if query.page > LAST_PAGE:
            raise NoResults
        params: dict[str, str | int | None] = {
            "q": " ".join(query.text[:MAX_LENGTH].split()[:MAX_WORDS]),
            "count": 20,
            "offset": query.page - 1,
            "country": query.region if query.region in COUNTRIES else None,
            "search_lang": query.language if query.language in LANGUAGES else RENAMED.get(query.language),
            "safesearch": ("off", "moderate", "strict")[query.safesearch],
            "freshness": freshness(query),
        }
        headers = {"X-Subscription-Token": query.api_key, "Accept": "application/json"}
        return Request("https://api.search.brave.com/res/v1/web/search", params, headers)

    def check(self, response: Response) -> None:
        if response.status == 422 and "SUBSCRIPTION_TOKEN_INVALID" in response.text:
            raise UpstreamError("blocked", notice("refused-its-api-key"))

    def items(self, response: Response) -> Any:
        if response.json["type"] == "search" and "web" not in response.json:
            raise NoResults
        return response.json["web"]["results"]

    def result(self, item: Any, query: Query) -> Result:
        snippet = plain(item.get("description", ""))
        return Result(item["url"], plain(item["title"]), snippet, published=item.get("page_age"))

    def corrections(self, response: Response) -> list[str]:
        return [response.json["query"].get("altered", "")]
