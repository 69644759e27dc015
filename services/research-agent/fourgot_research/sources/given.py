"""What a run starts from: its thread's sources, and the files and links that came with the question."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from fourgot.documents import Document
from fourgot.messages.notices import notice
from fourgot.messages.research import ResearchRequest
from fourgot.messages.search import Result
from fourgot.store import Database, StoreError
from fourgot.store.runs import Run, Runs
from fourgot.store.uploads import Uploads
from fourgot.web.urls import host
from fourgot_research.documents.pages import Unreadable
from fourgot_research.run.deadline import UPLOAD_SECONDS, Deadline
from fourgot_research.run.feed import Feed
from fourgot_research.run.record import Record, RunFailure, logging_store_errors
from fourgot_research.sources.inquiry import REMEMBERED_QUESTIONS, Inquiry, holds_values, make_inquiry
from fourgot_research.sources.library import read_library
from fourgot_research.sources.links import links_in
from fourgot_research.sources.reader import Reader
from fourgot_research.sources.sources import Sources

MAX_LINKS = 5
PROGRESS_SECONDS = 2


async def read_given(
    request: ResearchRequest,
    database: Database,
    sources: Sources,
    record: Record,
    feed: Feed,
    deadline: Deadline,
) -> Inquiry:
    if resumed := bool(record.run.sources):  # a deep report, whose first process has died
        await sources.inherit(record.run, announce=await feed.is_empty())
        await feed.say(notice("report-resumed"))
    parent = await _parent(Runs(database), request.parent, feed) if request.parent else None
    if parent and not resumed:
        await sources.inherit(parent)
    if request.context or any(map(holds_values, request.earlier)):
        sources.private_origins.add("context")
    if request.context:
        sources.given.append(await sources.add_text("upload", "Your message", request.context))
    if request.uploads:
        # Only once all have been read, since a thread that holds a file cannot be shared.
        documents = await _read_uploads(request, Uploads(database), sources.reader, feed, deadline)
        sources.private_origins.add("upload")
        sources.given += [await sources.add("upload", name, document) for name, document in documents]
    inquiry = make_inquiry(request, parent, sources.private_origins)
    if "library" in request.search.categories:
        await read_library(database, request.search.person, inquiry.question.standalone, sources)
    await _read_links(inquiry, sources, record, feed, deadline)

    subject = inquiry.question.standalone
    if inquiry.question.wants_summary and sources.given:  # "summarise this" names none, but a title does
        subject = next((each.source.title for each in sources.given if each.source.kind == "page"), "")
    before = parent.details.questions if parent else []
    record.run.details.questions = [*before, subject][-REMEMBERED_QUESTIONS:]
    return inquiry


async def _parent(runs: Runs, run_id: str, feed: Feed) -> Run:
    await feed.say(notice("back-to-the-sources"))
    with logging_store_errors():
        if parent := await runs.get(run_id):
            return parent
    raise RunFailure(notice("parent-is-gone"))


async def _read_uploads(
    request: ResearchRequest, uploads: Uploads, reader: Reader, feed: Feed, deadline: Deadline
) -> list[tuple[str, Document]]:
    await feed.eta(2, notice("job-reading-files"))
    files: list[tuple[str, bytes]] = []
    with suppress(StoreError):
        files = await uploads.files(request.run)
    if len(files) < len(request.uploads):
        raise RunFailure(notice("uploads-are-gone"))
    documents = []
    with deadline.paused():
        give_up = time.monotonic() + UPLOAD_SECONDS
        for place, (name, content) in enumerate(files):
            seconds = (give_up - time.monotonic()) / (len(files) - place)
            try:
                page = await reader.read_file(name, content, _progress(name, feed), seconds)
            except Unreadable as error:
                with logging_store_errors():
                    await uploads.drop(request.run)
                raise RunFailure(notice("upload-unreadable", name=name, reason=error.notice)) from None
            await feed.say(notice("read-file", name=name))
            documents.append((name, page.document))
    return documents


def _progress(name: str, feed: Feed) -> Callable[[int, int], Awaitable[None]]:
    began = told = time.monotonic()

    async def tell(page: int, pages: int) -> None:
        nonlocal told
        if page and (now := time.monotonic()) - told >= max(PROGRESS_SECONDS, (now - began) / 5):
            told = now
            await feed.say(notice("read-part-of-file", name=name, page=page, pages=pages))
            await feed.eta(math.ceil((now - began) * (pages - page) / page), notice("job-reading-files"))

    return tell


async def _read_links(
    inquiry: Inquiry, sources: Sources, record: Record, feed: Feed, deadline: Deadline
) -> None:
    if not (links := links_in(inquiry.request.question)):
        return
    if len(links) > MAX_LINKS:
        record.remark(notice("too-many-links", most=MAX_LINKS))
        del links[MAX_LINKS:]
    await feed.eta(2, notice("job-reading-links"))

    async def read(link: str) -> None:
        sources.list_result(Result(link, host(link)))
        with suppress(Unreadable, TimeoutError):
            async with deadline.timeout():
                sources.given.append(await sources.read(link, deadline.seconds))

    await asyncio.gather(*map(read, links))
    sources.given.sort(key=lambda each: each.source.number)
    for link in filter(sources.unreadable.__contains__, links):
        if inquiry.question.wants_summary and not sources.given:
            raise RunFailure(notice("link-unreadable", site=host(link), reason=sources.unreadable[link]))
        record.remark(notice("page-unreadable", site=host(link), reason=sources.unreadable[link]))
