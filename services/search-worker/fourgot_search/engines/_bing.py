"""What Bing's engines have in common."""

from fourgot_search.engines import Engine, Query, Request
from fourgot_search.engines._fields import country

JUNK_COUNTRIES = ("US", "CN", "RU")  # naming one of these brings unrelated results


def ask(path: str, query: Query, params: dict[str, str | int | None]) -> Request:
    common = {
        "q": query.text,
        "adlt": ("off", "moderate", "strict")[query.safesearch],
        "setlang": query.language or None,
        "cc": None if country(query) in JUNK_COUNTRIES else country(query).lower() or None,
    }
    return Request(f"https://www.bing.com/{path}", {**common, **params}, browser=True)


def is_ad(url: str) -> bool:
    return "bing.com/aclick" in url or "bing.com/aclk" in url


class BingTab(Engine):
    index = "bing"
    min_interval = 1
    paging = language = safesearch = operators = True
    block_page = "div.captcha, #turnstile-widget"
