from contextlib import AsyncExitStack
from typing import Self

from fourgot.config.fetch import FetchSettings
from fourgot.guarded import FetchError, GuardedClient
from fourgot_research.extraction.pages import Download, Page, Unreadable
from fourgot_research.reading.extractors import Extractors

FETCH_SECONDS = 10
MAX_PDF_BYTES = 20 * 1024 * 1024
PDF_TYPES = ("application/pdf", "application/x-pdf", "application/octet-stream", "binary/octet-stream")


class Reader:
    """One serves the whole service: runs share its connections and its extraction processes."""

    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings
        self._resources = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self._client = await self._resources.enter_async_context(GuardedClient(self._settings))
        self._extractors = await self._resources.enter_async_context(Extractors())
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    def warm(self) -> None:
        """Start loading the parsers. Call it when a run starts, so that they load while it searches."""
        self._extractors.warm()

    async def read(self, url: str) -> Page:
        """The page's main text, or Unreadable. Cancelling kills the process that works on it."""
        self.warm()
        try:
            fetched = await self._client.get(
                url, timeout=FETCH_SECONDS, max_bytes_by_type=dict.fromkeys(PDF_TYPES, MAX_PDF_BYTES)
            )
        except FetchError as error:
            raise Unreadable(str(error)) from None
        download = Download(fetched.url, fetched.content_type, fetched.charset, fetched.body)
        return await self._extractors.extract(download)
