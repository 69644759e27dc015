"""The last change to a site rule, kept for the page that follows it, which offers to undo it."""

from typing import NamedTuple
from urllib.parse import quote, unquote

from aiohttp import web

from fourgot_gateway.context import set_cookie
from fourgot_gateway.preferences.sites import DONE, is_site

COOKIE = "4got_undo"
KEEP_SECONDS = 60
NO_RULE = "reset"


class Change(NamedTuple):
    site: str
    before: str  # a rule, or NO_RULE
    after: str

    @property
    def sentence(self) -> str:
        return f"{self.site} {f'is {DONE[self.after]}' if self.after in DONE else 'has no rule now'}."


def remember(request: web.Request, response: web.StreamResponse, change: Change) -> None:
    set_cookie(
        request,
        response,
        COOKIE,
        f"{quote(change.site, safe='')}:{change.before}:{change.after}",
        KEEP_SECONDS,
    )


def take(request: web.Request, response: web.StreamResponse) -> Change | None:
    if COOKIE not in request.cookies:
        return None
    set_cookie(request, response, COOKIE, "", 0)
    site, *rules = map(unquote, request.cookies[COOKIE].split(":"))
    is_ours = is_site(site) and len(rules) == 2 and {*rules} <= {*DONE, NO_RULE}
    return Change(site, *rules) if is_ours else None
