"""The model's part of a report: a section for each sub-question, the summary and the disagreements."""

import asyncio
from collections.abc import Callable
from functools import partial

import regex

from fourgot.messages.notices import notice
from fourgot_research.agent.writer import Writer
from fourgot_research.deep import prompts
from fourgot_research.deep.report import Report, Section, Topic
from fourgot_research.llm.reply import Message

AT_ONCE = 2  # more would soon meet a provider's rate limit
CHECKING_SECONDS = 30

HEADING = regex.compile(r"(?m)\A(?:#{1,6} .*\n+)+|^#{1,6} +(?=\S)")


async def write_sections(report: Report, writer: Writer) -> None:
    progress = report.progress
    report.sources.models.warm("checker")
    await report.feed.say(notice("writing-the-report"))
    turns = asyncio.Semaphore(AT_ONCE)

    async def write_topic(topic: Topic) -> None:
        async with turns:
            if topic.section is None and writer.available:
                topic.state = "writing"
                await report.show()
                topic.section = await _write(writer, await _prompt_for(report, topic))
                await report.save()
        await check(report, topic.section, CHECKING_SECONDS)
        topic.state = "done"
        await report.save()

    async with asyncio.TaskGroup() as group:
        for topic in report.subtopics:
            group.create_task(write_topic(topic))
    if progress.disagreements is None and writer.available and len(report.sources.all) > 1:
        rankings = [await report.rank(topic) for topic in progress.topics]
        progress.disagreements = await _write(writer, partial(prompts.disagreements, report, rankings))
        await report.save()
    await check(report, progress.disagreements, CHECKING_SECONDS)
    await write_topic(report.main)


async def check(report: Report, section: Section | None, seconds: float) -> None:
    if section and section.checked is None:
        from fourgot_research.citations.check import check_answer  # only a written answer needs its 3 MB

        section.checked = await check_answer(
            section.draft, report.sources.all, report.sources.models, seconds
        )


async def _prompt_for(report: Report, topic: Topic) -> Callable[[int], list[Message]]:
    drafts = {
        each.title: each.section.draft
        for each in report.subtopics
        if each.section and each.section.checked and each.section.checked.found
    }
    if topic is report.main and drafts:
        return partial(prompts.summary, report, drafts)
    return partial(prompts.section, report, topic, await report.rank(topic))


async def _write(writer: Writer, prompt: Callable[[int], list[Message]]) -> Section | None:
    reply = await writer.complete(prompt)
    if reply is None:
        return None
    writer.report_cut_off(reply)
    return Section(HEADING.sub("", reply.text), reply.model)  # the report has its own headings
