"""A run's sources: numbered when they are first heard of, and read at most once."""

import asyncio
from collections import defaultdict

from msgspec import json

from fourgot.messages.answers import Source, SourceKind
from fourgot.messages.search import Lens, Result
from fourgot.store.runs import Run, SavedSource
from fourgot.web.urls import host
from fourgot_research.documents.pages import Unreadable
from fourgot_research.retrieval.documents import Document
from fourgot_research.run.feed import Feed
from fourgot_research.sources.reader import Reader

KEPT_SOURCES = 60  # besides uploads, which are all kept whole
KEPT_CHARACTERS = 200_000
KEPT_URLS = 200


class Sources:
    def __init__(self, reader: Reader, feed: Feed, lens: Lens) -> None:
        self._reader = reader
        self._feed = feed
        self._lens = lens
        self._numbers: dict[str, int] = {}  # of pages, by URL
        self._documents: dict[int, Document] = {}
        self._reading: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.results: dict[str, Result] = {}  # by URL: what searches gave, and the visitor's own links
        self.unreadable: dict[str, str] = {}  # why, by URL
        self.private_servers: set[str] = set()  # those that have returned data

    @property
    def documents(self) -> list[Document]:
        return [document for _, document in sorted(self._documents.items())]

    @property
    def unread(self) -> list[tuple[int, Result]]:
        """The search results that have not been tried, with their numbers."""
        numbered = ((self._numbers[url], result) for url, result in self.results.items())
        return [(n, r) for n, r in numbered if n not in self._documents and r.url not in self.unreadable]

    @property
    def private(self) -> bool:
        return not self.may_send_to(None)

    def may_send_to(self, server: str | None) -> bool:
        """Private data may go back to the MCP server that it came from, and nowhere else."""
        has_uploads = any(document.source.kind == "upload" for document in self._documents.values())
        return not has_uploads and self.private_servers <= {server}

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
            if url not in self.results and self.private:
                raise Unreadable("this run has seen private data, so it can fetch only its search results")
            if url not in self.results and not self._lens.admits(url):
                raise Unreadable("its site is outside the lens that the user chose")
            try:
                page = await self._reader.read(url)
            except Unreadable as error:
                self.unreadable[url] = str(error)
                await self._feed.say(f"Could not read {site(url)}: {error}.")
                raise
            self.unreadable.pop(url, None)
            title = page.title or (self.results[url].title if url in self.results else site(url))
            await self._feed.say(f"Read “{title}” on {site(page.url)}.")
            return await self._add(Source(self._number(url), page.url, title), page.text)

    async def add_text(self, kind: SourceKind, title: str, text: str, url: str = "") -> Document:
        """Make a source of something that is not a page, so that the answer can cite it."""
        for document in self._documents.values():
            if (document.source.kind, document.source.title, document.text) == (kind, title, text):
                return document
        return await self._add(Source(self._next_number(), url, title, kind), text)

    async def restore_from(self, run: Run, *, announce: bool = True) -> None:
        """Start from what a saved run had read, and under the same restrictions."""
        self.private_servers.update(run.details.private_servers)
        self._numbers |= run.details.redirected
        for saved in run.sources:
            if saved.kind == "page":  # an instant answer links to a page, but is not that page
                self._numbers[saved.url] = saved.number
            source = Source(saved.number, saved.url, saved.title, saved.kind)
            self._documents[source.number] = Document(source, saved.text)
            if announce:
                await self._announce(source)
        for url in run.details.result_urls:
            self.list_result(Result(url, site(url)))

    def save_to(self, run: Run) -> None:
        uploads = [each for each in self.documents if each.source.kind == "upload"]
        others = [each for each in self.documents if each.source.kind != "upload"][-KEPT_SOURCES:]
        run.sources = [_saved(each, None) for each in uploads] + [
            _saved(each, KEPT_CHARACTERS) for each in others
        ]
        final_urls = {saved.number: saved.url for saved in run.sources}
        details = run.details
        details.redirected = {url: n for url, n in self._numbers.items() if final_urls.get(n, url) != url}
        details.unreadable = dict(list(self.unreadable.items())[:KEPT_URLS])
        details.private, details.private_servers = self.private, sorted(self.private_servers)
        details.result_urls = list(self.results)[:KEPT_URLS] if self.private else []

    def _number(self, url: str) -> int:
        return self._numbers.setdefault(url, self._next_number())

    def _next_number(self) -> int:
        return max([0, *self._numbers.values(), *self._documents]) + 1

    async def _add(self, source: Source, text: str) -> Document:
        document = self._documents[source.number] = Document(source, text)
        await self._announce(source)
        return document

    async def _announce(self, source: Source) -> None:
        await self._feed.emit("source", json.encode(source).decode())


def site(url: str) -> str:
    return host(url) or "a page"


def _saved(document: Document, characters: int | None) -> SavedSource:
    source = document.source
    return SavedSource(source.number, source.kind, source.url, source.title, document.text[:characters])
