"""The steps of a run: find sources and read them, then have a model write and check its answer, or quote."""

import asyncio

from fourgot.messages.answers import Answer
from fourgot.messages.notices import notice
from fourgot.messages.research import ResearchRequest
from fourgot_research.agent.loop import write_answer
from fourgot_research.agent.writer import Writer
from fourgot_research.deep.report import Report
from fourgot_research.deep.steps import write_report
from fourgot_research.quotes.answer import quote_answer
from fourgot_research.quotes.follow_ups import suggest_follow_ups
from fourgot_research.run.deadline import Deadline
from fourgot_research.run.feed import Feed
from fourgot_research.run.record import Record, RunFailure
from fourgot_research.snapshot import Agent
from fourgot_research.sources.gather import find_sources
from fourgot_research.sources.given import read_given
from fourgot_research.sources.inquiry import Inquiry
from fourgot_research.sources.searcher import Searcher
from fourgot_research.sources.sources import Sources
from fourgot_research.tables.answers import answer_from_tables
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
    sources = Sources(agent.reader, agent.local_models, request, record, feed, deadline)
    searcher = Searcher(agent.bus, request.search, agent.config.search.timeout_seconds, sources, record, feed)
    writer = Writer(agent.language_models, request, sources, record, feed, deadline)
    inquiry = await read_given(request, agent.database, sources, record, feed, deadline)

    answer = None
    try:
        if request.depth == "deep":
            report = Report(inquiry, sources, agent.config.ai_research.deep.max_pages, record, feed)
            answer = await write_report(report, searcher, writer, deadline)
        else:
            context = ToolContext(agent.bus, feed, sources, searcher, deadline, record.run.friction)
            answer = await _answer(agent, inquiry, writer, context, record)
    except TimeoutError:
        record.step_down(notice("time-ran-out"), deadline.cause)
        record.run.stepped_down |= writer.available
    if not sources.all and inquiry.is_library_only:
        return Answer("", found=False, sure=False, notices=[notice("nothing-in-the-library")])
    if not sources.all:
        record.add_cause(searcher.why_nothing_was_read())
        return None

    if answer is None:
        await feed.draft("")
        answer = await _compute(inquiry, sources) or await _quote(inquiry, sources, record)
    if inquiry.is_kept_off_the_web and not answer.sure:
        answer.notices.append(notice("web-not-searched"))
    answer.notices[:0] = [*sources.cut_short(answer), *record.notices]
    return answer


async def _answer(
    agent: Agent, inquiry: Inquiry, writer: Writer, context: ToolContext, record: Record
) -> Answer | None:
    """Gather sources, and have a model write from them. None leaves the answer to quotes."""
    sources, deadline = context.sources, context.deadline
    if not (computed := await _compute(inquiry, sources)):
        await sources.index_files()
    async with deadline.timeout(), asyncio.TaskGroup() as group:
        if not computed:
            group.create_task(find_sources(inquiry, context.searcher, sources, context.feed, deadline))
        model = await writer.prepare()
        tools = await load_tools(agent.bus, agent.config, inquiry.request.search) if model else []
    if model is None or (computed and not model.calls_tools):  # it would guess the figure from a few rows
        return computed
    if answer := await write_answer(inquiry, writer, tools, context, record):
        answer.follow_ups = suggest_follow_ups(sources.last_ranking) if sources.last_ranking else []
    used_table = any(step.tool == "table" for step in record.run.details.trace)
    has_guessed = computed and (not model.calls_tools or (computed.found and not used_table))
    return computed if has_guessed else answer


async def _compute(inquiry: Inquiry, sources: Sources) -> Answer | None:
    typed, earlier = inquiry.request.question, inquiry.question.earlier
    return await asyncio.to_thread(answer_from_tables, typed, sources.all, earlier)


async def _quote(inquiry: Inquiry, sources: Sources, record: Record) -> Answer:
    ranking = await sources.rank(inquiry.question)
    answer = quote_answer(ranking, brief=inquiry.wants_shorter)
    answer.follow_ups = suggest_follow_ups(ranking)
    if answer.found and record.run.stepped_down:
        answer.notices.insert(0, notice("quoted-instead"))
    return answer
