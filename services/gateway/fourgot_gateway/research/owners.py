"""Whose a run is: a token's, a browser's, or that of whoever knows its id."""

import secrets

from aiohttp import web

from fourgot_gateway.context import GATEWAY, VISITOR, set_cookie

OWNER_COOKIE = "4got_owner"
# The owner of what a program starts with neither token nor cookie. The unguessable id is its only key.
HOLDER_OF_ID = "holder-of-id"


def identities(request: web.Request) -> list[str]:
    """The caller's owner names, the token's first. Signing in keeps what the browser had before."""
    token, cookie = request[VISITOR].token, request.cookies.get(OWNER_COOKIE)
    names = [token and _name(request, "token", token.digest), cookie and _name(request, "browser", cookie)]
    return [name for name in names if name]


def owns(request: web.Request, owner: str | None) -> bool:
    return owner == HOLDER_OF_ID or owner in identities(request)


def enrol(request: web.Request, response: web.StreamResponse) -> str:
    """The owner name for a run that a browser starts. Only those who research get the cookie."""
    if request[VISITOR].token:
        return identities(request)[0]
    secret = request.cookies.get(OWNER_COOKIE) or secrets.token_urlsafe(18)
    keep_days = request.app[GATEWAY].config.ai_research.keep_days
    set_cookie(request, response, OWNER_COOKIE, secret, keep_days * 86400)
    return _name(request, "browser", secret)


def _name(request: web.Request, kind: str, secret: str) -> str:
    return request.app[GATEWAY].signer.sign(f"owner-{kind}", secret)
