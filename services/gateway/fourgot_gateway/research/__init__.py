"""Research: its event stream, the oracle box and saved runs."""

from aiohttp import web
from markupsafe import Markup

from fourgot.messages.search import SearchRequest


async def panel(request: web.Request, response: web.StreamResponse, search: SearchRequest) -> Markup:
    return Markup()
