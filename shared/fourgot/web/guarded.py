"""The one HTTP client for URLs that come from results, models or plugins."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from string import punctuation
from typing import Self
from urllib.parse import quote, urljoin, urlsplit

import aiohttp
from yarl import URL

from fourgot import __version__
from fourgot.config.fetch import FetchSettings
from fourgot.web.addresses import AllowList, is_local_name, parse_address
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


class FetchError(Exception):
    """Its text is a short reason that holds no URL, fit to show to a user, a model or a plugin."""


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
        self._connectors: dict[bool, aiohttp.TCPConnector] = {}  # by whether it checks addresses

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
                        raise FetchError("this URL is not allowed")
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
                raise FetchError("too many redirects")
        except (aiohttp.ClientError, OSError, EOFError, ValueError) as error:
            raise FetchError(self._reason(error)) from None

    def _reason(self, error: Exception) -> str:
        match error:
            case TimeoutError():
                return "timed out"
            case aiohttp.ClientSSLError():
                return "its certificate is not valid"
            case _PrivateAddress() | aiohttp.ClientConnectorError(os_error=_PrivateAddress()):
                return "not a public address"
            case aiohttp.ClientConnectorError() | aiohttp.ClientHttpProxyError():
                return "could not connect through the proxy" if self._proxy else "could not connect"
            case ValueError():
                return "not a valid URL"
        return "the connection broke"

    async def _session(self, url: URL, cookies: aiohttp.CookieJar) -> aiohttp.ClientSession:
        host, port = url.raw_host or "", url.port or 0
        # A socket sees addresses only, so hosts that the operator allowed by name are not checked.
        checked = not self._allowed.has_name(url.host or "", port)
        if checked and self._proxy:
            await self._check_before_proxy(host, port)
        return aiohttp.ClientSession(
            connector=self._connector(checked and not self._proxy),
            connector_owner=False,
            proxy=self._proxy if self._proxy and self._proxy.scheme == "http" else None,
            cookie_jar=cookies,
            headers={"User-Agent": USER_AGENT},
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
            max_headers=MAX_HEADERS,
        )

    def _connector(self, checked: bool) -> aiohttp.TCPConnector:
        if checked not in self._connectors:
            if self._proxy and self._proxy.scheme != "http":
                from fourgot.web.socks import socks_connector

                self._connectors[checked] = socks_connector(self._proxy, MAX_CONNECTIONS)
            else:
                self._connectors[checked] = aiohttp.TCPConnector(
                    limit=MAX_CONNECTIONS,
                    ssl=tls_context(),
                    socket_factory=self._open_socket if checked else None,
                )
        return self._connectors[checked]

    def _open_socket(self, info: aiohttp.AddrInfoType) -> socket.socket:
        # Checking here, and not when the name is resolved, covers IP literals and DNS rebinding alike.
        family, kind, protocol, _, (host, port, *_) = info
        if not self._allowed.permits(parse_address(host), port):
            raise _PrivateAddress
        return socket.socket(family, kind, protocol)

    async def _check_before_proxy(self, host: str, port: int) -> None:
        """The proxy opens the socket, so judge the host by its addresses here or, with none, by its name."""
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
            permitted = all(self._allowed.permits(parse_address(str(info[4][0])), port) for info in found)
        except OSError:  # behind a proxy there may be no DNS for outside names
            permitted = not is_local_name(host)
        if not permitted:
            raise _PrivateAddress


def cookie_jar() -> aiohttp.CookieJar:
    """Takes cookies from hosts that have no name too, and sends values back as they came."""
    return aiohttp.CookieJar(unsafe=True, quote_cookie=False)


def require_success(response: aiohttp.ClientResponse) -> None:
    if not 200 <= response.status < 300:
        raise FetchError(f"HTTP {response.status}")


async def chunks(response: aiohttp.ClientResponse, max_bytes: int) -> AsyncIterator[bytes]:
    """The body, whose size is counted after decompression."""
    size = 0
    async for chunk in response.content.iter_chunked(64 * 1024):
        if (size := size + len(chunk)) > max_bytes:
            raise FetchError(f"larger than {max_bytes // 1024} KB")
        yield chunk


async def _fetched(response: aiohttp.ClientResponse, max_bytes: int) -> Fetched:
    body = b"".join([chunk async for chunk in chunks(response, max_bytes)])
    headers = {name.lower(): ", ".join(response.headers.getall(name)) for name in response.headers}
    return Fetched(str(response.url), response.content_type, response.charset, body, response.status, headers)


def _as_written(text: str) -> URL:
    """The URL with its escapes untouched: yarl would rewrite them, which breaks a signed link."""
    if len(text) > MAX_URL_LENGTH:
        raise FetchError(f"the URL is longer than {MAX_URL_LENGTH} characters")
    parsed, parts = URL(text.strip()), urlsplit(text.strip())
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise FetchError("only http and https URLs can be fetched")
    path, query = (quote(part, LEFT_UNESCAPED, errors="surrogateescape") for part in parts[2:4])
    return URL.build(
        scheme=parsed.scheme, authority=parsed.raw_authority, path=path, query_string=query, encoded=True
    )
