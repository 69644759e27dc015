"""An OpenID Connect provider, asked by the authorization code flow with PKCE."""

import hashlib
import secrets
from base64 import b64encode, urlsafe_b64encode
from typing import Any, NamedTuple, Self, TypeVar
from urllib.parse import quote, urlencode

from msgspec import DecodeError, Struct, field, json
from yarl import URL

from fourgot.config.fetch import FetchSettings
from fourgot.config.sign_in import OidcSignIn
from fourgot.web.guarded import FetchError, GuardedClient
from fourgot.web.outbound import trusting

T = TypeVar("T")

CLOCK_SKEW_SECONDS = 60
ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["EdDSA"]


class ProviderError(Exception):
    """Its text is for the operator's log."""


class Challenge(Struct):
    """What ties the provider's answer to one sign-in."""

    callback: str
    state: str = field(default_factory=secrets.token_urlsafe)
    nonce: str = field(default_factory=secrets.token_urlsafe)
    verifier: str = field(default_factory=secrets.token_urlsafe)


class Identity(NamedTuple):
    key: str  # the issuer and the subject: all else can be changed by the person
    name: str


class Discovery(Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str = ""
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)


class Grant(Struct):
    id_token: str
    access_token: str


class Provider:
    def __init__(self, settings: OidcSignIn, fetch: FetchSettings, discovery: Discovery) -> None:
        self._settings = settings
        self._fetch = fetch
        self._discovery = discovery

    @classmethod
    async def discover(cls, settings: OidcSignIn, fetch: FetchSettings) -> Self:
        issuer = str(settings.issuer).rstrip("/")
        discovery = await _ask(fetch, f"{issuer}/.well-known/openid-configuration", Discovery)
        if discovery.issuer.rstrip("/") != issuer:
            raise ProviderError(f"it calls itself {discovery.issuer}; write that as `issuer`")
        return cls(settings, fetch, discovery)

    def sign_in_url(self, challenge: Challenge) -> str:
        hashed = hashlib.sha256(challenge.verifier.encode()).digest()
        asked = {
            "response_type": "code",
            "client_id": self._settings.client_id,
            "redirect_uri": challenge.callback,
            "scope": "openid profile email",
            "state": challenge.state,
            "nonce": challenge.nonce,
            "code_challenge": urlsafe_b64encode(hashed).decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        return str(URL(self._discovery.authorization_endpoint).extend_query(asked))

    async def identify(self, code: str, challenge: Challenge) -> Identity:
        grant, discovery = await self._redeem(code, challenge), self._discovery
        keys = await _ask(self._fetch, discovery.jwks_uri, dict[str, Any])
        claims = verified_claims(
            grant.id_token, keys, discovery.issuer, self._settings.client_id, challenge.nonce
        )
        if discovery.userinfo_endpoint and "preferred_username" not in claims:
            bearer = {"Authorization": f"Bearer {grant.access_token}"}
            claims = await _ask(self._fetch, discovery.userinfo_endpoint, dict[str, Any], bearer) | claims
        name = claims.get("preferred_username") or claims.get("email") or claims.get("name") or claims["sub"]
        return Identity(f"{discovery.issuer}\n{claims['sub']}", str(name))

    async def _redeem(self, code: str, challenge: Challenge) -> Grant:
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "redirect_uri": challenge.callback,
            "code_verifier": challenge.verifier,
        }
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        client, written = self._settings.client_id, self._settings.client_secret
        if written and "client_secret_basic" in self._discovery.token_endpoint_auth_methods_supported:
            pair = f"{quote(client, safe='')}:{quote(written.reveal(), safe='')}"
            headers["Authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
        else:
            form |= {"client_id": client} | ({"client_secret": written.reveal()} if written else {})
        return await _ask(
            self._fetch, self._discovery.token_endpoint, Grant, headers, urlencode(form).encode()
        )


def verified_claims(
    id_token: str, key_set: dict[str, Any], issuer: str, client: str, nonce: str
) -> dict[str, Any]:
    import jwt  # with it comes cryptography, which few instances need

    try:
        keys, header = jwt.PyJWKSet.from_dict(key_set), jwt.get_unverified_header(id_token)
        claims: dict[str, Any] = jwt.decode(
            id_token,
            (keys[header["kid"]] if "kid" in header else keys.keys[0]).key,
            ALGORITHMS,
            options={"require": ["exp", "iat", "sub", "nonce"]},
            audience=client,
            issuer=issuer,
            leeway=CLOCK_SKEW_SECONDS,
        )
    except (jwt.PyJWTError, KeyError, TypeError) as error:
        raise ProviderError(f"its ID token is not valid: {error}") from None
    if claims["nonce"] != nonce or claims.get("azp", client) != client:
        raise ProviderError("its ID token was made for another sign-in")
    return claims


async def _ask(
    fetch: FetchSettings, url: str, kind: type[T], headers: dict[str, str] | None = None, body: bytes = b""
) -> T:
    try:
        async with GuardedClient(trusting(url, fetch)) as client:
            reply = await client.request("POST" if body else "GET", url, headers=headers, body=body)
        if reply.status != 200:
            raise ProviderError(f"{url} answered {reply.status}: {reply.body[:200]!r}")
        return json.decode(reply.body, type=kind)
    except (FetchError, DecodeError, ValueError) as error:
        raise ProviderError(f"{url}: {error}") from None
