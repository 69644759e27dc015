"""A run's sources: numbered when they are first heard of, and read at most once."""

import asyncio
from collections import defaultdict
from urllib.parse import urlsplit

from msgspec import json

from fourgot.messages.answers import Source
from fourgot.messages.search import Result
from fourgot.store.runs import Run, SavedSource
from fourgot_research.evidence import Document
from fourgot_research.feed import Feed
from fourgot_research.reading import Reader, Unreadable

KEPT_PAGES = 20
KEPT_CHARACTERS = 200_000
KEPT_RESULT_URLS = 200


def site(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "a page").removeprefix("www.")
    except ValueError:
        return "a page"


class Library:
    def __init__(self, reader: Reader, feed: Feed) -> None:
        self._reader = reader
        self._feed = feed
        self._numbers: dict[str, int] = {}  # by URL
        self._documents: dict[int, Document] = {}
        self._unreadable: dict[str, str] = {}  # why, by URL
        self._reading: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.results: dict[str, Result] = {}  # by URL
        self.private_servers: set[str] = set()  # once one has returned data, nothing new may leave the run

    @property
    def documents(self) -> list[Document]:
        return [document for _, document in sorted(self._documents.items())]

    @property
    def unread(self) -> list[tuple[int, Result]]:
        """The search results that may yet be read, with their numbers."""
        numbered = ((self._numbers[url], result) for url, result in self.results.items())
        return [(n, r) for n, r in numbered if n not in self._documents and r.url not in self._unreadable]

    def list_result(self, result: Result) -> int:
        self.results.setdefault(result.url, result)
        return self._number(result.url)

    def url_of(self, number: int) -> str | None:
        return next((url for url, known in self._numbers.items() if known == number), None)

    def document(self, number: int) -> Document | None:
        return self._documents.get(number)

    async def read(self, url: str) -> Document:
        """The page, or Unreadable. Either way the visitor is told."""
        async with self._reading[url]:
            if document := self._documents.get(self._numbers.get(url, 0)):
                return document
            if url in self._unreadable:
                raise Unreadable(self._unreadable[url])
            if self.private_servers and url not in self.results:
                raise Unreadable("this run has seen private data, so it can fetch only its search results")
            try:
                page = await self._reader.read(url)
            except Unreadable as error:
                self._unreadable[url] = str(error)
                await self._feed.say(f"Could not read {site(url)}: {error}.")
                raise
            title = page.title or (self.results[url].title if url in self.results else site(url))
            await self._feed.say(f"Read “{title}” on {site(page.url)}.")
            return await self._shelve(Source(self._number(url), page.url, title), page.text)

    async def keep(self, title: str, text: str, url: str = "") -> Document:
        """Make a source of what a tool returned, so that the answer can cite it."""
        for document in self._documents.values():
            if (document.source.title, document.text) == (title, text):
                return document
        return await self._shelve(Source(self._next_number(), url, title), text)

    async def inherit(self, earlier: Run) -> None:
        """Start from what an earlier run had read, and under the same restrictions."""
        self.private_servers.update(earlier.details.private_servers)
        for page in earlier.sources:
            if page.url:
                self._numbers[page.url] = page.number
            await self._shelve(Source(page.number, page.url, page.title), page.text)
        for url in earlier.details.result_urls:
            self.list_result(Result(url, site(url)))

    def bequeath(self, run: Run) -> None:
        """Write down what a follow-up will inherit."""
        details = run.details
        run.sources = [
            SavedSource(
                d.source.number,
                "page" if d.source.url else "tool-result",
                d.source.url,
                d.source.title,
                d.text[:KEPT_CHARACTERS],
            )
            for d in self.documents[-KEPT_PAGES:]
        ]
        details.private_servers = sorted(self.private_servers)
        details.result_urls = list(self.results)[:KEPT_RESULT_URLS] if self.private_servers else []

    def _number(self, url: str) -> int:
        return self._numbers.setdefault(url, self._next_number())

    def _next_number(self) -> int:
        return max([0, *self._numbers.values(), *self._documents]) + 1

    async def _shelve(self, source: Source, text: str) -> Document:
        document = self._documents[source.number] = Document(source, text)
        await self._feed.emit("source", json.encode(source).decode())
        return document
