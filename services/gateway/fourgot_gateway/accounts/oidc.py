"""Signing in with OpenID Connect: to the provider, and back."""

import hmac
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import quote, unquote

from aiohttp import web
from msgspec import Struct, json

from fourgot.config.sign_in import OidcSignIn
from fourgot_gateway.access import signed_in
from fourgot_gateway.accounts.account import refuse_token
from fourgot_gateway.accounts.browsers import sign_in
from fourgot_gateway.accounts.login import SECRETS_PER_MINUTE, login_page
from fourgot_gateway.accounts.provider import Challenge, Provider, ProviderError
from fourgot_gateway.context import GATEWAY, SNAPSHOT, VISITOR, set_cookie
from fourgot_gateway.i18n import _
from fourgot_gateway.limits import limit
from fourgot_gateway.pages import redirect
from fourgot_gateway.refusals import Refusal

log = logging.getLogger(__name__)

COOKIE = "4got_oidc"
ATTEMPT_SECONDS = 900
MAX_NEXT_BYTES = 600  # it must fit in the cookie

routes = web.RouteTableDef()


class Attempt(Struct):
    """What the browser keeps while it is at the provider."""

    challenge: Challenge
    next: str
    person: str  # who is connecting their account, if anyone


@routes.get("/login/oidc", allow_head=False)
async def begin(request: web.Request) -> web.Response:
    destination = request.query.get("next", "/")
    return await _send_to_provider(
        request, destination if len(destination.encode()) <= MAX_NEXT_BYTES else "/"
    )


@routes.post("/account/connect")
async def connect(request: web.Request) -> web.Response:
    """The only way in which an identity comes to belong to someone who has an account already."""
    await refuse_token(request)
    return await _send_to_provider(request, "/account", signed_in(request).id)


@routes.get("/login/oidc/callback", allow_head=False)
async def finish(request: web.Request) -> web.Response:
    attempt, own = _attempt(request), request[VISITOR].person
    if attempt is None or "code" not in request.query or attempt.person not in ("", own and own.id):
        return login_page(request, {}, 401, _("That sign-in was cancelled, or took too long. Try again."))
    async with _provider(request) as provider:
        identity = await provider.identify(request.query["code"], attempt.challenge)
    credentials, label = request.app[GATEWAY].directory.credentials, _settings(request).label
    person = await credentials.connect(identity.key, label, identity.name, attempt.person or None)
    if attempt.person not in ("", person.id):
        raise Refusal(409, _("That sign-in already belongs to “%(name)s” here.", name=person.name))
    response = redirect(request, attempt.next)
    await sign_in(request, response, person.id)
    set_cookie(request, response, COOKIE, "", 0)
    return response


async def _send_to_provider(request: web.Request, destination: str, person: str = "") -> web.Response:
    challenge = Challenge(request[VISITOR].url("/login/oidc/callback"))
    async with _provider(request) as provider:
        response = web.Response(status=303, headers={"Location": provider.sign_in_url(challenge)})
    text = quote(json.encode(Attempt(challenge, destination, person)), safe="")
    set_cookie(request, response, COOKIE, request.app[GATEWAY].signer.signed("oidc", text), ATTEMPT_SECONDS)
    return response


def _attempt(request: web.Request) -> Attempt | None:
    """This browser's, if the provider is answering that one."""
    if not (text := request.app[GATEWAY].signer.verified("oidc", request.cookies.get(COOKIE, ""))):
        return None
    attempt, state = json.decode(unquote(text), type=Attempt), request.query.get("state", "")
    return attempt if state.isascii() and hmac.compare_digest(attempt.challenge.state, state) else None


@asynccontextmanager
async def _provider(request: web.Request) -> AsyncIterator[Provider]:
    settings = _settings(request)
    await limit(request, "sign-ins", allowed=SECRETS_PER_MINUTE, per_seconds=60)
    try:
        yield await Provider.discover(settings, request[SNAPSHOT].config.fetch)
    except ProviderError as error:
        log.error("the OpenID provider failed", extra={"reason": str(error)})
        reason = _(
            "Signing in with %(provider)s failed. The operator's log says why.", provider=settings.label
        )
        raise Refusal(502, reason) from None


def _settings(request: web.Request) -> OidcSignIn:
    if settings := request[SNAPSHOT].config.sign_in.oidc:
        return settings
    raise web.HTTPNotFound
