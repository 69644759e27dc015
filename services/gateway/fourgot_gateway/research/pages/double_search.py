"""Telling a search that is asked again, or asked as a question, from one that the browser merely loads.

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
from fourgot_gateway.preferences import read_preferences
from fourgot_gateway.research.starting import is_prefetch

COOKIE = "4got_last"
COOKIE_SECONDS = 5 * 60
FIELD = "after"
NO_SALT = "0"  # what the form sends back when there was no last search
QUESTION_MARKS = ("?", "？", "؟")
NEW_SALT = web.RequestKey("new_salt", str)


class WantsResearch(Enum):
    NO = auto()
    YES = auto()
    # From the browser's search bar. Back sends the very same request, so only the page's script can tell.
    UNLESS_BACK = auto()


def subject(search: SearchRequest) -> str:
    """What makes two searches the same. Changing a filter makes another one."""
    words, params = search.query.casefold().split(), search.params
    filters = (
        params.language,
        params.time_range,
        params.since,
        params.until,
        params.safesearch,
        search.lens.name,
    )
    return json.encode([words, search.categories, search.engines, filters]).decode()


def form_salt(request: web.Request) -> str:
    """For the search form of the page that answers this request. Empty if the form needs none."""
    preferences = read_preferences(request)
    salt = request.get(NEW_SALT) or request.cookies.get(COOKIE, "").partition(".")[0]
    if preferences.question_research:
        return salt or NO_SALT
    return salt if preferences.double_search else ""


async def note_search(
    request: web.Request, response: web.StreamResponse, search: SearchRequest
) -> WantsResearch:
    """Remember this search in the cookie, and say whether it is meant to start research."""
    preferences = read_preferences(request)
    if not (preferences.double_search or preferences.question_research):
        return WantsResearch.NO
    if search.params.page > 1 or is_prefetch(request):
        return WantsResearch.NO
    signer, text = request.app[GATEWAY].signer, subject(search)
    salt, _, signature = request.cookies.get(COOKIE, NO_SALT).partition(".")
    new_salt = request[NEW_SALT] = secrets.token_hex(3)
    remembered = f"{new_salt}.{signer.sign('last-search', new_salt + text)}"
    set_cookie(request, response, COOKIE, remembered, COOKIE_SECONDS)

    is_repeat = preferences.double_search and signer.verify("last-search", salt + text, signature)
    is_question = preferences.question_research and search.query.endswith(QUESTION_MARKS)
    if is_cross_site(request) or not (is_repeat or is_question):
        return WantsResearch.NO
    sent = await fields(request)
    if sent.get(FIELD) == salt:
        return WantsResearch.YES
    is_ours = "Referer" in request.headers or request.headers.get("Sec-Fetch-Site") == "same-origin"
    # A question counts even from a form whose salt is old, as that of a tab left open is.
    is_link = is_ours and not (is_question and FIELD in sent)
    is_reload = "Cache-Control" in request.headers
    return WantsResearch.NO if is_link or is_reload else WantsResearch.UNLESS_BACK
