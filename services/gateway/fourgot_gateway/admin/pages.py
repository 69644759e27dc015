"""What the panel's pages share."""

from datetime import UTC, datetime
from typing import Any

from aiohttp import web

from fourgot_gateway.pages import page
from fourgot_gateway.refusals import Refusal

PAGE_SIZE = 50
LAST_PAGE = 100_000


def admin_page(request: web.Request, name: str, **values: Any) -> web.Response:
    return page(request, f"admin/{name}.html", tab=name, when=_when, lasting=_lasting, **values)


def page_number(request: web.Request) -> int:
    typed = request.query.get("page") or "1"
    if not (typed.isdecimal() and len(typed) < 10 and 1 <= int(typed) <= LAST_PAGE):
        raise Refusal(400, f"A page is a number from 1 to {LAST_PAGE:,}.")
    return int(typed)


def _when(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d %H:%M}"


def _lasting(seconds: float) -> str:
    """As people say it: "3 minutes", "1 day"."""
    from babel.dates import format_timedelta

    return format_timedelta(max(1, round(seconds)), threshold=0.99, locale="en")
