"""Connections through a SOCKS proxy. Imported only when one is set."""

from typing import Any

import aiohttp
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError
from yarl import URL

from fourgot.web.outbound import tls_context


class _Connector(ProxyConnector):
    async def connect(self, req: aiohttp.ClientRequest, *args: Any, **options: Any) -> Any:
        """Fails as aiohttp does when an HTTP proxy fails."""
        try:
            return await super().connect(req, *args, **options)
        except (ProxyError, ProxyConnectionError, ProxyTimeoutError):
            raise aiohttp.ClientProxyConnectionError(req.connection_key, OSError()) from None


def socks_connector(proxy: URL, limit: int) -> aiohttp.TCPConnector:
    # This library's socks5 resolves names at the proxy, which curl calls socks5h.
    return _Connector.from_url(str(proxy).replace("socks5h:", "socks5:", 1), limit=limit, ssl=tls_context())
