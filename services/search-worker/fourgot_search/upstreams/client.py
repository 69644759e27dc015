"""The HTTP client for upstreams: engines, oracles and suggestions.

Their addresses come from this code or from the operator, so they are trusted and may be local.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self, cast

import aiohttp
from msgspec.structs import replace
from yarl import URL

from fourgot import __version__
from fourgot.config import Config
from fourgot.messages.notices import notice
from fourgot.web.outbound import proxy_for, proxy_url, tls_context
from fourgot_search.engines import Request, Response, UpstreamError

if TYPE_CHECKING:
    from curl_cffi import AsyncSession
    from curl_cffi import Response as CurlResponse

MAX_BYTES = 4 * 1024 * 1024  # after decompression
MAX_REDIRECTS = 5
BROWSER_CONNECTIONS = 256

TOO_LARGE = notice("sent-too-much", megabytes=MAX_BYTES // 1024**2)
UNREACHABLE = notice("could-not-be-reached")


class Client:
    def __init__(self, config: Config) -> None:
        proxy_url(config.search.proxy)  # a malformed one is refused now, not at the first search
        self._routing = replace(config.fetch, proxy=config.search.proxy)
        contact = f"; {config.search.contact}" if config.search.contact else ""
        self._user_agent = f"4got/{__version__} (self-hosted metasearch{contact})"
        self._sessions: dict[URL | None, aiohttp.ClientSession] = {}
        self._browser: AsyncSession[CurlResponse] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._browser:
            await self._browser.close()
        for session in self._sessions.values():
            await session.close()

    async def send(
        self, request: Request, *, base_url: str | None = None, proxy: URL | None = None
    ) -> Response:
        """The response, whatever its status. The caller sets the time limit."""
        url = URL(request.url)
        if base_url:
            url = URL(base_url.rstrip("/") + url.raw_path_qs, encoded=True)
        url = url.extend_query({name: value for name, value in request.params.items() if value is not None})
        send = self._as_browser if request.browser else self._as_ourselves
        if not proxy and self._routing.proxy and (common := proxy_for(str(url), self._routing)):
            proxy = URL(common)
        return await send(request, url, proxy)

    async def _as_ourselves(self, request: Request, url: URL, proxy: URL | None) -> Response:
        body = bytearray()
        try:
            async with self._session(proxy).request(
                request.method,
                url,
                headers=request.headers,
                cookies=request.cookies or None,
                data=request.form,
                json=request.json,
                max_redirects=MAX_REDIRECTS,
            ) as reply:
                async for chunk in reply.content.iter_chunked(256 * 1024):
                    body += chunk
                    if len(body) > MAX_BYTES:
                        raise UpstreamError("error", TOO_LARGE)
                return Response(bytes(body), reply.status, reply.headers, reply.charset)
        except (aiohttp.ClientProxyConnectionError, aiohttp.ClientHttpProxyError):
            raise UpstreamError("error", notice("could-not-be-reached-through-the-proxy")) from None
        except (aiohttp.ClientError, OSError, EOFError):  # their texts hold the URL, and with it the query
            raise UpstreamError("error", UNREACHABLE) from None

    def _session(self, proxy: URL | None) -> aiohttp.ClientSession:
        if proxy not in self._sessions:
            socks = proxy if proxy and proxy.scheme != "http" else None
            self._sessions[proxy] = aiohttp.ClientSession(
                connector=_connector(socks),
                proxy=None if socks else proxy,
                cookie_jar=aiohttp.DummyCookieJar(),
                headers={"User-Agent": self._user_agent},
                timeout=aiohttp.ClientTimeout(),
            )
        return self._sessions[proxy]

    async def _as_browser(self, request: Request, url: URL, proxy: URL | None) -> Response:
        from curl_cffi import AsyncSession, Cookies, CurlError  # large, and only scraped engines need it
        from curl_cffi.curl import CURL_WRITEFUNC_ERROR

        self._browser = self._browser or AsyncSession(
            impersonate="chrome", max_clients=BROWSER_CONNECTIONS, trust_env=False, discard_cookies=True
        )
        body = bytearray()

        def receive(chunk: bytes) -> int:
            body.extend(chunk)
            return CURL_WRITEFUNC_ERROR if len(body) > MAX_BYTES else len(chunk)

        cookies = Cookies()
        for name, value in request.cookies.items():
            # For subdomains too, so that safe search survives a redirect to a regional host.
            cookies.set(name, value, domain=f".{url.host}")
        try:
            reply = await self._browser.request(
                request.method,
                str(url),
                headers=dict(request.headers),
                cookies=cookies,
                data=request.form,
                json=request.json,
                proxy=str(proxy) if proxy else None,
                max_redirects=MAX_REDIRECTS,
                content_callback=receive,
                quote=False,
                timeout=None,
            )
        except CurlError:
            raise UpstreamError("error", TOO_LARGE if len(body) > MAX_BYTES else UNREACHABLE) from None
        set_cookies = [
            header
            for hop in (*reply.history, reply)
            for header in hop.headers.get_list("set-cookie")
            if header
        ]
        headers = cast(Mapping[str, str], reply.headers)
        return Response(bytes(body), reply.status_code, headers, reply.charset_encoding, set_cookies)


def _connector(socks: URL | None) -> aiohttp.TCPConnector:
    if not socks:
        return aiohttp.TCPConnector(limit=0, ssl=tls_context())
    from fourgot.web.socks import socks_connector

    return socks_connector(socks, limit=0)
