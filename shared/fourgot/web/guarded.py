"""The one HTTP client for URLs that come from results, models or plugins."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from string import punctuation
from typing import Literal, Self
from urllib.parse import quote, urljoin, urlsplit

import aiohttp
from yarl import URL

from fourgot import __version__
from fourgot.config.fetch import FetchSettings
from fourgot.messages.notices import Notice, notice
from fourgot.web.addresses import Address, AllowList, is_local_name, is_public, literal_address, parse_address
from fourgot.web.outbound import proxy_url, tls_context

MAX_BYTES = 5 * 1024 * 1024
MAX_HEADER_BYTES = 64 * 1024
MAX_HEADERS = 256
MAX_REDIRECTS = 10
MAX_URL_LENGTH = 8192
MAX_CONNECTIONS = 200
LOOKUP_SECONDS = 3
REDIRECTS = (301, 302, 303, 307, 308)
USER_AGENT = f"Mozilla/5.0 (compatible; 4got/{__version__})"
LEFT_UNESCAPED = "".join(set(punctuation) - set('"<>`\\'))

Permit = Callable[[URL], bool]
Route = Literal["checked", "unchecked", "proxy"]  # the first two are direct


class FetchError(Exception):
    """Its text is for a plugin, a model or a log, and its `notice` for a person. Neither holds the URL."""

    def __init__(self, text: str, notice: Notice) -> None:
        super().__init__(text)
        self.notice = notice


class _PrivateAddress(OSError):
    pass


@dataclass(frozen=True)
class Fetched:
    url: str  # after redirects
    content_type: str
    charset: str | None
    body: bytes
    status: int
    headers: dict[str, str]  # by lower-case name


class GuardedClient:
    def __init__(self, settings: FetchSettings) -> None:
        self._allowed = AllowList(settings.allow)
        self._proxy = proxy_url(settings.proxy)
        self._hides_names = bool(settings.proxy and settings.proxy.reveal().lower().startswith("socks5h:"))
        self._connectors: dict[Route, aiohttp.TCPConnector] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for connector in self._connectors.values():
            await connector.close()

    async def get(
        self, url: str, *, timeout: float = 10, max_bytes: int = MAX_BYTES, permit: Permit | None = None
    ) -> Fetched:
        """The body of a 2xx answer, or FetchError."""
        async with self.open("GET", url, timeout=timeout, permit=permit) as response:
            require_success(response)
            return await _fetched(response, max_bytes)

    async def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes = b"",
        timeout: float = 10,
        max_bytes: int = MAX_BYTES,
        permit: Permit | None = None,
    ) -> Fetched:
        """The answer, whatever its status, or FetchError."""
        async with self.open(
            method, url, headers=headers, body=body, timeout=timeout, permit=permit
        ) as response:
            return await _fetched(response, max_bytes)

    @asynccontextmanager
    async def open(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes = b"",
        timeout: float = 10,
        permit: Permit | None = None,
        cookies: aiohttp.CookieJar | None = None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """The last answer after redirects, with its body unread. The time limit covers the block.

        `permit` is asked about the URL and each redirect. `headers` go to the first origin only.
        Cookies last for this call, unless the caller brings a jar.
        """
        cookies = cookie_jar() if cookies is None else cookies
        try:
            async with asyncio.timeout(timeout):
                target = _as_written(url)
                for _ in range(MAX_REDIRECTS + 1):
                    if permit and not permit(target):
                        raise FetchError("this URL is not allowed", notice("fetch-not-allowed"))
                    async with (
                        await self._session(target, cookies) as session,
                        session.request(
                            method, target, headers=headers, data=body or None, allow_redirects=False
                        ) as response,
                    ):
                        if response.status not in REDIRECTS or "Location" not in response.headers:
                            yield response
                            return
                    previous, target = target, _as_written(urljoin(str(target), response.headers["Location"]))
                    if target.origin() != previous.origin():
                        headers = None
                    if response.status == 303 or (response.status < 303 and method.upper() == "POST"):
                        method, body = "GET", b""
                raise FetchError("too many redirects", notice("fetch-too-many-redirects"))
        except (aiohttp.ClientError, OSError, EOFError, ValueError) as error:
            raise _failure(error) from None

    async def _session(self, url: URL, cookies: aiohttp.CookieJar) -> aiohttp.ClientSession:
        route = await self._route(url)
        proxy = self._proxy if route == "proxy" else None
        return aiohttp.ClientSession(
            connector=self._connector(route),
            connector_owner=False,
            proxy=proxy if proxy and proxy.scheme == "http" else None,
            cookie_jar=cookies,
            headers={"User-Agent": USER_AGENT},
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
            max_headers=MAX_HEADERS,
        )

    async def _route(self, url: URL) -> Route:
        host, port = url.raw_host or "", url.port or 0
        # A socket sees addresses only, so hosts that the operator allowed by name are not checked.
        if self._allowed.has_name(url.host or "", port):
            return "unchecked"
        if not self._proxy:
            return "checked"
        # The proxy opens the socket, so the host is judged here: by its addresses or else by its name.
        addresses = await self._addresses(host, port)
        if not all(self._allowed.permits(address, port) for address in addresses):
            raise _PrivateAddress
        if not addresses and is_local_name(host):
            raise _PrivateAddress
        return "checked" if addresses and not any(map(is_public, addresses)) else "proxy"

    async def _addresses(self, host: str, port: int) -> list[Address]:
        """Those of the host's addresses that can be known without giving away what the proxy hides."""
        if address := literal_address(host):
            return [address]
        if self._hides_names and not (is_local_name(host) and self._allowed.has_networks):
            return []
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except OSError:  # behind a proxy there may be no DNS for outside names
            return []
        return [parse_address(str(info[4][0])) for info in found]

    def _connector(self, route: Route) -> aiohttp.TCPConnector:
        if route not in self._connectors:
            if route == "proxy" and self._proxy and self._proxy.scheme != "http":
                from fourgot.web.socks import socks_connector

                self._connectors[route] = socks_connector(self._proxy, MAX_CONNECTIONS)
            else:
                self._connectors[route] = aiohttp.TCPConnector(
                    limit=MAX_CONNECTIONS,
                    ssl=tls_context(),
                    socket_factory=self._open_socket if route == "checked" else None,
                )
        return self._connectors[route]

    def _open_socket(self, info: aiohttp.AddrInfoType) -> socket.socket:
        # Checking here, and not when the name is resolved, covers IP literals and DNS rebinding alike.
        family, kind, protocol, _, (host, port, *_) = info
        if not self._allowed.permits(parse_address(host), port):
            raise _PrivateAddress
        return socket.socket(family, kind, protocol)


