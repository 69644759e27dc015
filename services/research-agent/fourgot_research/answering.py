"""From a question to the best answer that can be had: the model's, or else quoted passages."""

import asyncio

from fourgot.messages.answers import Answer
from fourgot.store.runs import RunOutcome
from fourgot_research.asking import meet_model
from fourgot_research.evidence import check_citations, quote
from fourgot_research.gathering import gather_sources
from fourgot_research.loop import REASONS, write_answer
from fourgot_research.mcp_tools import mcp_tools
from fourgot_research.record import logging_failure
from fourgot_research.state import Failure, Research
from fourgot_research.toolbox import Toolbox

QUOTING_SECONDS = 0.3  # kept back from the deadline
QUOTED = "These passages are quoted from the sources."


async def answer(research: Research) -> tuple[RunOutcome, Answer | None]:
    await research.feed.say("Going back to the sources." if research.request.parent else "Searching.")
    written = None
    try:
        async with asyncio.timeout(research.seconds_left - QUOTING_SECONDS):
            await _recall_parent(research)
            written = await _write(research)
    except TimeoutError:
        limit = research.agent.config.ai_research.max_runtime_seconds
        research.step_down("Time ran out.", f"The run reached max-runtime-seconds ({limit:g}).")

    documents = research.library.documents
    if not documents:
        return "no-sources", None
    if written:
        checked = await asyncio.to_thread(check_citations, written, documents)
        if _says_something(checked):
            checked.note = f"{research.note} {checked.note}".strip()
            return "answered", checked
        research.step_down(REASONS["empty"], "The model's answer had no words.")
    await research.feed.draft("")
    quoted = await asyncio.to_thread(quote, research.request.question, documents)
    quoted.note = f"{research.note} {quoted.note or QUOTED}".strip()
    return "quoted", quoted


def _says_something(checked: Answer) -> bool:
    """A small model may write nothing but the number of a source. A tool's bare result is an answer."""
    return any(map(str.isalpha, checked.text)) or any(not claim.doubt for claim in checked.claims)


async def _recall_parent(research: Research) -> None:
    request = research.request
    if request.parent is None:
        return
    research.parent = await logging_failure(research.agent.runs.get(request.parent))
    if research.parent is None:
        raise Failure("The run that this question follows could not be opened. Ask it as a new question.")
    earlier = research.parent.details
    research.record.run.details.first_question = earlier.first_question or research.parent.question
    await research.library.inherit(research.parent)


async def _write(research: Research) -> str | None:
    agent = research.agent
    if agent.endpoint is None:
        await gather_sources(research)
        if research.library.documents:
            research.note = "No language model is configured."
        return None
    research.record.run.details.model = agent.endpoint.model
    _, model, tools = await asyncio.gather(
        gather_sources(research), meet_model(agent, agent.endpoint), mcp_tools(agent.bus)
    )
    return await write_answer(research, model, Toolbox(research, tools))
