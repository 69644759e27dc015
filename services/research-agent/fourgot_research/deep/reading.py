"""Searching and reading for a report's topics, side by side and within its limit of pages."""

import asyncio
import time
from collections.abc import Iterator

from fourgot.bus import BusError
from fourgot.messages.search import Result
from fourgot_research.deep.report import UNREAD, Report, Topic
from fourgot_research.documents.pages import Unreadable
from fourgot_research.sources.searcher import Searcher

RESULTS = 20  # of each search
TOPIC_PAGES = 4
MIN_PAGES = 10
PACED_SECONDS = 30
PAUSE_SECONDS = 2


async def read_for(report: Report, topics: list[Topic], pages: int = TOPIC_PAGES) -> None:
    """Read `pages` for each topic that has not had its turn, or fewer, to leave some for later."""
    waiting = [topic for topic in topics if topic.state in UNREAD]
    share = max(1, min(pages, report.pages_left // (len(waiting) + 1)))
    async with asyncio.TaskGroup() as group:
        for topic in waiting:
            group.create_task(_read_topic(report, topic, share))


async def read_enough(report: Report) -> None:
    """Topics may share their results, or have few that can be read."""
    for topic in report.progress.topics:
        await read_results(report, topic, MIN_PAGES - report.pages.total())


async def read_results(report: Report, topic: Topic, count: int) -> None:
    """Read `count` new results at once. In place of one that cannot be read, the next is taken."""
    results = iter(topic.results or [])
    async with asyncio.TaskGroup() as group:
        for _ in range(count):
            group.create_task(_read_next(report, topic, results))


async def _read_topic(report: Report, topic: Topic, pages: int) -> None:
    topic.state = "reading"
    if topic.results is None:
        await report.show()
        topic.results = await _search(report, topic.query)
        await report.save()
    await read_results(report, topic, pages - report.pages[topic.title])
    topic.state = "read"
    await report.save()


async def _search(report: Report, query: str) -> list[Result]:
    research = report.research
    if not (report.may_search and query):
        return []
    await research.feed.say(f"Searching for “{query}”.")
    try:
        found = await _search_when_there_is_a_turn(research.searcher, query)
    except BusError as error:
        failure = f"A search failed: {error}."
        research.record.step_down(failure, failure)
        await research.feed.say(failure)
        return []
    return [result for number, result in found if research.sources.document(number) is None]


async def _search_when_there_is_a_turn(searcher: Searcher, query: str) -> list[tuple[int, Result]]:
    """A report's searches come all at once, which is more than a paced engine takes."""
    give_up = time.monotonic() + PACED_SECONDS
    while not (found := await searcher.search(query, count=RESULTS)) and time.monotonic() < give_up:
        if all(report.outcome != "paced" for report in searcher.reports.values()):
            break
        await asyncio.sleep(PAUSE_SECONDS)
    return found


async def _read_next(report: Report, topic: Topic, results: Iterator[Result]) -> None:
    sources, tried = report.research.sources, report.progress.tried
    while report.pages_left > 0 and (result := next(results, None)):
        if result.url in tried or result.url in report.reading:
            continue
        report.reading.add(result.url)
        sources.list_result(result)  # the search may have been another process's
        try:
            await sources.read(result.url)
        except Unreadable:
            tried[result.url] = None
        else:
            tried[result.url] = topic.title
        finally:
            report.reading.remove(result.url)
        await report.save()
        if tried[result.url]:
            return
