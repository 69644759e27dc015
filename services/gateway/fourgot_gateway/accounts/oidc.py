"""Signing in with OpenID Connect: the authorization code flow, with PKCE."""

import hashlib
import hmac
import logging
import secrets
from base64 import b64encode, urlsafe_b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote, unquote

import aiohttp
from aiohttp import web
from msgspec import DecodeError, Struct, convert, json
from yarl import URL

from fourgot.config.sign_in import OidcSignIn
from fourgot_gateway.access import signed_in
from fourgot_gateway.accounts.browsers import sign_in
from fourgot_gateway.accounts.login import SECRETS_PER_MINUTE, login_page
from fourgot_gateway.context import GATEWAY, SNAPSHOT, VISITOR, set_cookie
from fourgot_gateway.i18n import _
from fourgot_gateway.limits import limit
from fourgot_gateway.pages import redirect
from fourgot_gateway.refusals import Refusal

log = logging.getLogger(__name__)

COOKIE = "4got_oidc"
ATTEMPT_SECONDS = 900
TIMEOUT_SECONDS = 10
CLOCK_SKEW_SECONDS = 60
MAX_NEXT_LENGTH = 600  # it must fit in the cookie
ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["EdDSA"]

routes = web.RouteTableDef()


class Provider(Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str = ""
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)


class Grant(Struct):
    id_token: str
    access_token: str


class Attempt(Struct):
    """What the browser keeps while it is at the provider."""

    state: str
    nonce: str
    verifier: str
    next: str
    person: str  # who is connecting their account, if anyone


@routes.get("/login/oidc", allow_head=False)
async def begin(request: web.Request) -> web.Response:
    return await _send_to_provider(request, request.query.get("next", "/"))


@routes.post("/account/connect")
async def connect(request: web.Request) -> web.Response:
    """The only way in which an identity comes to belong to someone who has an account already."""
    return await _send_to_provider(request, "/account", signed_in(request).id)


@routes.get("/login/oidc/callback", allow_head=False)
async def finish(request: web.Request) -> web.Response:
    attempt, own = _attempt(request), request[VISITOR].person
    if attempt is None or "code" not in request.query or attempt.person not in ("", own and own.id):
        return login_page(request, {}, 401, _("That sign-in was cancelled, or took too long. Try again."))
    async with _asking_provider(request) as (client, settings, provider):
        grant = await _redeem(client, settings, provider, request, attempt)
        claims = _verified(grant.id_token, await _get(client, provider.jwks_uri), settings, provider, attempt)
        if provider.userinfo_endpoint and "preferred_username" not in claims:
            claims = await _get(client, provider.userinfo_endpoint, grant.access_token) | claims
    name = claims.get("preferred_username") or claims.get("email") or claims.get("name") or claims["sub"]
    identity = f"{provider.issuer}\n{claims['sub']}"
    credentials = request.app[GATEWAY].directory.credentials
    person = await credentials.connect(identity, settings.label, str(name), attempt.person or None)
    if attempt.person not in ("", person.id):
        raise Refusal(409, _("That sign-in already belongs to “%(name)s” here.", name=person.name))
    response = redirect(request, attempt.next)
    set_cookie(request, response, COOKIE, "", 0)
    await sign_in(request, response, person.id)
    return response


async def _send_to_provider(request: web.Request, destination: str, person: str = "") -> web.Response:
    state, nonce, verifier = (secrets.token_urlsafe(32) for _each in range(3))
    destination = destination if len(destination.encode(errors="replace")) <= MAX_NEXT_LENGTH else "/"
    async with _asking_provider(request) as (_client, settings, provider):
        asked = {
            "response_type": "code",
            "client_id": settings.client_id,
            "redirect_uri": _callback(request),
            "scope": "openid profile email",
            "state": state,
            "nonce": nonce,
            "code_challenge": urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
            .decode()
            .rstrip("="),
            "code_challenge_method": "S256",
        }
        location = str(URL(provider.authorization_endpoint).extend_query(asked))
    response = web.Response(status=303, headers={"Location": location})
    text = quote(json.encode(Attempt(state, nonce, verifier, destination, person)), safe="")
    signature = request.app[GATEWAY].signer.sign("oidc", text)
    set_cookie(request, response, COOKIE, f"{text}.{signature}", ATTEMPT_SECONDS)
    return response


