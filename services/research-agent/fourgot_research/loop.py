"""The agent loop. It steps down from tools to one plain request, and from there to no model at all."""

import logging
from functools import partial

from fourgot.errors import OperatorError
from fourgot_research.asking import ask
from fourgot_research.conversation import Turn
from fourgot_research.metaprompt import default_metaprompt, read_metaprompt
from fourgot_research.model.errors import Kind, ModelError
from fourgot_research.model.reply import Reply
from fourgot_research.model.session import Model
from fourgot_research.prompting import plain_prompt, tool_prompt
from fourgot_research.state import Research
from fourgot_research.toolbox import Toolbox

log = logging.getLogger(__name__)

LAST_SHARE_OF_TIME = 1 / 3  # is for writing the answer
WRITING_SECONDS = 8

# For the visitor. What the provider said goes to the admin alone.
REASONS: dict[Kind, str] = {
    "key": "The model's provider refused this instance's API key.",
    "credit": "This instance's credit with the model's provider is used up.",
    "model": "The provider does not have the configured model.",
    "rate-limit": "The model's rate limit was reached.",
    "budget": "Today's token budget is used up.",
    "unreachable": "The model could not be reached.",
    "overflow": "The model's context window is too small.",
    "no-tools": "The model cannot call tools.",
    "bad-call": "The model could not call its tools.",
    "broken": "The model's server failed.",
    "refused": "The model's provider refused the request.",
    "empty": "The model wrote no answer.",
    "loop": "The model kept repeating itself.",
}
MAY_WORK_WITHOUT_TOOLS = ("overflow", "no-tools", "bad-call", "broken", "refused", "empty", "loop")


async def write_answer(research: Research, model: Model, toolbox: Toolbox) -> str | None:
    """The model's answer in Markdown, or None if there is none to be had."""
    metaprompt = _metaprompt(research)
    await research.feed.say("Working on the answer.")
    try:
        if answer := await _with_tools(research, model, toolbox, metaprompt):
            return answer
    except ModelError as error:
        _step_down(research, error)
        if error.kind not in MAY_WORK_WITHOUT_TOOLS:
            return None
        await research.feed.say(f"{research.note} Answering from the pages that were read.")
    if not research.library.documents:
        return None
    try:
        await research.feed.eta(WRITING_SECONDS, "writing the answer")
        reply = await ask(research, model, partial(plain_prompt, research, metaprompt), toolbox.names)
    except ModelError as error:
        _step_down(research, error)
        return None
    research.note += " This answer was written without tools." if research.note else ""
    return await _final(research, reply)


async def _with_tools(research: Research, model: Model, toolbox: Toolbox, metaprompt: str) -> str | None:
    """None when steps or time run low before the model has answered."""
    settings, documents = research.agent.config.ai_research, research.library.documents
    if not model.calls_tools:
        raise ModelError("no-tools", "The model's server has said that it cannot call tools.")
    for _ in range(settings.max_steps - 1):  # the last step is the plain request
        if (
            toolbox.going_in_circles
            or research.seconds_left < settings.max_runtime_seconds * LAST_SHARE_OF_TIME
        ):
            break
        await research.feed.eta(WRITING_SECONDS, "asking the model")
        prompt = partial(tool_prompt, research, metaprompt, documents, toolbox.offered)
        reply = await ask(research, model, prompt, toolbox.names)
        if not reply.calls:
            return await _final(research, reply)
        await research.feed.draft("")
        if not research.conversation.turns:  # the window is known by now, and chunks must not move later
            research.chunk_bytes = min(research.chunk_bytes, model.prompt_bytes // 4)
        research.conversation.turns.append(Turn(reply.as_sent(), await toolbox.run(reply.calls)))
    return None


async def _final(research: Research, reply: Reply) -> str:
    if reply.finish_reason == "length":
        research.step_down(
            "The answer was cut off at the model's output limit.", "max-output-tokens was reached."
        )
    if research.library.documents:
        await research.feed.draft(reply.text)
    return reply.text


def _step_down(research: Research, error: ModelError) -> None:
    research.step_down(REASONS[error.kind], str(error))
    # Other errors may quote the prompt, and with it the question.
    cause = {"cause": str(error)} if error.kind in ("key", "credit", "model", "unreachable", "budget") else {}
    log.warning("research stepped down", extra={"reason": error.kind, **cause})


def _metaprompt(research: Research) -> str:
    try:
        return read_metaprompt(research.agent.data)
    except OperatorError as error:
        log.error("using the default metaprompt", extra={"reason": str(error)})
        research.record.run.details.cause += f"{error}; the default was used."
        return default_metaprompt()
