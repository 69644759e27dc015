"""The agent loop. It steps down from tools to one plain request, and then to the next model."""

from dataclasses import replace
from functools import partial

from fourgot.messages.answers import Answer
from fourgot.messages.notices import notice
from fourgot_research.agent.prompts import Prompts
from fourgot_research.agent.writer import Writer
from fourgot_research.llm.errors import ModelError
from fourgot_research.llm.reply import Reply
from fourgot_research.llm.session import Model
from fourgot_research.run.record import Record
from fourgot_research.sources.inquiry import Inquiry
from fourgot_research.tables.sheets import has_table
from fourgot_research.tool import Tool
from fourgot_research.toolbox.calls import Toolbox
from fourgot_research.toolbox.context import ToolContext
from fourgot_research.toolbox.conversation import Conversation, Turn

LAST_SHARE_OF_TIME = 1 / 3  # is for writing the answer
WRITING_SECONDS = 8
MAY_WORK_WITHOUT_TOOLS = ("overflow", "no-tools", "bad-call", "broken", "refused", "empty", "loop")


async def write_answer(
    inquiry: Inquiry, writer: Writer, tools: list[Tool], context: ToolContext, record: Record
) -> Answer | None:
    """The checked answer of the first model that gives one. None if none does, or no source was read."""
    from fourgot_research.citations.check import check_answer  # only a written answer needs its 3 MB

    sources, deadline = context.sources, context.deadline
    sources.models.warm("checker")
    record.save_soon()  # in case this process dies while the model writes

    async def write_and_check(model: Model) -> Answer | None:
        # Each model begins its own conversation: another's turns hold what only that provider may see.
        allowed = [tool for tool in tools if writer.may_see_private or not tool.private]
        allowed = [tool for tool in allowed if tool.name != "table" or has_table(sources.all)]
        toolbox = Toolbox(allowed, replace(context, conversation=Conversation()), record.run.details.trace)
        async with deadline.timeout():
            written = await _write(inquiry, writer, model, toolbox, record)
        if not written:
            return None
        answer = await check_answer(
            written,
            sources.all,
            sources.models,
            deadline.seconds_to_end,
            question=inquiry.question.standalone,
        )
        # A small model may write nothing but the number of a source. A tool's bare result is an answer.
        if not any(map(str.isalpha, answer.text)) and all(claim.doubt for claim in answer.claims):
            raise ModelError("empty", "The model's answer had no words.")
        answer.model = model.name
        return answer

    return await writer.with_fallback(write_and_check)


async def _write(
    inquiry: Inquiry, writer: Writer, model: Model, toolbox: Toolbox, record: Record
) -> str | None:
    """The model's Markdown, or ModelError."""
    feed, sources = toolbox.context.feed, toolbox.context.sources
    prompts = Prompts(writer.metaprompt(), inquiry, toolbox.context.conversation)
    await feed.say(notice("working-on-the-answer"))
    reply, lost_tools = None, False
    try:
        reply = await _with_tools(writer, model, prompts, toolbox)
    except ModelError as error:
        if error.kind not in MAY_WORK_WITHOUT_TOOLS:
            raise
        lost_tools = True
        await feed.say(notice("going-on-without-tools", reason=writer.step_down(error)))
    if not sources.all:
        return None
    if reply is None:
        await feed.eta(WRITING_SECONDS, notice("job-writing"))
        prompt = partial(prompts.plain, await sources.rank(inquiry.question))
        reply = await writer.ask(model, prompt, toolbox.names)
    if lost_tools:
        record.reasons.append(notice("written-without-tools"))
    writer.report_cut_off(reply)
    await feed.draft(reply.text)
    return reply.text


async def _with_tools(writer: Writer, model: Model, prompts: Prompts, toolbox: Toolbox) -> Reply | None:
    """None when steps or time run low before the model has answered."""
    if not model.calls_tools:
        raise ModelError("no-tools", "The model's server has said that it cannot call tools.")
    context = toolbox.context
    turns, deadline = context.conversation.turns, context.deadline
    ranking = await context.sources.rank(prompts.inquiry.question)  # later pages come as tools' results
    for _ in range(model.settings.max_steps - 1):  # the last step is the plain request
        if toolbox.is_stuck or deadline.seconds_left < deadline.seconds * LAST_SHARE_OF_TIME:
            break
        await context.feed.eta(WRITING_SECONDS, notice("job-asking-the-model"))
        prompt = partial(prompts.with_tools, ranking, context.sources.unread, toolbox.offered)
        reply = await writer.ask(model, prompt, toolbox.names)
        if not reply.calls:
            return reply
        await context.feed.draft("")
        if not turns:  # the window is known by now, and chunks must not move later
            context.chunk_bytes = min(context.chunk_bytes, model.prompt_bytes // 4)
        turns.append(Turn(reply.as_sent(), await toolbox.run(reply.calls)))
    return None
