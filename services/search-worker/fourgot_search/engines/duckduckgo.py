"""DuckDuckGo's page for browsers without JavaScript."""

from selectolax.lexbor import LexborNode

from fourgot_search.engines import ANY_TIME_RANGE, NoResults, Query, Request, Response, Result
from fourgot_search.engines._duckduckgo import DuckDuckGoEngine, DuckDuckGoScript, web_fields
from fourgot_search.engines._markup import attribute, parameter, text, texts

URL = "https://html.duckduckgo.com/html/"
HEADERS = {"Referer": "https://html.duckduckgo.com/", "Sec-Fetch-Site": "same-origin"}
LATER_PAGE_SIZE = 15


class DuckDuckGo(DuckDuckGoEngine):
    name = "DuckDuckGo"
    shortcut = "ddg"
    min_interval = 6
    time_ranges = ANY_TIME_RANGE
    date_range = True
    fallback = DuckDuckGoScript()  # this page challenges some addresses at every request
    block_page = "#challenge-form, [class*=anomaly-modal]"
    empty_page = ".no-results, .result--no-result, #links:not(:has(a))"

    def request(self, query: Query) -> Request:
        return Request(URL, web_fields(query), HEADERS, browser=True)

    def follow(self, query: Query, response: Response) -> Request | None:
        # Paging without the first page's token gets the address flagged.
        if query.page == 1 or not self.items(response):
            return None
        inputs = response.html.css(".nav-link input[type=hidden][name]")
        form = {field.attrs.sget("name"): field.attrs.sget("value") for field in inputs}
        if "vqd" not in form:
            raise NoResults
        offset = int(form["s"]) + (query.page - 2) * LATER_PAGE_SIZE
        form |= web_fields(query) | {"s": str(offset), "dc": str(offset + 1)}
        return Request(URL, headers=HEADERS, form=form, browser=True)

    def items(self, response: Response) -> list[LexborNode]:
        return response.html.css("div.web-result:not(.result--no-result)")

    def result(self, item: LexborNode, query: Query) -> Result | None:
        link = attribute(item, "a.result__a", "href")
        url = parameter(link, "uddg") or link
        if "result--ad" in item.attrs.sget("class") or "duckduckgo.com/y.js" in url:
            return None
        return Result(url, text(item, "a.result__a"), text(item, ".result__snippet"))

    def corrections(self, response: Response) -> list[str]:
        return texts(response.html, "#did_you_mean a")[:1]  # a second link insists on the query as typed
