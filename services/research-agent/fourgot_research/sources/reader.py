import asyncio
import time
from contextlib import AsyncExitStack
from typing import Self
from urllib.parse import urljoin, urlsplit

from aiohttp import CookieJar
from msgspec.structs import replace

from fourgot.config.fetch import FetchSettings
from fourgot.messages.notices import notice
from fourgot.messages.reading import READ_PAGE_SECONDS
from fourgot.web.guarded import (
    MAX_BYTES,
    USER_AGENT,
    FetchError,
    GuardedClient,
    chunks,
    cookie_jar,
    require_success,
)
from fourgot_research.documents.extractors import Extractors, OnProgress
from fourgot_research.documents.pages import (
    HTML_TYPES,
    MAX_TAGS,
    Download,
    Moved,
    Page,
    Unreadable,
    type_by_name,
)

FETCH_SECONDS = 10
MAX_REFRESHES = 3
MAX_DOCUMENT_BYTES = 20 * 1024 * 1024
LARGE_BYTES = 1024 * 1024
MAX_LARGE_DOWNLOADS = 4  # in memory at once
READ_SECONDS = 25
SLOW_SECONDS = 3
RECALL_SECONDS = 300
MAX_RECALLED = 2
READ_FILE_SECONDS = 600
UNTYPED = ("application/octet-stream", "binary/octet-stream", "text/plain")
# These allow a client many more requests if it says how to reach its operator. No other site is told.
WIKIMEDIA = (".wikipedia.org", ".wikimedia.org", ".wiktionary.org", ".wikidata.org", ".wikibooks.org")


class Reader:
    """Runs share one reader's connections and extraction processes."""

    def __init__(
        self, settings: FetchSettings, extractors: Extractors | None = None, contact: str | None = None
    ) -> None:
        """Pass `extractors` to keep the same processes when the settings change."""
        self._resources = AsyncExitStack()
        self._client = self._resources.push_async_exit(GuardedClient(settings))
        self._extractors = extractors or self._resources.push_async_exit(Extractors())
        self._contact = contact
        self._large_downloads = asyncio.Semaphore(MAX_LARGE_DOWNLOADS)
        self._recalled: dict[str, Page] = {}  # by URL

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    def warm(self) -> None:
        """Start loading the parsers. Call it when a run starts, so that they load while it searches."""
        self._extractors.warm()

    async def read(self, url: str, seconds: float = READ_SECONDS, progress: OnProgress | None = None) -> Page:
        """The page, or Unreadable. Cancelling kills the process that works on it.

        Of a long PDF, it gives the pages that were read within `seconds`.
        """
        deadline = time.monotonic() + seconds
        self.warm()
        cookies = cookie_jar()
        for _ in range(MAX_REFRESHES + 1):
            async with AsyncExitStack() as held:
                download = await self._download(url, cookies, held)
                page = await self._extractors.extract(replace(download, deadline=deadline), progress)
            if not isinstance(page, Moved):
                return page
            try:
                url = urljoin(download.url, page.location)
            except ValueError:
                raise Unreadable(notice("fetch-invalid-url")) from None
        raise Unreadable(notice("fetch-too-many-redirects"))

    async def read_or_recall(self, url: str) -> Page:
        """A document that was slow to read is kept for a while, since its chunks are asked for one by one."""
        if page := self._recalled.get(url):
            return page
        loop = asyncio.get_running_loop()
        began, page = loop.time(), await self.read(url, READ_PAGE_SECONDS)
        is_paged = page.document.blocks[0].place is not None  # unlike a web page, which may soon change
        if is_paged and loop.time() - began > SLOW_SECONDS:
            self._recalled = dict([*self._recalled.items(), (url, page)][-MAX_RECALLED:])
            loop.call_later(RECALL_SECONDS, lambda: self._recalled.pop(url, None))
        return page

    async def read_file(
        self, name: str, body: bytes, progress: OnProgress | None = None, seconds: float = READ_FILE_SECONDS
    ) -> Page:
        """An upload, with its name as the title, or Unreadable."""
        if len(body) > MAX_DOCUMENT_BYTES:
            raise Unreadable(notice("file-is-too-large", megabytes=MAX_DOCUMENT_BYTES // 1024**2))
        upload = Download(
            "", type_by_name(name) or "text/plain", None, body, deadline=time.monotonic() + seconds
        )
        page = await self._extractors.extract(upload, progress)
        assert isinstance(page, Page)  # only a web page can move
        return Page("", replace(page.document, title=name))

    async def _download(self, url: str, cookies: CookieJar, held: AsyncExitStack) -> Download:
        """A large body waits for its turn, and keeps that turn in `held` until its text is extracted."""
        body, tags = bytearray(), 0
        try:
            async with self._client.open(
                "GET", url, headers=self._headers(url), timeout=FETCH_SECONDS, cookies=cookies
            ) as response:
                require_success(response)
                limit = MAX_BYTES if response.content_type in HTML_TYPES else MAX_DOCUMENT_BYTES
                async for chunk in chunks(response, limit):
                    if len(body) <= LARGE_BYTES < len(body) + len(chunk):
                        await held.enter_async_context(self._large_downloads)
                    body += chunk
                    if response.content_type == "text/html" and (tags := tags + chunk.count(b"<")) > MAX_TAGS:
                        break  # the rest would not be read
        except FetchError as error:
            raise Unreadable(error.notice, str(error)) from None
        refresh = response.headers.get("Refresh", "").encode(errors="replace").decode()
        kind = response.content_type
        if kind in UNTYPED and (named := type_by_name(response.url.name)) not in (None, *HTML_TYPES):
            kind = named or kind
        return Download(str(response.url), kind, response.charset, bytes(body), refresh)

    def _headers(self, url: str) -> dict[str, str]:
        try:
            is_wikimedia = f".{urlsplit(url).hostname}".endswith(WIKIMEDIA)
        except ValueError:
            return {}
        return (
            {"User-Agent": f"{USER_AGENT[:-1]}; {self._contact})"} if is_wikimedia and self._contact else {}
        )
