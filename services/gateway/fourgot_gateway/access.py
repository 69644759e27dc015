"""Who a caller is, and what that lets them do."""

from base64 import b64decode
from secrets import token_urlsafe
from typing import NamedTuple

from aiohttp import web

from fourgot.store.tokens import Token, digest_of
from fourgot.tiers import Requirement, reaches
from fourgot_gateway.context import GATEWAY, SNAPSHOT, VISITOR, set_cookie
from fourgot_gateway.refusals import Refusal

SESSION_COOKIE = "4got_session"
SESSION_SECONDS = 365 * 86400


class Session(NamedTuple):
    token: str  # its digest
    id: str  # empty in the first release's cookies


async def identify(request: web.Request) -> Token | None:
    """The caller's token. An unknown one counts as none: clients and proxies send keys of their own."""
    tokens = request.app[GATEWAY].tokens
    for secret in _presented_secrets(request):
        if token := await tokens.find(digest_of(secret)):
            return token
    if session := _session(request):
        return await tokens.find(session.token, session=session.id)
    return None


def require(request: web.Request, tier: Requirement | None) -> None:
    """Refuse a caller below `tier`."""
    own = request[VISITOR].tier
    if reaches(own, tier):
        return
    if own is None:
        raise Refusal(
            401,
            f"This needs a valid token of tier {tier}. Sign in, or send one as a Bearer token.",
            on_page="This page is only for people who have signed in.",
        )
    raise Refusal(
        403, f"This needs tier {tier}, and your token has tier {own}. Ask the operator for another."
    )


def may_spend(request: web.Request, profile: str) -> bool:
    """Whether the caller may use a profile's model and the operator's tools. Others get quotes."""
    visitor, config = request[VISITOR], request[SNAPSHOT].config
    if visitor.tier or visitor.is_local:
        return True
    # The innermost `require` decides, so that one free model can be open beside a paid one.
    blocks = (config.ai_research.profile.get(profile), config.ai_research, config.server)
    written: list[Requirement] = [block.require for block in blocks if block and block.require]
    return written[:1] == ["anyone"]


def is_cross_site(request: web.Request) -> bool:
    """Whether a browser says that another site's page made this request. Programs say nothing."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    # Browsers send Sec-Fetch-Site over HTTPS and to localhost only.
    source = request.headers.get("Origin") or request.headers.get("Referer")
    hosts = (request[VISITOR].origin.partition("://")[2], request.headers.get("Host"))
    return source is not None and source.partition("://")[2].partition("/")[0] not in hosts


def sign_in(request: web.Request, response: web.StreamResponse, token: Token) -> None:
    # The cookie holds the token's hash, so it ends with the token and cannot be turned back into it.
    session = f"{token.digest}.{token_urlsafe(12)}"
    signature = request.app[GATEWAY].signer.sign("session", session)
    set_cookie(request, response, SESSION_COOKIE, f"{session}.{signature}", SESSION_SECONDS)


async def sign_out(request: web.Request, response: web.StreamResponse) -> None:
    """Also refuses any copy of the cookie from now on."""
    if session := _session(request):
        await request.app[GATEWAY].tokens.end_session(session.token, session.id)
    set_cookie(request, response, SESSION_COOKIE, "", 0)


def _session(request: web.Request) -> Session | None:
    session, _, signature = request.cookies.get(SESSION_COOKIE, "").rpartition(".")
    if not session or not request.app[GATEWAY].signer.verify("session", session, signature):
        return None
    token, _, session_id = session.partition(".")
    return Session(token, session_id)


def _presented_secrets(request: web.Request) -> list[str]:
    secrets = [
        request.headers.get("X-API-Key", ""),
        *_authorization(request.headers.get("Authorization", "")),
    ]
    return [secret.strip() for secret in secrets if secret]


def _authorization(header: str) -> list[str]:
    scheme, _, value = header.partition(" ")
    if scheme.lower() != "basic":
        return [value]
    try:
        # Clients differ on whether a lone key goes in as the name or as the password.
        return b64decode(value).decode().split(":", 1)[::-1]
    except ValueError:
        return []
