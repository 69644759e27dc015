"""The agent loop, for one model. It steps down from tools to one plain request."""

import logging
from functools import partial

from fourgot.errors import OperatorError
from fourgot.messages.plugins import RUN_LUA
from fourgot.messages.search import CALCULATE
from fourgot_research.agent.conversation import Conversation, Turn
from fourgot_research.agent.metaprompt import default_metaprompt, read_metaprompt
from fourgot_research.agent.prompts import Prompts
from fourgot_research.agent.reasons import CUT_OFF
from fourgot_research.llm.errors import ModelError
from fourgot_research.llm.reply import Reply
from fourgot_research.llm.session import Model
from fourgot_research.run.state import Research
from fourgot_research.tool import REPLY_SECONDS, Tool
from fourgot_research.toolbox.calls import Toolbox
from fourgot_research.toolbox.context import ToolContext

log = logging.getLogger(__name__)

LAST_SHARE_OF_TIME = 1 / 3  # is for writing the answer
WRITING_SECONDS = 8
CALCULATE_SECONDS = 10
MAY_WORK_WITHOUT_TOOLS = ("overflow", "no-tools", "bad-call", "broken", "refused", "empty", "loop")


async def write_answer(research: Research, model: Model, tools: list[Tool]) -> str | None:
    """The model's answer in Markdown; None if it had no source to go by. Raises ModelError."""
    # Each model begins its own conversation: another's turns hold what only that provider may see.
    prompts = Prompts(_metaprompt(research), research.request.question, research.earlier, Conversation())
    record, feed = research.record, research.feed
    await feed.say("Working on the answer.")
    reply, lost_tools = None, False
    try:
        reply = await _with_tools(research, model, prompts, tools)
    except ModelError as error:
        if error.kind not in MAY_WORK_WITHOUT_TOOLS:
            raise
        lost_tools = True
        research.writer.step_down(error)
        await feed.say(f"{record.note} Answering from the pages that were read.")
    if not research.sources.documents:
        return None
    if reply is None:
        await feed.eta(WRITING_SECONDS, "writing the answer")
        prompt = partial(prompts.plain, await research.rank())
        reply = await research.writer.ask(model, prompt, [tool.name for tool in tools])
        record.note += " This answer was written without tools." if lost_tools else ""
    if reply.finish_reason in CUT_OFF:
        note, cause = CUT_OFF[reply.finish_reason]
        record.step_down(f"{record.note} {note}".strip(), cause)
    await feed.draft(reply.text)
    return reply.text


async def _with_tools(research: Research, model: Model, prompts: Prompts, tools: list[Tool]) -> Reply | None:
    """None when steps or time run low before the model has answered."""
    if not model.calls_tools:
        raise ModelError("no-tools", "The model's server has said that it cannot call tools.")
    conversation, deadline = prompts.conversation, research.deadline
    context = _tool_context(research, conversation)
    toolbox = Toolbox(tools, context, research.record.run.details.trace)
    ranking = await research.rank()  # what is read later comes to the model as a tool's result
    for _ in range(model.settings.max_steps - 1):  # the last step is the plain request
        if toolbox.is_stuck or deadline.seconds_left < deadline.seconds * LAST_SHARE_OF_TIME:
            break
        await research.feed.eta(WRITING_SECONDS, "asking the model")
        prompt = partial(prompts.with_tools, ranking, research.sources.unread, toolbox.offered)
        reply = await research.writer.ask(model, prompt, [tool.name for tool in tools])
        if not reply.calls:
            return reply
        await research.feed.draft("")
        if not conversation.turns:  # the window is known by now, and chunks must not move later
            context.chunk_bytes = min(context.chunk_bytes, model.prompt_bytes // 4)
        conversation.turns.append(Turn(reply.as_sent(), await toolbox.run(reply.calls)))
    return None


def _tool_context(research: Research, conversation: Conversation) -> ToolContext:
    bus = research.agent.bus
    return ToolContext(
        research.feed,
        research.sources,
        research.searcher,
        conversation,
        research.deadline,
        research.record.run.friction,
        calculate=lambda expression: bus.call(CALCULATE, expression, timeout=CALCULATE_SECONDS),
        run_lua=lambda request: bus.call(RUN_LUA, request, timeout=request.seconds + REPLY_SECONDS),
    )


def _metaprompt(research: Research) -> str:
    try:
        return read_metaprompt(research.agent.data)
    except OperatorError as error:
        log.error("using the default metaprompt", extra={"reason": str(error)})
        research.record.add_cause(f"{error}; the default was used.")
        return default_metaprompt()
