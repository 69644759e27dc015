"""The order of a report's steps, and its end when it is stopped or short of time."""

import asyncio
from contextlib import suppress

from fourgot.messages.answers import Answer
from fourgot.messages.notices import notice
from fourgot_research.agent.writer import Writer
from fourgot_research.deep.assembly import assemble
from fourgot_research.deep.planning import further_topics, outline, plan
from fourgot_research.deep.report import UNREAD, Report, Topic
from fourgot_research.deep.writing import write_sections
from fourgot_research.run.deadline import Deadline
from fourgot_research.sources.gather import read_results
from fourgot_research.sources.searcher import Searcher

RESULTS = 20  # of each search
OVERVIEW_PAGES = 6
TOPIC_PAGES = 4
MORE_PAGES = 2  # for a topic that is not sure of its answer
MIN_PAGES = 10
PACED_SECONDS = 30  # a report's searches come all at once, which is more than a paced engine takes
STRAGGLER_SECONDS = 15
READING_SHARE = 0.5  # of the time that the first pages leave; a model needs the rest to write
ASSEMBLY_SHARE = 0.1
ASSEMBLY_SECONDS = 20
STOPPING_SECONDS = 2


async def write_report(
    report: Report, searcher: Searcher, writer: Writer, deadline: Deadline
) -> Answer | None:
    """None if no source could be read."""
    work = asyncio.create_task(_work(report, searcher, writer, deadline))
    stop = asyncio.create_task(deadline.stopped.wait())
    try:
        seconds = deadline.seconds_left - min(ASSEMBLY_SECONDS, deadline.seconds * ASSEMBLY_SHARE)
        done, _ = await asyncio.wait([work, stop], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        work.cancel()
        stop.cancel()
        await asyncio.wait([work])
    if work in done:
        work.result()
    elif stop in done:
        report.record.remark(notice("report-stopped-early"))
    else:
        report.record.step_down(notice("report-out-of-time"), deadline.cause)
    if not report.sources.all:
        return None

    seconds = STOPPING_SECONDS if stop in done else ASSEMBLY_SECONDS
    if report.progress.stage == "planning":  # so that it can name the parts that it did not come to
        ranking = await report.sources.rank(report.inquiry.question, seconds=0)
        report.progress.topics += await asyncio.to_thread(outline, report, ranking)
    answer = await assemble(report, min(seconds, deadline.seconds_left))
    report.progress.stage = "done"
    for topic in report.topics:
        topic.state = "waiting" if topic.state in UNREAD else "done"
    await report.show()
    return answer


async def _work(report: Report, searcher: Searcher, writer: Writer, deadline: Deadline) -> None:
    await report.save()
    if report.progress.stage != "writing":
        await _read_for(report, searcher, [report.main], OVERVIEW_PAGES)
        with suppress(TimeoutError):
            async with asyncio.timeout(deadline.seconds_left * READING_SHARE if writer.available else None):
                await _plan_and_read(report, searcher, writer)
        report.progress.stage = "writing"
        await report.save()
    if report.sources.all and writer.available:
        await write_sections(report, writer)


async def _plan_and_read(report: Report, searcher: Searcher, writer: Writer) -> None:
    progress = report.progress
    if progress.stage == "planning":
        await report.feed.say(notice("planning-the-report"))
        progress.topics += await plan(report, writer)
        progress.stage = "reading"
        await report.save()
    await _read_for(report, searcher, report.subtopics, TOPIC_PAGES)
    if not progress.has_looked_again:
        await report.feed.say(notice("looking-for-gaps"))
        rankings = [await report.rank(topic, report.plan_sources) for topic in report.topics]
        async with asyncio.TaskGroup() as group:
            for topic, ranking in zip(report.topics, rankings, strict=True):
                group.create_task(_read(report, topic, 0 if ranking.sure else MORE_PAGES))
        progress.topics += await further_topics(report, writer, rankings)
        progress.has_looked_again = True
        await report.save()
    await _read_for(report, searcher, report.subtopics, TOPIC_PAGES)
    for topic in report.topics:  # they may share their results, or have few that can be read
        await _read(report, topic, MIN_PAGES - report.pages)


async def _read_for(report: Report, searcher: Searcher, topics: list[Topic], pages: int) -> None:
    """Read `pages` for each topic that has not had its turn, or fewer, to leave some for later."""
    waiting = [topic for topic in topics if topic.state in UNREAD]
    share = max(1, min(pages, report.pages_left // (len(waiting) + 1)))

    async def search_and_read(topic: Topic) -> None:
        topic.state = "reading"
        if topic.query and topic.results is None:
            await report.show()
            await report.feed.say(notice("searching-for", query=topic.query))
            topic.results = await searcher.find(topic.query, RESULTS, patience=PACED_SECONDS)
            await report.save()
        await _read(report, topic, share - topic.pages)
        topic.state = "read"
        await report.save()

    async with asyncio.TaskGroup() as group:
        for topic in waiting:
            group.create_task(search_and_read(topic))


async def _read(report: Report, topic: Topic, count: int) -> None:
    async def count_page() -> None:
        topic.pages += 1
        await report.save()

    with report.reserve(count) as allowed:
        await read_results(
            report.sources, topic.results or [], allowed, patience=STRAGGLER_SECONDS, after_each=count_page
        )
