"""The model's part of a report: a section for each sub-question, the summary and the disagreements."""

import asyncio
from collections.abc import Callable
from functools import partial

import regex

from fourgot_research.agent.reasons import CUT_OFF
from fourgot_research.citations.check import check_answer
from fourgot_research.deep import prompts
from fourgot_research.deep.report import Report, Section, Topic
from fourgot_research.llm.reply import Message

AT_ONCE = 2  # more would soon meet a provider's rate limit
CHECKING_SECONDS = 30

HEADING = regex.compile(r"(?m)\A(?:#{1,6} .*\n+)+|^#{1,6} +(?=\S)")


async def write_sections(report: Report) -> None:
    research, progress = report.research, report.progress
    if research.writer.available:
        research.agent.local_models.warm("checker")
        await research.feed.say("Writing the report.")
    turns = asyncio.Semaphore(AT_ONCE)

    async def write_topic(topic: Topic) -> None:
        async with turns:
            if topic.section is None and research.writer.available:
                topic.state = "writing"
                await report.show()
                topic.section = await _write(report, await _prompt_for(report, topic))
                await report.save()
        await check(report, topic.section, CHECKING_SECONDS)
        topic.state = "done"
        await report.save()

    async with asyncio.TaskGroup() as group:
        for topic in report.subtopics:
            group.create_task(write_topic(topic))
    if progress.disagreements is None and research.writer.available and len(research.sources.documents) > 1:
        rankings = [await report.rank(topic) for topic in progress.topics]
        progress.disagreements = await _write(report, partial(prompts.disagreements, report.main, rankings))
        await report.save()
    await check(report, progress.disagreements, CHECKING_SECONDS)
    await write_topic(report.main)


async def check(report: Report, section: Section | None, seconds: float) -> None:
    research = report.research
    if section and section.checked is None:
        section.checked = await check_answer(
            section.draft, research.sources.documents, research.agent.local_models, seconds
        )


async def _prompt_for(report: Report, topic: Topic) -> Callable[[int], list[Message]]:
    drafts = {
        each.title: each.section.draft
        for each in report.subtopics
        if each.section and each.section.checked and each.section.checked.found
    }
    if topic is report.main and drafts:
        return partial(prompts.summary, report.main, drafts)
    return partial(prompts.section, report.main, topic, await report.rank(topic))


async def _write(report: Report, prompt: Callable[[int], list[Message]]) -> Section | None:
    reply = await report.research.writer.complete(prompt)
    if reply is None:
        return None
    note, _ = CUT_OFF.get(reply.finish_reason or "", ("", ""))
    return Section(HEADING.sub("", reply.text), reply.model, note)  # the report has its own headings
