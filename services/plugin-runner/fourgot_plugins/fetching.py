"""What stands behind `http_get`."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from yarl import URL

from fourgot.config.plugins import PluginSettings
from fourgot.guarded import FetchError, GuardedClient

MAX_AT_ONCE = 64
CACHE_SECONDS = 60
CACHE_ENTRIES = 1000
CACHE_CHARACTERS = 8 * 1024 * 1024

# Given a plugin's id and its requests a minute: whether it may send one now.
RateLimit = Callable[[str, int], Awaitable[bool]]


async def get_text(
    client: GuardedClient, url: str, until: float, permit: Callable[[URL], bool] | None = None
) -> str:
    if (seconds := until - time.time()) <= 0:
        raise FetchError("timed out")
    fetched = await client.get(url, timeout=seconds, permit=permit)
    try:
        # Encoding it again drops the lone surrogates that a few codecs can make.
        text = fetched.body.decode(fetched.charset or "utf-8", "replace").encode(errors="replace").decode()
    except (LookupError, ValueError):
        raise FetchError("its character set is unknown") from None
    return text.removeprefix("\ufeff")


class _Cached(NamedTuple):
    expires: float
    answer: asyncio.Task[str | FetchError]


class PluginFetcher:
    """One plugin's `http_get`, within its limits. Calls for the same URL share one request."""

    def __init__(
        self, client: GuardedClient, plugin: str, settings: PluginSettings, seconds: float, rate: RateLimit
    ) -> None:
        self._client = client
        self._plugin = plugin
        self._settings = settings
        self._seconds = seconds
        self._rate = rate
        self._room = asyncio.Semaphore(MAX_AT_ONCE)
        self._cache: dict[str, _Cached] = {}  # oldest first
        self._sizes: dict[str, int] = {}

    async def __call__(self, url: str, until: float) -> str:
        if not self._settings.http_get:
            raise FetchError("http_get is turned off for this plugin")
        self._evict()
        if url not in self._cache:
            if until <= time.time():
                raise FetchError("timed out")
            # The request gets its full time even if this caller has less: the answer is for others too.
            asking = asyncio.create_task(self._ask(url, max(until, time.time() + self._seconds)))
            self._cache[url] = _Cached(time.time() + CACHE_SECONDS, asking)
        shared = self._cache[url].answer
        if not shared.done():
            await asyncio.wait([shared], timeout=until - time.time())
        answer = shared.result() if shared.done() else FetchError("timed out")
        if isinstance(answer, FetchError):
            raise FetchError(str(answer))
        return answer

    async def _ask(self, url: str, until: float) -> str | FetchError:
        limit = self._settings.requests_per_minute
        if limit and not await self._rate(self._plugin, limit):
            self._forget(url)
            return FetchError(f"more than {limit} requests a minute")
        try:
            async with self._room:
                text = await get_text(self._client, url, until, self._permits)
        except FetchError as error:
            return error  # cached too, so that a dead site delays one search a minute and not all
        if url in self._cache:
            self._sizes[url] = len(text)
        return text

    def _permits(self, url: URL) -> bool:
        hosts = self._settings.allow_hosts
        return not hosts or any(f".{url.host}".endswith(f".{host.lower()}") for host in hosts)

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
