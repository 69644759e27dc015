"""Brave's web page: an index of its own, but it locks out an address that asks often."""

from selectolax.lexbor import LexborNode

from fourgot_search.engines import ANY_TIME_RANGE, Engine, Query, Request, Response, Result
from fourgot_search.engines._fields import country
from fourgot_search.engines._markup import attribute, text, texts


class Brave(Engine):
    name = "Brave"
    shortcut = "br"
    index = "brave"
    min_interval = 20
    burst = 1
    paging = language = safesearch = operators = True
    time_ranges = ANY_TIME_RANGE
    date_range = True
    block_page = "form[action*=captcha], [id*=captcha]"
    empty_page = "#bad-results-info-banner, #results:not(:has(.snippet))"

    def request(self, query: Query) -> Request:
        params = {
            "q": query.text,
            "source": "web",
            "offset": query.page - 1 or None,
            "tf": freshness(query),
        }
        cookies = {
            "safesearch": ("off", "moderate", "strict")[query.safesearch],
            "country": country(query).lower() or "all",
            "useLocation": "0",
            "summarizer": "0",
        }
        if country(query):
            cookies["ui_lang"] = f"{query.language}-{cookies['country']}"
        headers = {"Accept-Encoding": "gzip, deflate"}  # its Brotli has failed to decode
        return Request("https://search.brave.com/search", params, headers, cookies, browser=True)

    def items(self, response: Response) -> list[LexborNode]:
        return response.html.css("div.snippet[data-type=web]")

    def result(self, item: LexborNode, query: Query) -> Result | None:
        url = attribute(item, "a[href]", "href")
        if url.startswith("/"):  # only ads go through Brave's own redirect
            return None
        snippet = text(
            item,
            ".generic-snippet .content, .snippet-description, .inline-qa-question, .product-review > div",
        )
        return Result(url, text(item, ".title"), snippet)

    def related(self, response: Response) -> list[str]:
        return texts(response.html, "a.related-query")


def freshness(query: Query) -> str | None:
    if query.dates:
        return "{}to{}".format(*query.dates)
    return f"p{query.time_range[0]}" if query.time_range else None
