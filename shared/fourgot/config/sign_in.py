"""Signing in through another program: a reverse proxy, or an OpenID Connect provider."""

from ipaddress import ip_network

from msgspec import field

from fourgot.config.values import HttpUrl, Secret, Section
from fourgot.web import urls


class ProxySignIn(Section, frozen=True):
    header: str = ""
    peers: tuple[str, ...] = field(default=(), name="from")
    sign_out_url: HttpUrl | None = None

    def __post_init__(self) -> None:
        if not (self.header and self.peers):
            raise ValueError('needs a header, such as "Remote-User", and the proxy\'s address as `from`')
        for peer in self.peers:
            if not ip_network(peer, strict=False).prefixlen:
                raise ValueError(
                    f'from "{peer}" would let anyone sign in as anyone; give the proxy\'s address'
                )


class OidcSignIn(Section, frozen=True):
    issuer: HttpUrl | None = None
    client_id: str = ""
    client_secret: Secret | None = None
    name: str = ""  # on the button; else the issuer's host

    def __post_init__(self) -> None:
        if not (self.issuer and self.client_id):
            raise ValueError("needs an issuer and a client-id")

    @property
    def label(self) -> str:
        return self.name or urls.host(self.issuer or "")


class SignInSettings(Section, frozen=True):
    proxy: ProxySignIn | None = None
    oidc: OidcSignIn | None = None