def _attempt(request: web.Request) -> Attempt | None:
    """This browser's, if the provider is answering that one."""
    text, _dot, signature = request.cookies.get(COOKIE, "").rpartition(".")
    if not request.app[GATEWAY].signer.verify("oidc", text, signature):
        return None
    attempt, state = json.decode(unquote(text), type=Attempt), request.query.get("state", "")
    return attempt if state.isascii() and hmac.compare_digest(attempt.state, state) else None


@asynccontextmanager
async def _asking_provider(
    request: web.Request,
) -> AsyncIterator[tuple[aiohttp.ClientSession, OidcSignIn, Provider]]:
    if not (settings := request[SNAPSHOT].sign_in.oidc):
        raise web.HTTPNotFound
    await limit(request, "sign-ins", allowed=SECRETS_PER_MINUTE, per_seconds=60)
    issuer, timeout = str(settings.issuer).rstrip("/"), aiohttp.ClientTimeout(TIMEOUT_SECONDS)
    try:
        async with aiohttp.ClientSession(timeout=timeout) as client:
            provider = convert(await _get(client, f"{issuer}/.well-known/openid-configuration"), Provider)
            if provider.issuer.rstrip("/") != issuer:
                raise ValueError(f"it calls itself {provider.issuer}; write that as `issuer`")
            yield client, settings, provider
    except (aiohttp.ClientError, TimeoutError, DecodeError, ValueError) as error:
        log.error("the OpenID provider failed", extra={"reason": str(error) or type(error).__name__})
        reason = _(
            "Signing in with %(provider)s failed. The operator's log says why.", provider=settings.label
        )
        raise Refusal(502, reason) from None


async def _get(client: aiohttp.ClientSession, url: str, bearer: str = "") -> dict[str, Any]:
    headers = {"Authorization": f"Bearer {bearer}"} if bearer else {}
    async with client.get(url, headers=headers, raise_for_status=True) as response:
        return json.decode(await response.read(), type=dict[str, Any])


async def _redeem(
    client: aiohttp.ClientSession,
    settings: OidcSignIn,
    provider: Provider,
    request: web.Request,
    attempt: Attempt,
) -> Grant:
    form = {
        "grant_type": "authorization_code",
        "code": request.query["code"],
        "redirect_uri": _callback(request),
        "code_verifier": attempt.verifier,
    }
    headers, secret = {}, settings.client_secret.reveal() if settings.client_secret else ""
    if secret and "client_secret_basic" in provider.token_endpoint_auth_methods_supported:
        pair = f"{quote(settings.client_id, safe='')}:{quote(secret, safe='')}"
        headers["Authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
    else:
        form |= {"client_id": settings.client_id} | ({"client_secret": secret} if secret else {})
    async with client.post(
        provider.token_endpoint, data=form, headers=headers, allow_redirects=False
    ) as response:
        if response.status != 200:
            raise ValueError(
                f"its token endpoint answered {response.status}: {(await response.read())[:200]!r}"
            )
        return json.decode(await response.read(), type=Grant)


def _verified(
    id_token: str, key_set: dict[str, Any], settings: OidcSignIn, provider: Provider, attempt: Attempt
) -> dict[str, Any]:
    import jwt  # with it comes cryptography, which few instances need

    try:
        keys, header = jwt.PyJWKSet.from_dict(key_set), jwt.get_unverified_header(id_token)
        claims: dict[str, Any] = jwt.decode(
            id_token,
            (keys[header["kid"]] if "kid" in header else keys.keys[0]).key,
            ALGORITHMS,
            options={"require": ["exp", "iat", "sub", "nonce"]},
            audience=settings.client_id,
            issuer=provider.issuer,
            leeway=CLOCK_SKEW_SECONDS,
        )
    except (jwt.PyJWTError, KeyError, TypeError) as error:
        raise ValueError(f"its ID token is not valid: {error}") from None
    if claims["nonce"] != attempt.nonce or claims.get("azp", settings.client_id) != settings.client_id:
        raise ValueError("its ID token was made for another sign-in")
    return claims


def _callback(request: web.Request) -> str:
    visitor = request[VISITOR]
    return f"{visitor.origin}{visitor.root}/login/oidc/callback"
