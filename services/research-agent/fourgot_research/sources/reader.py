import asyncio
import mimetypes
from contextlib import AsyncExitStack
from typing import Self
from urllib.parse import urljoin, urlsplit

from aiohttp import CookieJar
from msgspec.structs import replace

from fourgot.config.fetch import FetchSettings
from fourgot.web.guarded import (
    MAX_BYTES,
    USER_AGENT,
    FetchError,
    GuardedClient,
    chunks,
    cookie_jar,
    require_success,
)
from fourgot_research.documents.extractors import Extractors
from fourgot_research.documents.pages import MAX_TAGS, Download, Moved, Page, Unreadable

FETCH_SECONDS = 10
MAX_REFRESHES = 3
MAX_DOCUMENT_BYTES = 20 * 1024 * 1024
LARGE_BYTES = 1024 * 1024
MAX_LARGE_DOWNLOADS = 4  # in memory at once
DOCUMENT_TYPES = ("pdf", "octet-stream", "wordprocessingml.document", "msword")  # by how the type ends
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

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    def warm(self) -> None:
        """Start loading the parsers. Call it when a run starts, so that they load while it searches."""
        self._extractors.warm()

    async def read(self, url: str) -> Page:
        """The page's text, or Unreadable. Cancelling kills the process that works on it."""
        self.warm()
        cookies = cookie_jar()
        for _ in range(MAX_REFRESHES + 1):
            async with AsyncExitStack() as held:
                download = await self._download(url, cookies, held)
                page = await self._extractors.extract(download)
            if not isinstance(page, Moved):
                return page
            try:
                url = urljoin(download.url, page.location)
            except ValueError:
                raise Unreadable("not a valid URL") from None
        raise Unreadable("too many redirects")

    async def read_file(self, name: str, body: bytes) -> Page:
        """The whole text of an upload, with its name as the title, or Unreadable."""
        if len(body) > MAX_DOCUMENT_BYTES:
            raise Unreadable(f"it is larger than {MAX_DOCUMENT_BYTES // 1024**2} MB")
        content_type = mimetypes.MimeTypes().guess_type(f"/{name}")[0] or "text/plain"
        page = await self._extractors.extract(Download("", content_type, None, body))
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
                limit = MAX_DOCUMENT_BYTES if response.content_type.endswith(DOCUMENT_TYPES) else MAX_BYTES
                async for chunk in chunks(response, limit):
                    if len(body) <= LARGE_BYTES < len(body) + len(chunk):
                        await held.enter_async_context(self._large_downloads)
                    body += chunk
                    if response.content_type == "text/html" and (tags := tags + chunk.count(b"<")) > MAX_TAGS:
                        break  # the rest would not be read
        except FetchError as error:
            raise Unreadable(str(error)) from None
        refresh = response.headers.get("Refresh", "").encode(errors="replace").decode()
        return Download(str(response.url), response.content_type, response.charset, bytes(body), refresh)

    def _headers(self, url: str) -> dict[str, str]:
        try:
            is_wikimedia = f".{urlsplit(url).hostname}".endswith(WIKIMEDIA)
        except ValueError:
            return {}
        return (
            {"User-Agent": f"{USER_AGENT[:-1]}; {self._contact})"} if is_wikimedia and self._contact else {}
        )
