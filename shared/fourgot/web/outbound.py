"""What every client of the outside web needs: a proxy's address and the trusted certificates."""

import ssl
from functools import cache

import certifi
from msgspec.structs import replace
from yarl import URL

from fourgot.config.fetch import FetchSettings
from fourgot.config.values import Secret
from fourgot.errors import OperatorError
from fourgot.web.addresses import AllowList, is_local

PROXY_SCHEMES = ("http", "socks4", "socks5", "socks5h")


def proxy_url(setting: Secret | None) -> URL | None:
    if setting is None:
        return None
    try:
        url = URL(setting.reveal())
    except ValueError:
        url = URL()
    if url.scheme not in PROXY_SCHEMES or not url.host or not url.port:
        examples = '"http://host:3128" or "socks5://user:password@host:1080"'
        raise OperatorError(f"{setting.place}: must look like {examples}")
    # Names are resolved at the proxy, so that look-ups do not give away what it hides.
    return url.with_scheme("socks5h") if url.scheme == "socks5" else url


def proxy_for(endpoint: str, settings: FetchSettings) -> str | None:
    """The proxy for a URL that the operator named. None if it is local, by its form or by `allow`."""
    if settings.proxy is None:
        return None
    url = URL(endpoint)
    if is_local(url.host or "") or AllowList(settings.allow).has_name(url.host or "", url.port):
        return None
    return str(proxy_url(settings.proxy))


def trusting(endpoint: str, settings: FetchSettings) -> FetchSettings:
    """Settings with which the guarded client reaches a URL that the operator named, local or not."""
    if proxy_for(endpoint, settings):
        return settings
    url = URL(endpoint)
    return replace(settings, allow=(*settings.allow, f"{url.host_subcomponent}:{url.port}"))


@cache
def tls_context() -> ssl.SSLContext:
    """Trusts the system's roots and certifi's, since Python from the macOS installer finds no others."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    context.set_alpn_protocols(["http/1.1"])
    return context
