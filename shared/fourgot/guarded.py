"""The one HTTP client for URLs that come from results, models or plugins."""

import asyncio
import socket
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import aiohttp
from yarl import URL

from fourgot import __version__
from fourgot.addresses import AllowList, parse_address
from fourgot.config.fetch import FetchSettings

MAX_BYTES = 5 * 1024 * 1024
MAX_REDIRECTS = 5
MAX_URL_LENGTH = 8192
REDIRECTS = (301, 302, 303, 307, 308)
HEADERS = {"User-Agent": f"Mozilla/5.0 (compatible; 4got/{__version__})"}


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


class GuardedClient:
    def __init__(self, settings: FetchSettings) -> None:
        self._allowed = AllowList(settings.allow)
        self._guarded = _session(aiohttp.TCPConnector(limit=200, socket_factory=self._open_socket))
        # The dialer sees addresses only, so hosts that the operator allowed by name go round it.
        self._by_name = _session(aiohttp.TCPConnector())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._guarded.close()
        await self._by_name.close()

    async def get(
        self,
        url: str,
        *,
        timeout: float = 10,
        max_bytes: int = MAX_BYTES,
        max_bytes_by_type: Mapping[str, int] | None = None,
        permit: Callable[[URL], bool] | None = None,
    ) -> Fetched:
        """The body of a 2xx answer, or FetchError. `permit` is asked about the URL and each redirect."""
        try:
            async with asyncio.timeout(timeout):
                target = URL(url)
                for _ in range(MAX_REDIRECTS + 1):
                    async with self._session_for(target, permit).get(
                        target, allow_redirects=False
                    ) as response:
                        if response.status not in REDIRECTS or "Location" not in response.headers:
                            limit = (max_bytes_by_type or {}).get(response.content_type, max_bytes)
                            return await _read(response, limit)
                        target = target.join(URL(response.headers["Location"]))
                raise FetchError("too many redirects")
        except TimeoutError:
            raise FetchError("timed out") from None
        except aiohttp.ClientSSLError:
            raise FetchError("its certificate is not valid") from None
        except aiohttp.ClientConnectorError as error:
            refused = isinstance(error.os_error, _PrivateAddress)
            raise FetchError("not a public address" if refused else "could not connect") from None
        except ValueError:
            raise FetchError("not a valid URL") from None
        except aiohttp.ClientError:
            raise FetchError("the connection broke") from None

    def _session_for(self, url: URL, permit: Callable[[URL], bool] | None) -> aiohttp.ClientSession:
        if url.scheme not in ("http", "https") or not url.host:
            raise FetchError("only http and https URLs can be fetched")
        if len(str(url)) > MAX_URL_LENGTH:
            raise FetchError(f"the URL is longer than {MAX_URL_LENGTH} characters")
        if permit and not permit(url):
            raise FetchError("this URL is not allowed")
        return self._by_name if self._allowed.has_name(url.host, url.port) else self._guarded

    def _open_socket(self, info: aiohttp.AddrInfoType) -> socket.socket:
        # Checking here, and not when the name is resolved, covers IP literals and DNS rebinding alike.
        family, kind, protocol, _, (host, port, *_) = info
        if not self._allowed.permits(parse_address(host), port):
            raise _PrivateAddress
        return socket.socket(family, kind, protocol)


def _session(connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar(), headers=HEADERS)


async def _read(response: aiohttp.ClientResponse, limit: int) -> Fetched:
    if not 200 <= response.status < 300:
        raise FetchError(f"HTTP {response.status}")
    body = bytearray()
    async for chunk in response.content.iter_chunked(64 * 1024):  # counted after decompression
        body += chunk
        if len(body) > limit:
            raise FetchError(f"larger than {limit // 1024} KB")
    return Fetched(str(response.url), response.content_type, response.charset, bytes(body))
