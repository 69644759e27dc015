"""The HTTP client for upstreams: engines, oracles and suggestions.

Their addresses come from this code or from the operator, so they are trusted and may be local.
"""

import asyncio
from collections.abc import Mapping
from http.cookies import SimpleCookie
from typing import Self, cast

import aiohttp
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError
from curl_cffi import AsyncSession, Cookies, CurlError
from curl_cffi import Response as CurlResponse
from curl_cffi.curl import CURL_WRITEFUNC_ERROR
from yarl import URL

from fourgot import __version__
from fourgot.config.search import SearchSettings
from fourgot.config.values import Secret
from fourgot.errors import OperatorError
from fourgot_search.exchange import Request, Response, UpstreamError

MAX_BYTES = 4 * 1024 * 1024  # after decompression
MAX_REDIRECTS = 5
BROWSER_CONNECTIONS = 256
PROXY_SCHEMES = ("http", "socks4", "socks5", "socks5h")

TOO_LARGE = f"sent more than {MAX_BYTES // 1024**2} MB"


class Client:
    def __init__(self, settings: SearchSettings) -> None:
        self._proxy = proxy_url(settings.proxy)
        self._timeout = settings.timeout_seconds
        contact = f"; {settings.contact}" if settings.contact else ""
        self._user_agent = f"4got/{__version__} (self-hosted metasearch{contact})"
        self._sessions: dict[URL | None, aiohttp.ClientSession] = {}
        self._browser: AsyncSession[CurlResponse] = AsyncSession(
            impersonate="chrome", max_clients=BROWSER_CONNECTIONS, trust_env=False, discard_cookies=True
        )
        self._kept_cookies: dict[tuple[str | None, URL | None], Cookies] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._browser.close()
        for session in self._sessions.values():
            await session.close()

    async def fetch(self, request: Request, *, base_url: str | None = None) -> Response:
        """A 2xx response within the search deadline, or UpstreamError."""
        try:
            async with asyncio.timeout(self._timeout):
                response = await self.send(request, base_url=base_url)
        except TimeoutError:
            raise UpstreamError("timeout", "did not answer in time") from None
        response.raise_for_status()
        return response

    async def send(
        self, request: Request, *, base_url: str | None = None, proxy: URL | None = None
    ) -> Response:
        """The response, whatever its status. The caller sets the time limit."""
        url = URL(request.url)
        if base_url:
            url = URL(base_url.rstrip("/") + url.raw_path_qs, encoded=True)
        url = url.extend_query({name: value for name, value in request.params.items() if value is not None})
        send = self._as_browser if request.browser else self._as_ourselves
        return await send(request, url, proxy or self._proxy)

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
        except (ProxyError, ProxyConnectionError, ProxyTimeoutError, aiohttp.ClientHttpProxyError):
            raise UpstreamError("error", "could not be reached through the proxy") from None
        except (aiohttp.ClientError, OSError, EOFError):  # their texts hold the URL, and with it the query
            raise UpstreamError("error", "could not be reached") from None

    def _session(self, proxy: URL | None) -> aiohttp.ClientSession:
        if proxy not in self._sessions:
            socks = proxy is not None and proxy.scheme != "http"
            self._sessions[proxy] = aiohttp.ClientSession(
                # This library's socks5 resolves names at the proxy, which curl calls socks5h.
                connector=ProxyConnector.from_url(str(proxy).replace("socks5h:", "socks5:", 1), limit=0)
                if socks
                else aiohttp.TCPConnector(limit=0),
                proxy=None if socks else proxy,
                cookie_jar=aiohttp.DummyCookieJar(),
                headers={"User-Agent": self._user_agent},
                timeout=aiohttp.ClientTimeout(),
            )
        return self._sessions[proxy]

    async def _as_browser(self, request: Request, url: URL, proxy: URL | None) -> Response:
        body = bytearray()

        def receive(chunk: bytes) -> int:
            body.extend(chunk)
            return CURL_WRITEFUNC_ERROR if len(body) > MAX_BYTES else len(chunk)

        kept = self._kept_cookies.setdefault((URL(request.url).host, proxy), Cookies())
        cookies = Cookies(kept)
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
            raise UpstreamError(
                "error", TOO_LARGE if len(body) > MAX_BYTES else "could not be reached"
            ) from None
        if request.keep_cookies:
            _keep(kept, request.keep_cookies, reply)
        headers = cast(Mapping[str, str], reply.headers)
        return Response(bytes(body), reply.status_code, headers, reply.charset_encoding)


def _keep(kept: Cookies, names: tuple[str, ...], reply: CurlResponse) -> None:
    for hop in (*reply.history, reply):
        for header in hop.headers.get_list("set-cookie"):
            if (
                header
                and (name := header.partition("=")[0]) in names
                and (cookie := SimpleCookie(header).get(name))
            ):
                kept.set(name, cookie.coded_value, domain=cookie["domain"] or URL(hop.url).host or "")


def proxy_url(setting: Secret | None) -> URL | None:
    if setting is None:
        return None
    try:
        url = URL(setting.reveal())
    except ValueError:
        url = URL()
    if url.scheme not in PROXY_SCHEMES or not url.host or not url.port:
        raise OperatorError('`proxy` must look like "http://host:3128" or "socks5://user:password@host:1080"')
    # Names are resolved at the proxy, so that look-ups do not give away what it hides.
    return url.with_scheme("socks5h") if url.scheme == "socks5" else url
