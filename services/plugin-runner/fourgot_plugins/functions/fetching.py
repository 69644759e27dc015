"""What stands behind `http_get` and `http_request`."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from fourgot.config.fetch import FetchSettings
from fourgot.config.plugins import PluginSettings
from fourgot.web.guarded import FetchError, GuardedClient
from fourgot_plugins.errors import Refused

ANY_HOST = "*"
MAX_AT_ONCE = 64
CACHE_SECONDS = 60
CACHE_ENTRIES = 1000
CACHE_CHARACTERS = 8 * 1024 * 1024

# Given a plugin's id and its requests a minute: whether it may send one now.
RateLimit = Callable[[str, int], Awaitable[bool]]


class HttpRequest(Struct, forbid_unknown_fields=True):
    url: str
    method: Annotated[str, Meta(pattern="^(?i:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$")] = "GET"
    headers: dict[str, str] | tuple[()] = {}  # Lua writes an empty table as a list
    body: str = ""


class HttpResponse(Struct):
    status: int
    headers: dict[str, str]
    body: str


async def fetch(
    client: GuardedClient, request: HttpRequest, until: float, permits: Callable[[str], bool] = lambda _: True
) -> HttpResponse:
    """`permits` is asked about the host, and again at each redirect. Raises Refused."""
    if (seconds := until - time.time()) <= 0:
        raise Refused("timed out")
    try:
        fetched = await client.request(
            request.method.upper(),
            request.url,
            headers=dict(request.headers),
            body=request.body.encode(),
            timeout=seconds,
            permit=lambda url: permits(url.host or ""),
        )
        # Encoding it again drops the lone surrogates that a few codecs can make.
        text = fetched.body.decode(fetched.charset or "utf-8", "replace").encode(errors="replace").decode()
    except FetchError as error:
        raise Refused(str(error)) from None
    except (LookupError, ValueError):
        raise Refused("its character set is unknown") from None
    headers = {name: value.encode(errors="replace").decode() for name, value in fetched.headers.items()}
    return HttpResponse(fetched.status, headers, text.removeprefix("\ufeff"))


def body_of(response: HttpResponse) -> str:
    if not 200 <= response.status < 300:
        raise Refused(f"HTTP {response.status}")
    return response.body


class _Cached(NamedTuple):
    expires: float
    answer: asyncio.Task[str | Refused]


class Fetcher:
    """One plugin's fetches, within its limits. Calls of `get` for the same URL share one request."""

    def __init__(
        self, routing: FetchSettings, plugin: str, settings: PluginSettings, seconds: float, rate: RateLimit
    ) -> None:
        self._client = GuardedClient(routing)
        self._plugin = plugin
        self._settings = settings
        self._seconds = seconds
        self._rate = rate
        self._host_lists: list[Collection[str]] = [settings.allow_hosts or [ANY_HOST]]
        self._room = asyncio.Semaphore(MAX_AT_ONCE)
        self._cache: dict[str, _Cached] = {}  # oldest first
        self._sizes: dict[str, int] = {}

    def restrict_to(self, hosts: Collection[str]) -> None:
        """From now on a host must also be one of these, or a subdomain of one."""
        self._host_lists.append(hosts)

    async def aclose(self) -> None:
        for cached in self._cache.values():
            cached.answer.cancel()
        await self._client.__aexit__()

    async def request(self, request: HttpRequest, until: float) -> HttpResponse:
        await self._take_turn()
        async with self._room:
            return await fetch(self._client, request, until, self._permits)

    async def get(self, url: str, until: float) -> str:
        self._evict()
        if url not in self._cache:
            if until <= time.time():
                raise Refused("timed out")
            # The request gets its full time even if this caller has less: the answer is for others too.
            asking = asyncio.create_task(self._get(url, max(until, time.time() + self._seconds)))
            self._cache[url] = _Cached(time.time() + CACHE_SECONDS, asking)
        shared = self._cache[url].answer
        if not shared.done():
            await asyncio.wait([shared], timeout=until - time.time())
        answer = shared.result() if shared.done() else Refused("timed out")
        if isinstance(answer, Refused):
            raise Refused(str(answer))
        return answer

    async def _get(self, url: str, until: float) -> str | Refused:
        try:
            await self._take_turn()
        except Refused as error:
            self._forget(url)
            return error
        try:
            async with self._room:
                text = body_of(await fetch(self._client, HttpRequest(url), until, self._permits))
        except Refused as error:
            return error  # cached too, so that a dead site delays one search a minute and not all
        if url in self._cache:
            self._sizes[url] = len(text)
        return text

    async def _take_turn(self) -> None:
        if not self._settings.http_get:
            raise Refused("http_get is turned off for this plugin")
        limit = self._settings.requests_per_minute
        if limit and not await self._rate(self._plugin, limit):
            raise Refused(f"more than {limit} requests a minute")

    def _permits(self, host: str) -> bool:
        return all(
            any(allowed == ANY_HOST or f".{host}".endswith(f".{allowed.lower()}") for allowed in hosts)
            for hosts in self._host_lists
        )

    def _evict(self) -> None:
        while self._cache:
            url, oldest = next(iter(self._cache.items()))
            full = len(self._cache) > CACHE_ENTRIES or sum(self._sizes.values()) > CACHE_CHARACTERS
            if oldest.expires > time.time() and not full:
                return
            self._forget(url)

    def _forget(self, url: str) -> None:
        self._cache.pop(url, None)
        self._sizes.pop(url, None)
