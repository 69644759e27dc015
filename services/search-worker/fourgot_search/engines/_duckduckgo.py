"""What DuckDuckGo's engines have in common."""

import re
from abc import abstractmethod
from typing import Any

from fourgot_search.engines import Engine, Query, Request, Response
from fourgot_search.locales import country

HOME = "https://duckduckgo.com/"
TOKEN = re.compile(r"vqd=[\"']?([\d-]+)")
MAX_LENGTH = 499
# Where its names for regions depart from "country-language".
REGIONS = {"gb-en": "uk-en", "jp-ja": "jp-jp", "kr-ko": "kr-kr", "tw-zh": "tw-tzh", "no-nb": "no-no"}


def region(query: Query) -> str:
    name = f"{country(query).lower()}-{query.language}" if country(query) else "wt-wt"
    return REGIONS.get(name, name)


def search_text(query: Query) -> str:
    # Unquoted, one of its own bangs would be answered with a redirect.
    return re.sub(r"(?<!\S)(!\S+)", r'"\1"', query.text)[:MAX_LENGTH]


class DuckDuckGoTab(Engine):
    """Images, videos and news come as JSON, behind a token that the search page hands out."""

    index = "bing"
    min_interval = 5
    paging = language = safesearch = operators = True
    block_page = "#challenge-form"

    script: str
    page_size: int
    safe_levels = ("-2", "-1", "1")

    @abstractmethod
    def time_filter(self, time_range: str) -> dict[str, str]: ...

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
            **(self.time_filter(query.time_range) if query.time_range else {}),
        }
        return Request(HOME + self.script, params, {"Referer": HOME}, browser=True)

    def items(self, response: Response) -> Any:
        return response.json["results"]  # ads come under another key
