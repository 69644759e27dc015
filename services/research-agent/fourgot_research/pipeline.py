"""The steps of a run: find sources and read them, then have a model write and check its answer, or quote."""

import asyncio

from fourgot.messages.answers import Answer
from fourgot.messages.notices import notice
from fourgot.messages.research import ResearchRequest
from fourgot_research.agent.loop import write_answer
from fourgot_research.agent.writer import Writer
from fourgot_research.deep.report import Report
from fourgot_research.deep.steps import write_report
from fourgot_research.quotes.selection import quote_answer
from fourgot_research.run.deadline import Deadline
from fourgot_research.run.feed import Feed
from fourgot_research.run.record import Record, RunFailure
from fourgot_research.snapshot import Agent
from fourgot_research.sources.gather import find_sources
from fourgot_research.sources.given import read_given
from fourgot_research.sources.inquiry import Inquiry
from fourgot_research.sources.searcher import Searcher
from fourgot_research.sources.sources import Sources
from fourgot_research.toolbox.context import ToolContext
from fourgot_research.toolbox.registry import load_tools


async def find_answer(
    agent: Agent, request: ResearchRequest, record: Record, feed: Feed, deadline: Deadline
) -> Answer | None:
    """The best answer that can be had in time. None if no source could be read."""
    if request.profile not in agent.config.ai_research.profiles():
        raise RunFailure(notice("no-such-profile", profile=request.profile))
    agent.warm()
    await record.save()
    sources = Sources(agent.reader, agent.local_models, request.search.lens, record, feed, deadline)
    searcher = Searcher(agent.bus, request.search, agent.config.search.timeout_seconds, sources, record, feed)
    writer = Writer(agent.language_models, request, sources, record, feed, deadline)
    inquiry = await read_given(request, agent.database, sources, record, feed, deadline)

    answer = None
    try:
        if request.depth == "deep":
            report = Report(inquiry, sources, agent.config.ai_research.deep.max_pages, record, feed)
            answer = await write_report(report, searcher, writer, deadline)
        elif not writer.available:
            async with deadline.timeout():
                await find_sources(inquiry, searcher, sources, feed, deadline)
        else:
            async with deadline.timeout():
                _, tools, _ = await asyncio.gather(
                    find_sources(inquiry, searcher, sources, feed, deadline),
                    load_tools(agent.bus, agent.config, request.search),
                    writer.prepare(),
                )
            context = ToolContext(agent.bus, feed, sources, searcher, deadline, record.run.friction)
            answer = await write_answer(inquiry, writer, tools, context, record)
    except TimeoutError:
        record.step_down(notice("time-ran-out"), deadline.cause)
        record.run.stepped_down |= writer.available

    if not sources.all:
        record.add_cause(searcher.why_nothing_was_read())
        return None
    answer = answer or await _quote(inquiry, sources, record, feed)
    if inquiry.is_kept_off_the_web and not (answer.found and answer.sure):
        answer.notices.append(notice("web-not-searched"))
    answer.notices[:0] = record.notices
    return answer


async def _quote(inquiry: Inquiry, sources: Sources, record: Record, feed: Feed) -> Answer:
    await feed.draft("")
    answer = quote_answer(await sources.rank(inquiry.question))
    if answer.found and record.run.stepped_down:
        answer.notices.insert(0, notice("quoted-instead"))
    return answer