def cookie_jar() -> aiohttp.CookieJar:
    """Takes cookies from hosts that have no name too, and sends values back as they came."""
    return aiohttp.CookieJar(unsafe=True, quote_cookie=False)


def require_success(response: aiohttp.ClientResponse) -> None:
    if not 200 <= response.status < 300:
        raise FetchError(f"HTTP {response.status}", notice("fetch-http-status", status=response.status))


async def chunks(response: aiohttp.ClientResponse, max_bytes: int) -> AsyncIterator[bytes]:
    """The body, whose size is counted after decompression."""
    size = 0
    async for chunk in response.content.iter_chunked(64 * 1024):
        if (size := size + len(chunk)) > max_bytes:
            kilobytes = max_bytes // 1024
            raise FetchError(f"larger than {kilobytes} KB", notice("fetch-too-large", kilobytes=kilobytes))
        yield chunk


def _failure(error: Exception) -> FetchError:
    match error:
        case TimeoutError():
            return FetchError("timed out", notice("fetch-timed-out"))
        case aiohttp.ClientSSLError():
            return FetchError("its certificate is not valid", notice("fetch-bad-certificate"))
        case _PrivateAddress() | aiohttp.ClientConnectorError(os_error=_PrivateAddress()):
            return FetchError("not a public address", notice("fetch-not-a-public-address"))
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            return FetchError("could not connect through the proxy", notice("fetch-proxy-failed"))
        case aiohttp.ClientConnectorError():
            return FetchError("could not connect", notice("fetch-could-not-connect"))
        case ValueError():
            return FetchError("not a valid URL", notice("fetch-invalid-url"))
    return FetchError("the connection broke", notice("fetch-connection-broke"))


async def _fetched(response: aiohttp.ClientResponse, max_bytes: int) -> Fetched:
    body = b"".join([chunk async for chunk in chunks(response, max_bytes)])
    headers = {name.lower(): ", ".join(response.headers.getall(name)) for name in response.headers}
    return Fetched(str(response.url), response.content_type, response.charset, body, response.status, headers)


def _as_written(text: str) -> URL:
    """The URL with its escapes untouched: yarl would rewrite them, which breaks a signed link."""
    if len(text) > MAX_URL_LENGTH:
        raise FetchError(
            f"the URL is longer than {MAX_URL_LENGTH} characters",
            notice("fetch-url-too-long", limit=MAX_URL_LENGTH),
        )
    parsed, parts = URL(text.strip()), urlsplit(text.strip())
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise FetchError("only http and https URLs can be fetched", notice("fetch-not-http"))
    path, query = (quote(part, LEFT_UNESCAPED, errors="surrogateescape") for part in parts[2:4])
    return URL.build(
        scheme=parsed.scheme, authority=parsed.raw_authority, path=path, query_string=query, encoded=True
    )
