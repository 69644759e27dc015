"""Whose a thread is: a person's, a browser's, or that of whoever knows its id."""

import secrets

from aiohttp import web

from fourgot_gateway.context import GATEWAY, LONGEST_COOKIE_SECONDS, VISITOR, set_cookie

OWNER_COOKIE = "4got_owner"
# The owner of what a program starts with neither token nor cookie. The unguessable id is its only key.
HOLDER_OF_ID = "holder-of-id"
SEED_LENGTH = 24


def identities(request: web.Request) -> list[str]:
    """The caller's owner names, the person's first. Signing in keeps what the browser had before."""
    person, cookie = request[VISITOR].person, request.cookies.get(OWNER_COOKIE)
    names = [person and person.id, cookie and _browser_name(request, cookie)]
    return [name for name in names if name]


def owns(request: web.Request, owner: str | None) -> bool:
    return owner == HOLDER_OF_ID or owner in identities(request)


def program_owner(request: web.Request) -> str:
    return next(iter(identities(request)), HOLDER_OF_ID)


def new_seed() -> str:
    """For a form. A browser that has no cookie yet and sends the form twice becomes one owner, not two."""
    return secrets.token_hex(SEED_LENGTH // 2)


def enrol(request: web.Request, response: web.StreamResponse, seed: str = "") -> str:
    """The owner name for a run that a browser starts. Only those who research get the cookie."""
    if person := request[VISITOR].person:
        return person.id
    seed = seed if len(seed) == SEED_LENGTH else new_seed()
    secret = request.cookies.get(OWNER_COOKIE) or request.app[GATEWAY].signer.sign("owner-cookie", seed)
    set_cookie(request, response, OWNER_COOKIE, secret, LONGEST_COOKIE_SECONDS)
    return _browser_name(request, secret)


def _browser_name(request: web.Request, secret: str) -> str:
    return request.app[GATEWAY].signer.sign("owner-browser", secret)
