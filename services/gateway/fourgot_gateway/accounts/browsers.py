"""The cookies of a browser that signs in, and of one that did."""

import re
import secrets
from typing import NamedTuple

from aiohttp import web

from fourgot.store.credentials import SESSION_SECONDS, Credential
from fourgot.store.people import Person
from fourgot.store.revocations import digest_of
from fourgot_gateway.context import GATEWAY, set_cookie

SESSION_COOKIE = "4got_session"
# It stays after signing out, and names who last signed in. It lets nobody in.
BROWSER_COOKIE = "4got_browser"

# The first match counts: most browsers also name those that they descend from.
BROWSERS = {
    "Edg": "Edge",
    "OPR": "Opera",
    "Firefox|FxiOS": "Firefox",
    "Chrom|CriOS": "Chrome",
    "Safari": "Safari",
}
SYSTEMS = {
    "iPhone": "iPhone",
    "iPad": "iPad",
    "Android": "Android",
    "Windows": "Windows",
    "Mac OS": "Mac",
    "CrOS": "ChromeOS",
    "Linux": "Linux",
}


class KnownBrowser(NamedTuple):
    person: str
    id: str


async def find_session(request: web.Request) -> tuple[Person, Credential] | None:
    if not (cookie := request.cookies.get(SESSION_COOKIE)):
        return None
    gateway = request.app[GATEWAY]
    if found := await gateway.directory.find(digest_of(cookie), "session"):
        return found
    match cookie.split("."):
        # Before sessions were stored, the cookie was a token's digest and an id, signed.
        case [token, session, signature] if gateway.signer.verify("session", f"{token}.{session}", signature):
            await gateway.directory.credentials.adopt_session(cookie, token, describe_browser(request))
            return await gateway.directory.find(digest_of(cookie), "session")
    return None


async def sign_in(
    request: web.Request, response: web.StreamResponse, person: str, token: str | None = None
) -> None:
    """With `token`, a digest, the session ends when that token does."""
    credentials = request.app[GATEWAY].directory.credentials
    session = await credentials.start_session(person, describe_browser(request), token)
    await give_session(request, response, person, session)


async def give_session(request: web.Request, response: web.StreamResponse, person: str, session: str) -> None:
    if request.cookies.get(SESSION_COOKIE) != session:
        await sign_out(request, response)
    set_cookie(request, response, SESSION_COOKIE, session, SESSION_SECONDS)
    _remember(request, response, person)


async def sign_out(request: web.Request, response: web.StreamResponse) -> None:
    """Also refuses any copy of the cookie from now on."""
    if found := await find_session(request):
        person, session = found
        await request.app[GATEWAY].directory.credentials.revoke(session.digest)
        _remember(request, response, person.id)
    set_cookie(request, response, SESSION_COOKIE, "", 0)


def known_browser(request: web.Request) -> KnownBrowser | None:
    text = request.app[GATEWAY].signer.verified("browser", request.cookies.get(BROWSER_COOKIE, ""))
    return KnownBrowser(*text.split(".")) if text else None


def describe_browser(request: web.Request) -> str:
    """Such as "Firefox, Android". The account page lists it."""
    agent = request.headers.get("User-Agent", "")[:300]
    found = (
        next((name for mark, name in names.items() if re.search(mark, agent)), "")
        for names in (BROWSERS, SYSTEMS)
    )
    return ", ".join(filter(None, found))


def _remember(request: web.Request, response: web.StreamResponse, person: str) -> None:
    signed = request.app[GATEWAY].signer.signed("browser", f"{person}.{secrets.token_urlsafe(9)}")
    set_cookie(request, response, BROWSER_COOKIE, signed, SESSION_SECONDS)
