"""Reading search results, for runs and reports alike, and how many of them a run reads."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress

from fourgot.messages.notices import notice
from fourgot.messages.search import Result
from fourgot_research.documents.pages import Unreadable
from fourgot_research.run.deadline import Deadline
from fourgot_research.run.feed import Feed
from fourgot_research.sources.inquiry import Inquiry
from fourgot_research.sources.searcher import Searcher
from fourgot_research.sources.sources import Sources, index

PAGES = 4
FOLLOW_UP_PAGES = 2  # on a subject that the thread already has pages on
MORE_PAGES = 3
MORE_PAGES_SHARE = 0.25  # of the time that is left
STRAGGLER_SECONDS = 3


async def find_sources(
    inquiry: Inquiry, searcher: Searcher, sources: Sources, feed: Feed, deadline: Deadline
) -> None:
    """Each step is taken only if the run is not yet sure of the answer."""

    async def read(count: int) -> None:
        if results:
            await feed.eta(3, notice("job-reading-results"))
        if not await read_results(sources, results, count):
            await feed.say(notice("page-is-slow"))

    question = inquiry.question
    if not inquiry.query:
        return
    wants_web = inquiry.request.web or (inquiry.request.context and not question.wants_summary)
    if sources.given and not wants_web and (await sources.rank(question, sources.given)).sure:
        return
    is_known = bool(sources.all and question.subject)
    await feed.say(notice("searching"))
    await feed.eta(2, notice("job-searching"))
    results = await searcher.find(inquiry.query)
    await read(FOLLOW_UP_PAGES if is_known else PAGES)
    if any(sources.is_untried(each.url) for each in results) and not (await sources.rank(question)).sure:
        await feed.say(notice("reading-more"))
        with suppress(TimeoutError):
            async with asyncio.timeout(deadline.seconds_left * MORE_PAGES_SHARE):
                await read(MORE_PAGES)


async def read_results(
    sources: Sources,
    results: Iterable[Result],
    count: int,
    *,
    patience: float = STRAGGLER_SECONDS,
    after_each: Callable[[], Awaitable[None]] | None = None,
) -> bool:
    """Read `count` new results at once. In place of one that cannot be read, the next is taken.

    One slow site must not hold up the rest: the last page gets `patience` seconds. False if it was left.
    """
    waiting = [result for result in results if sources.is_untried(result.url)]
    count, reading = min(count, len(waiting)), set[str]()

    async def read_one() -> None:
        while waiting:
            if sources.is_untried(url := (result := waiting.pop(0)).url):  # another topic may have taken it
                sources.list_result(result)  # the search may have been another process's
                reading.add(url)
                with suppress(Unreadable):
                    source = await sources.read(url, patience / 2)  # a long PDF gives what it has by then
                    if after_each:
                        await after_each()
                    await index(source)  # while the other pages are still being read
                    return

    with suppress(TimeoutError):
        async with asyncio.timeout(None) as limit, asyncio.TaskGroup() as group:
            readers = [group.create_task(read_one()) for _ in range(count)]
            for finished, reader in enumerate(asyncio.as_completed(readers), 1):
                await reader
                if finished == count - 1 and sources.all:
                    limit.reschedule(asyncio.get_running_loop().time() + patience)
    sources.unreadable.update(dict.fromkeys(filter(sources.is_untried, reading), notice("page-was-too-slow")))
    return not limit.expired()
