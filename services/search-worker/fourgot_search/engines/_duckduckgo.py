"""What DuckDuckGo's engines have in common."""

import re
from abc import abstractmethod
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from fourgot_search.engines import CAPTCHA, Engine, NoResults, Query, Request, Response, Result, UpstreamError
from fourgot_search.engines._fields import country
from fourgot_search.engines._markup import plain

HOME = "https://duckduckgo.com/"
TOKEN = re.compile(r"vqd=[\"']?([\d-]+)")
MAX_LENGTH = 499
# What its own scripts send. Without these, it answers 403.
SCRIPT_HEADERS = {
    "Accept": "*/*",
    "Referer": HOME,
    "Sec-Fetch-Dest": "empty",
    "Sec-Fetch-Mode": "cors",
    "Sec-Fetch-Site": "same-origin",
}
# Its regions, by country and language. A country's first is used for the languages that it lacks.
REGIONS = (
    "ar-es", "at-de", "au-en", "be-nl", "be-fr", "bg-bg", "br-pt", "ca-en", "ca-fr", "ch-de", "ch-fr",
    "cl-es", "cn-zh", "co-es", "cz-cs", "de-de", "dk-da", "ee-et", "es-es", "es-ca", "fi-fi", "fr-fr",
    "gr-el", "hr-hr", "hu-hu", "id-en", "ie-en", "il-en", "in-en", "is-is", "it-it", "lt-lt", "lv-lv",
    "mx-es", "my-en", "nl-nl", "no-no", "nz-en", "pe-es", "ph-en", "pk-en", "pl-pl", "pt-pt", "ro-ro",
    "ru-ru", "se-sv", "sg-en", "sk-sk", "th-en", "tr-tr", "ua-uk", "us-en", "us-es", "vn-en", "za-en",
    "gb-en", "hk-zh", "jp-ja", "kr-ko", "si-sl", "tw-zh",
)  # fmt: skip
RENAMED = {
    "gb-en": "uk-en", "hk-zh": "hk-tzh", "jp-ja": "jp-jp", "kr-ko": "kr-kr", "si-sl": "sl-sl",
    "tw-zh": "tw-tzh",
}  # fmt: skip
ARABIA, NO_REGION = "xa-ar", "wt-wt"


def region(query: Query) -> str:
    if query.language == "ar":
        return ARABIA
    place = f"{country(query).lower()}-"
    in_country = [name for name in REGIONS if name.startswith(place)] or [NO_REGION]
    name = place + query.language if place + query.language in in_country else in_country[0]
    return RENAMED.get(name, name)


def search_text(query: Query) -> str:
    # Unquoted, one of its own bangs would be answered with a redirect.
    return re.sub(r"(?<!\S)(!\S+)", r'"\1"', query.text)[:MAX_LENGTH]


def period(query: Query) -> str:
    if query.dates:
        return "{}..{}".format(*query.dates)
    return query.time_range[0] if query.time_range else ""


def web_fields(query: Query) -> dict[str, str]:
    safety = ("-2", "-1", "1")[query.safesearch]
    return {"q": search_text(query), "kl": region(query), "kp": safety, "df": period(query)}


class DuckDuckGoEngine(Engine):
    index = "bing"
    paging = language = safesearch = operators = True

    def check(self, response: Response) -> None:
        if response.status == 202:  # whether or not the page shows a challenge
            raise UpstreamError("blocked", CAPTCHA)


class DuckDuckGoScript(DuckDuckGoEngine):
    """Web results from the script that the main search page links to. Only the first page is known."""

    name = "DuckDuckGo"
    block_page = "#challenge-form"

    def request(self, query: Query) -> Request:
        if query.page > 1:
            raise NoResults
        return Request(HOME, web_fields(query) | {"ia": "web"}, browser=True)

    def follow(self, query: Query, response: Response) -> Request:
        link = response.html.css("#deep_preload_link")[0].attrs.sget("href")
        params = dict(parse_qsl(urlsplit(link).query)) | {"o": "json"}
        return Request("https://links.duckduckgo.com/d.js", params, SCRIPT_HEADERS, browser=True)

    def items(self, response: Response) -> Any:
        return response.json["results"]

    def result(self, item: Any, query: Query) -> Result | None:
        if "u" not in item or item["t"] == "EOF":  # the link to the next page, or the mark of the last
            return None
        return Result(item["u"], plain(item["t"]), plain(item.get("a", "")))


class DuckDuckGoTab(DuckDuckGoEngine):
    """Images, videos and news come as JSON, behind a token that the search page hands out."""

    min_interval = 5
    block_page = "#challenge-form"

    script: str
    page_size: int
    safe_levels = ("-2", "-1", "1")

    @abstractmethod
    def filters(self, query: Query) -> dict[str, str]: ...

    def request(self, query: Query) -> Request:
        return Request(HOME, {"q": search_text(query), "ia": self.category}, browser=True)

    def follow(self, query: Query, response: Response) -> Request:
        params = {
            "q": search_text(query),
            "vqd": TOKEN.findall(response.text)[0],
            "o": "json",
            "l": region(query),
            "p": self.safe_levels[query.safesearch],
            "s": (query.page - 1) * self.page_size or None,
            **{name: value for name, value in self.filters(query).items() if value},
        }
        return Request(HOME + self.script, params, SCRIPT_HEADERS, browser=True)

    def items(self, response: Response) -> Any:
        return response.json["results"]  # ads come under another key
