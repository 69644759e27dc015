"""The path of a run: find sources, then have a model write and check its answer, or else quote."""

import asyncio
from functools import partial

from fourgot.messages.answers import Answer
from fourgot_research.agent.loop import write_answer
from fourgot_research.citations.check import check_answer
from fourgot_research.deep import write_report
from fourgot_research.llm.errors import ModelError
from fourgot_research.llm.session import Model
from fourgot_research.quotes.selection import quote_answer
from fourgot_research.run.state import Research, RunFailure
from fourgot_research.sources.gather import explain_no_sources, find_sources, read_given_sources
from fourgot_research.tool import Tool
from fourgot_research.toolbox.registry import load_tools

QUOTED = "These passages are quoted from the sources."


async def find_answer(research: Research) -> Answer | None:
    """The best answer that can be had in time. None if no source could be read."""
    agent, request, record = research.agent, research.request, research.record
    if request.profile not in agent.config.ai_research.profiles():
        raise RunFailure(f"This instance has no model profile “{request.profile}”. Choose another.")
    agent.reader.warm()
    agent.local_models.warm()
    await record.save()

    answer = None
    try:
        answer = await (write_report(research) if request.depth == "deep" else _answer(research))
    except TimeoutError:
        record.step_down(
            "Time ran out.", f"The run reached max-runtime-seconds ({research.deadline.seconds:g})."
        )
        record.run.stepped_down |= research.writer.available
    if not research.sources.documents:
        record.add_cause(explain_no_sources(research))
        return None
    answer = answer or await _quote(research)
    if not research.writer.is_configured:
        record.note = record.note or "No language model is configured."
    answer.note = f"{record.notes} {answer.note}".strip()
    return answer


async def _answer(research: Research) -> Answer | None:
    agent, writer = research.agent, research.writer
    async with research.deadline.timeout():
        await read_given_sources(research)
        if not writer.available:
            await find_sources(research)
            return None
        _, tools, _ = await asyncio.gather(
            find_sources(research), load_tools(agent.bus, agent.config), writer.prepare()
        )
    agent.local_models.warm("checker")
    research.sources.save_to(research.record.run)  # in case this process dies while the model writes
    research.record.save_soon()
    return await writer.with_fallback(partial(_write_and_check, research, tools))


async def _write_and_check(research: Research, tools: list[Tool], model: Model) -> Answer | None:
    tools = [tool for tool in tools if research.writer.may_see_private or not tool.private]
    async with research.deadline.timeout():
        written = await write_answer(research, model, tools)
    if not (written and research.sources.documents):
        return None
    documents, models = research.sources.documents, research.agent.local_models
    answer = await check_answer(written, documents, models, seconds=research.deadline.seconds_to_end)
    # A small model may write nothing but the number of a source. A tool's bare result is an answer.
    if not any(map(str.isalpha, answer.text)) and all(claim.doubt for claim in answer.claims):
        raise ModelError("empty", "The model's answer had no words.")
    answer.model = model.name
    return answer


async def _quote(research: Research) -> Answer:
    await research.feed.draft("")
    answer = quote_answer(await research.rank())
    if answer.found:
        answer.note = f"{QUOTED} {answer.note}".strip()
    return answer
