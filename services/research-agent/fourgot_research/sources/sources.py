"""A run's sources: numbered when they are first heard of, and read at most once."""

import asyncio
from collections import defaultdict

from msgspec.structs import replace

from fourgot.documents import Document
from fourgot.documents.parsing import from_text
from fourgot.messages.answers import Answer, Source, SourceKind
from fourgot.messages.notices import Notice, notice
from fourgot.messages.research import ResearchRequest
from fourgot.messages.search import Result
from fourgot.research.markdown import cited_sources
from fourgot.store.runs import Run, SavedSource
from fourgot.web.urls import host
from fourgot_research.documents.pages import Unreadable
from fourgot_research.inference.service import LocalModels
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.rank import Ranking, rank_passages
from fourgot_research.run.deadline import Deadline
from fourgot_research.run.feed import Feed
from fourgot_research.run.record import Record
from fourgot_research.sources.reader import READ_SECONDS, Reader

INHERITED_SOURCES = 60  # the latest, besides all uploads
KEPT_URLS = 200
MAX_RANKING_SECONDS = 10


async def index(source: IndexedSource) -> None:
    """Do now what ranking it would have to do first."""
    await asyncio.to_thread(lambda: (source.passages, source.index))


class Sources:
    """Whatever is added here is announced to the visitor, and entered in the run's record."""

    def __init__(
        self,
        reader: Reader,
        models: LocalModels,
        request: ResearchRequest,
        record: Record,
        feed: Feed,
        deadline: Deadline,
    ) -> None:
        self.reader = reader
        self.models = models
        self.given: list[IndexedSource] = []  # the files and pages that came with the question
        self.results: dict[str, Result] = {}  # by URL: what searches gave, and the visitor's own links
        self.last_ranking: Ranking | None = None  # a run asks again, often with nothing new read
        self._lens = request.search.lens
        self.locked_sites = request.locked_sites
        self._record = record
        self._details = record.run.details
        self._feed = feed
        self._deadline = deadline
        self._numbers: dict[str, int] = {}  # of pages, by URL
        self._read: dict[int, IndexedSource] = {}
        self._reading: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @property
    def all(self) -> list[IndexedSource]:
        return [each for _, each in sorted(self._read.items())]

    @property
    def unread(self) -> list[tuple[int, Result]]:
        """The results that have not been tried, with their numbers."""
        return [(self._numbers[url], result) for url, result in self.results.items() if self.is_untried(url)]

    @property
    def unreadable(self) -> dict[str, Notice]:
        """Why, by URL."""
        return self._details.unreadable

    @property
    def private_origins(self) -> set[str]:
        return self._details.private_origins

    def may_send_to(self, origin: str) -> bool:
        """Private data may go back to the MCP server or the plugin that it came from, and nowhere else."""
        return self.private_origins <= {origin}

    def is_untried(self, url: str) -> bool:
        return not (
            self._numbers.get(url) in self._read or url in self.unreadable or self._reading[url].locked()
        )

    def numbered(self, number: int) -> IndexedSource | str | None:
        """The source if it has been read, or else its URL."""
        return self._read.get(number) or next((url for url, n in self._numbers.items() if n == number), None)

    def list_result(self, result: Result) -> int:
        if result.url not in self.results and len(self.results) < KEPT_URLS:
            self._details.result_urls.append(result.url)
        self.results.setdefault(result.url, result)
        return self._number(result.url)

    def cut_short(self, answer: Answer) -> list[Notice]:
        """What was not read whole. Beside a sure answer, a search result that it does not cite is no news."""
        cited = cited_sources(answer)
        return [
            notice("source-was-cut", title=each.source.title, cause=each.document.cut_by)
            for each in self.all
            if each.document.cut and (not answer.sure or each.source in cited or each in self.given)
        ]

    async def index_files(self) -> None:
        """Outside the run's time, like reading them: 2,000 pages take many seconds."""
        if files := [each for each in self.all if each.source.kind in ("upload", "library")]:
            with self._deadline.paused():
                for each in files:
                    await index(each)

    async def rank(
        self,
        question: Question,
        among: list[IndexedSource] | None = None,
        seconds: float = MAX_RANKING_SECONDS,
    ) -> Ranking:
        """A summary is of what came with the question, or else of the thread's files."""
        among = self.all if among is None else among
        if question.wants_summary:
            given = [each for each in among if each in self.given]
            among = given or [each for each in among if each.source.kind == "upload"] or among
        seconds = min(seconds, self._deadline.seconds_to_end / 2)
        ranking = self.last_ranking
        if not (ranking and (ranking.question, ranking.sources) == (question, among)):
            ranking = self.last_ranking = await rank_passages(
                question, list(among), self.models, seconds=seconds
            )
        return ranking

    async def read(self, url: str, seconds: float = READ_SECONDS) -> IndexedSource:
        """The page, as far as `seconds` take it, or Unreadable. Either way the visitor is told."""
        async with self._reading[url]:
            if known := self._read.get(self._numbers.get(url, 0)):
                return known
            try:
                self._refuse_locked(url)
                page = await self.reader.read(url, min(seconds, self._deadline.seconds_left / 2))
                self._refuse_locked(page.url)
            except Unreadable as error:
                self.unreadable[url] = error.notice
                await self._feed.say(notice("page-unreadable", site=host(url), reason=error.notice))
                raise
            self.unreadable.pop(url, None)
            result = self.results.get(url) or Result(url, host(url))
            title, document = page.document.title or result.title, page.document
            if not document.published and len(day := result.published[:10]) == len("YYYY-MM-DD"):
                document = replace(document, published=day)
            await self._feed.say(notice("read-page", title=title, site=host(page.url)))
            if page.url != url:
                self._details.redirected[url] = self._number(url)
            return await self._add(SavedSource(self._number(url), "page", page.url, title, document))

    def forbids(self, url: str) -> str:
        """Why a model may not open this address, in words for the model. Empty if it may."""
        if url in self.results or url in self._numbers:
            return ""
        if self.private_origins:
            return "this run has seen private data, so it can fetch only its search results"
        return "" if self._lens.admits(url) else "its site is outside the lens that the user chose"

    async def add(self, kind: SourceKind, title: str, document: Document, url: str = "") -> IndexedSource:
        """Make a source of something that is not a page, so that the answer can cite it."""
        for each in self._read.values():
            if (each.source.kind, each.source.title, each.document) == (kind, title, document):
                return each
        return await self._add(SavedSource(self._next_number(), kind, url, title, document))

    async def add_text(self, kind: SourceKind, title: str, text: str, url: str = "") -> IndexedSource:
        return await self.add(kind, title, await asyncio.to_thread(from_text, text), url)

    async def inherit(self, run: Run, *, announce: bool = True) -> None:
        """Start from what a saved run had read, and under the same restrictions."""
        self.private_origins.update(run.details.private_origins)
        self._details.redirected |= run.details.redirected
        self._numbers |= run.details.redirected
        uploads = [each for each in run.sources if each.kind == "upload"]
        for saved in uploads + [each for each in run.sources if each.kind != "upload"][-INHERITED_SOURCES:]:
            if saved.kind == "page":  # an instant answer links to a page, but is not that page
                self._numbers[saved.url] = saved.number
            await self._hold(saved, announce=announce)
        for url in list(run.details.result_urls) if self.private_origins else []:
            self.list_result(Result(url, host(url)))

    def _refuse_locked(self, url: str) -> None:
        if not self.locked_sites.admits(url):
            raise Unreadable(notice("fetch-not-allowed"))

    def _number(self, url: str) -> int:
        return self._numbers.setdefault(url, self._next_number())

    def _next_number(self) -> int:
        return max([0, *self._numbers.values(), *self._read]) + 1

    async def _add(self, saved: SavedSource) -> IndexedSource:
        self._record.run.sources.append(saved)
        return await self._hold(saved, announce=True)

    async def _hold(self, saved: SavedSource, *, announce: bool) -> IndexedSource:
        source = Source(saved.number, saved.url, saved.title, saved.kind, saved.document.published)
        indexed = self._read[saved.number] = IndexedSource(source, saved.document)
        if announce:
            await self._feed.emit("source", source)
        return indexed
