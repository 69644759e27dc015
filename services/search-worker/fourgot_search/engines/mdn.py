"""MDN Web Docs."""

from typing import Any

from fourgot_search.engines import Engine, NoResults, Query, Request, Response, Result

SITE = "https://developer.mozilla.org"
TRANSLATIONS = {
    "de": "de",
    "es": "es",
    "fr": "fr",
    "ja": "ja",
    "ko": "ko",
    "pt": "pt-BR",
    "ru": "ru",
    "zh": "zh-CN",
}
LAST_PAGE = 10  # it answers a later one with an error


class Mdn(Engine):
    name = "MDN"
    shortcut = "moz"
    category = "it"
    weight = 0.7  # it finds something about the web for any query
    min_interval = 1
    paging = language = True

    def request(self, query: Query) -> Request:
        if query.page > LAST_PAGE:
            raise NoResults
        locale = TRANSLATIONS.get(query.language, "en-US")
        return Request(f"{SITE}/api/v1/search", {"q": query.text[:200], "page": query.page, "locale": locale})

    def items(self, response: Response) -> Any:
        return response.json["documents"]

    def result(self, item: Any, query: Query) -> Result:
        return Result(f"{SITE}/{item['mdn_url'].lstrip('/')}", item["title"], item.get("summary"))
