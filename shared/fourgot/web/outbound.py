"""What every client of the outside web needs: a proxy's address and the trusted certificates."""

import ssl
from functools import cache

import certifi
from yarl import URL

from fourgot.config.values import Secret
from fourgot.errors import OperatorError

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


@cache
def tls_context() -> ssl.SSLContext:
    """Trusts the system's roots and certifi's, since Python from the macOS installer finds no others."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    context.set_alpn_protocols(["http/1.1"])
    return context
