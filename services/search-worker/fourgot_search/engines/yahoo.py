"""Yahoo's web page, which draws on Bing's index."""

import re
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from fourgot_search.engines import Engine, KeptCookies, Query, Request, Response, Result
from fourgot_search.engines._bing import is_ad
from fourgot_search.engines._markup import attribute, text, texts

PAGE_SIZE = 7
WRAPPED = re.compile(r"/RU=(.*?)/R[KS]=")


class Yahoo(Engine):
    name = "Yahoo"
    shortcut = "yh"
    index = "bing"
    min_interval = 4
    paging = language = safesearch = operators = discard_unrelated = True
    time_ranges = ("day", "week", "month")
    # It sets this one in a chain of redirects, and fails a search that brings none or an old one.
    cookies = KeptCookies(24 * 3600, names=("YBV",), stale_status=500)
    block_page = "form[action*=captcha], .g-recaptcha"
    empty_page = ".zrp, #web:not(:has(h3))"

    def request(self, query: Query) -> Request:
        paging = {"b": (query.page - 1) * PAGE_SIZE + 1, "pz": PAGE_SIZE}
        params = {
            "p": query.text,
            "btf": query.time_range[0] if query.time_range else None,
            **(paging if query.page > 1 else {"iscqry": ""}),
        }
        language = f"&fl=1&vl=lang_{query.language}" if query.language else ""
        return Request(
            "https://search.yahoo.com/search",
            params,
            cookies={"sB": f"v=1&vm={'pir'[query.safesearch]}{language}"},
            browser=True,
        )

    def items(self, response: Response) -> list[LexborNode]:
        return response.html.css("div.algo-sr")

    def result(self, item: LexborNode, query: Query) -> Result | None:
        link = attribute(item, ".compTitle a", "href")
        url = unquote(wrapped[1]) if (wrapped := WRAPPED.search(link)) else link
        if is_ad(url):
            return None
        # Regional hosts put the link inside the heading, with the breadcrumb in its text.
        title = attribute(item, "h3 a", "aria-label") or text(item, "h3")
        return Result(url, title, text(item, ".compText"))

    def related(self, response: Response) -> list[str]:
        return texts(response.html, ".AlsoTry table a")
