"""The last change to a site rule, kept for the page that follows it, which offers to undo it."""

from typing import NamedTuple
from urllib.parse import quote, unquote

from aiohttp import web

from fourgot_gateway.context import set_cookie
from fourgot_gateway.i18n import N_, _
from fourgot_gateway.preferences.sites import is_site

COOKIE = "4got_undo"
KEEP_SECONDS = 60
NO_RULE = "reset"
SENTENCES = {
    "pin": N_("%(site)s is pinned."),
    "raise": N_("%(site)s is raised."),
    "lower": N_("%(site)s is lowered."),
    "block": N_("%(site)s is blocked."),
    NO_RULE: N_("%(site)s has no rule now."),
}


class Change(NamedTuple):
    site: str
    before: str  # a rule, or NO_RULE
    after: str

    @property
    def sentence(self) -> str:
        return _(SENTENCES[self.after], site=self.site)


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
    is_ours = is_site(site) and len(rules) == 2 and {*rules} <= SENTENCES.keys()
    return Change(site, *rules) if is_ours else None
