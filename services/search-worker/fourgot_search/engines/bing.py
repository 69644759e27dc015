"""Bing's web page. It sometimes answers only the first word, or another query altogether.

It does so less often for a client that has its home page's cookies and seems to use its search form.
"""

from base64 import urlsafe_b64decode
from datetime import date

from selectolax.lexbor import LexborNode

from fourgot_search.engines import Engine, KeptCookies, Query, Request, Response, Result
from fourgot_search.engines._bing import ask, is_ad
from fourgot_search.engines._markup import attribute, parameter, text, texts

PERIODS = {"day": "ez1", "week": "ez2", "month": "ez3"}


class Bing(Engine):
    name = "Bing"
    shortcut = "bi"
    index = "bing"
    min_interval = 1
    paging = language = safesearch = operators = discard_unrelated = True
    time_ranges = ("day", "week", "month")
    date_range = True
    cookies = KeptCookies(30 * 60, home_page="https://www.bing.com/")
    block_page = "div.captcha, #turnstile-widget"
    empty_page = "#b_results .b_no"

    def request(self, query: Query) -> Request:
        params = {
            "form": "QBRE",
            "first": query.page * 10 - 9 if query.page > 1 else None,
            "filters": f'ex1:"{period}"' if (period := _period(query)) else None,
        }
        return ask("search", query, params)

    def items(self, response: Response) -> list[LexborNode]:
        return response.html.css("#b_results > li.b_algo")

    def result(self, item: LexborNode, query: Query) -> Result | None:
        url = attribute(item, "h2 a", "href")
        if "bing.com/ck/a" in url or url.startswith("/ck/a"):
            url = urlsafe_b64decode(parameter(url, "u").removeprefix("a1") + "==").decode()
        if is_ad(url):
            return None
        for label in item.css("span.algoSlug_icon"):
            label.decompose()
        return Result(url, text(item, "h2 a"), text(item, ".b_caption p") or text(item, "p"))

    def corrections(self, response: Response) -> list[str]:
        return texts(response.html, "#sp_requery a")[:1]

    def related(self, response: Response) -> list[str]:
        return texts(response.html, ".b_rs li a")


def _period(query: Query) -> str:
    if query.dates:
        return "ez5_{}_{}".format(*((day - date(1970, 1, 1)).days for day in query.dates))
    return PERIODS.get(query.time_range or "", "")
