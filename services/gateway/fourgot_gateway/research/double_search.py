"""Telling a search that is asked again from one that the browser merely loads again.

A cookie holds a salted, keyed hash of the last search, and gets a new salt with each one. The search form
sends back the salt of the page it stands on. Reload and Back send an older one, and links send none.
"""

import secrets
from enum import Enum, auto

from aiohttp import web
from msgspec import json

from fourgot.messages.search import SearchRequest
from fourgot_gateway.access import is_cross_site
from fourgot_gateway.context import GATEWAY, set_cookie
from fourgot_gateway.forms import fields
from fourgot_gateway.research.starting import is_prefetch

COOKIE = "4got_last"
COOKIE_SECONDS = 5 * 60
FIELD = "after"
NEW_SALT = web.RequestKey("new_salt", str)


class Repeat(Enum):
    NO = auto()
    YES = auto()
    # From the browser's search bar. Back sends the very same request, so only the page's script can tell.
    UNLESS_BACK = auto()


def subject(search: SearchRequest) -> str:
    """What makes two searches the same. Changing a filter makes another one."""
    words, params = search.query.casefold().split(), search.params
    filters = (params.language, params.time_range, params.safesearch, search.lens.name)
    return json.encode([words, search.categories, search.engines, filters]).decode()


def form_salt(request: web.Request) -> str:
    """For the search form of the page that answers this request. Empty if there is no last search."""
    return request.get(NEW_SALT) or request.cookies.get(COOKIE, "").partition(".")[0]


async def note_search(request: web.Request, response: web.StreamResponse, search: SearchRequest) -> Repeat:
    """Remember this search in the cookie, and say whether it repeats the one before."""
    if search.params.page > 1 or is_prefetch(request):
        return Repeat.NO
    signer, text = request.app[GATEWAY].signer, subject(search)
    salt, _, signature = request.cookies.get(COOKIE, "").partition(".")
    new_salt = request[NEW_SALT] = secrets.token_hex(3)
    remembered = f"{new_salt}.{signer.sign('last-search', new_salt + text)}"
    set_cookie(request, response, COOKIE, remembered, COOKIE_SECONDS)
    if is_cross_site(request) or not signer.verify("last-search", salt + text, signature):
        return Repeat.NO
    if (await fields(request)).get(FIELD) == salt:
        return Repeat.YES
    is_link = "Referer" in request.headers or request.headers.get("Sec-Fetch-Site") == "same-origin"
    is_reload = "Cache-Control" in request.headers
    return Repeat.NO if is_link or is_reload else Repeat.UNLESS_BACK
