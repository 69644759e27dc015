"""The order of a report's steps, and its end when it is stopped or short of time."""

import asyncio
from contextlib import suppress

from fourgot.messages.answers import Answer
from fourgot_research.deep.assembly import assemble
from fourgot_research.deep.planning import look_again, plan
from fourgot_research.deep.reading import read_enough, read_for
from fourgot_research.deep.report import UNREAD, Report
from fourgot_research.deep.writing import write_sections
from fourgot_research.run.state import Research
from fourgot_research.sources.gather import read_given_sources

OVERVIEW_PAGES = 6
READING_SHARE = 0.5  # of the time that the first pages leave; a model needs the rest to write
ASSEMBLY_SHARE = 0.1
ASSEMBLY_SECONDS = 20
STOPPING_SECONDS = 2

STOPPED = "The report was stopped early. This is what it had found."


async def write_report(research: Research) -> Answer | None:
    """None if no source could be read."""
    async with research.deadline.timeout():
        await read_given_sources(research)
    report = Report(research)
    reserved = min(ASSEMBLY_SECONDS, research.deadline.seconds * ASSEMBLY_SHARE)
    work, stop = asyncio.create_task(_work(report)), asyncio.create_task(research.stopping.wait())
    try:
        seconds = research.deadline.seconds_left - reserved
        done, _ = await asyncio.wait([work, stop], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        work.cancel()
        stop.cancel()
        await asyncio.wait([work])
    if work in done:
        work.result()
    elif stop in done:
        research.record.note = f"{research.record.note} {STOPPED}".strip()
    else:
        limit = f"The report reached its max-runtime-seconds ({research.deadline.seconds:g})."
        research.record.step_down("Time ran out before the report was complete.", limit)
    if not research.sources.documents:
        return None

    seconds = STOPPING_SECONDS if stop in done else ASSEMBLY_SECONDS
    answer = await assemble(report, min(seconds, research.deadline.seconds_left))
    report.progress.stage = "done"
    for topic in report.progress.topics:
        topic.state = "waiting" if topic.state in UNREAD else "done"
    await report.show()
    return answer


async def _work(report: Report) -> None:
    research, progress = report.research, report.progress
    await report.save()
    if progress.stage != "writing":
        await read_for(report, [report.main], OVERVIEW_PAGES)
        seconds = research.deadline.seconds_left * READING_SHARE if research.writer.available else None
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await _plan_and_read(report)
        progress.stage = "writing"
        await report.save()
    if research.sources.documents:
        await write_sections(report)


async def _plan_and_read(report: Report) -> None:
    progress = report.progress
    if progress.stage == "planning":
        progress.topics += await plan(report)
        progress.stage = "reading"
        await report.save()
    await read_for(report, report.subtopics)
    if not progress.has_looked_again:
        progress.topics += await look_again(report)
        progress.has_looked_again = True
        await report.save()
    await read_for(report, report.subtopics)
    await read_enough(report)
