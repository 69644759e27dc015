"""The prompt, fitted to the window. The question and the pins always stay; all else gives way."""

from datetime import UTC, datetime

from fourgot_research.conversation import size
from fourgot_research.evidence import Document, choose_passages
from fourgot_research.metaprompt import without_tools
from fourgot_research.model.errors import ModelError
from fourgot_research.model.reply import Message
from fourgot_research.state import Research
from fourgot_research.tool import Tool

MAX_TOOLS = 128
# More would be slower and dearer for little gain: the model can fetch a whole page.
MAX_PASSAGE_BYTES = 16_000
LEAST_PASSAGE_BYTES = 600
FRAMING_BYTES = 100  # what goes around the messages
EARLIER_ANSWER_CHARACTERS = 1200
UNREAD_RESULTS = 6
SHORT_OUTPUT = 600  # characters; shown whole, as a result may share no word with the question
# After a bare "Question:", a small model often imitates the tools instead of answering.
ASKING = "Based on the sources above, answer this question: "


def tool_prompt(
    research: Research, metaprompt: str, documents: list[Document], tools: list[Tool], budget: int
) -> tuple[list[Message], list[Message]]:
    system = _system(research, metaprompt)
    offered = offer(tools, budget // 2)
    unread = [
        f"[{number}] {result.title[:80]} ({result.url[:100]})"
        for number, result in research.library.unread[:UNREAD_RESULTS]
    ]
    closing = _join(
        "\n".join(["Results not read yet:", *unread]) if unread else "",
        ASKING + research.request.question,
    )
    room = _room(budget, system, closing, offered)
    history = research.conversation.history(room * 3 // 4)
    passages = _passages(research, documents, room - size(history))
    return [system, {"role": "user", "content": _join(passages, closing)}, *history], offered


def plain_prompt(research: Research, metaprompt: str, budget: int) -> tuple[list[Message], list[Message]]:
    """One request with no tools and no history, from everything that has been read."""
    system = _system(research, without_tools(metaprompt))
    closing = ASKING + research.request.question
    passages = _passages(research, research.library.documents, _room(budget, system, closing))
    return [system, {"role": "user", "content": _join(passages, closing)}], []


def heading(document: Document) -> str:
    source = document.source
    return f"[{source.number}] {source.title[:150]}" + (f" ({source.url[:150]})" if source.url else "")


def _system(research: Research, metaprompt: str) -> Message:
    # The question stands here too: on overflow, Ollama drops the oldest messages but this one.
    parts = [metaprompt.strip(), f"## This run\n\nToday is {datetime.now(UTC):%Y-%m-%d}."]
    if parent := research.parent:
        parts.append(f"The user asked earlier: {parent.question}")
        if parent.details.answer:
            parts.append(f"The answer was: {parent.details.answer.text[:EARLIER_ANSWER_CHARACTERS]}")
    parts.append(f"The user's question: {research.request.question}")
    if pins := research.conversation.pins:
        parts.append("\n- ".join(["Your pinned notes:", *pins]))
    return {"role": "system", "content": _join(*parts)}


def offer(tools: list[Tool], room: int) -> list[Message]:
    """The agent's own tools, and as many of the MCP servers' as fit."""
    offered: list[Message] = []
    for tool in tools:
        needed = size(tool.as_sent())
        if tool.server is None or needed <= room:
            offered.append(tool.as_sent())
            room -= needed
    return offered[:MAX_TOOLS]


def _room(budget: int, *fixed: object) -> int:
    room = budget - size(fixed) - FRAMING_BYTES
    if room < LEAST_PASSAGE_BYTES:
        fix = "shorten metaprompt.md or raise context-tokens"
        raise ModelError("overflow", f"The instructions leave no room in the context window; {fix}.")
    return room


def _passages(research: Research, documents: list[Document], room: int) -> str:
    if not documents:
        return "No source has been read yet."
    room = characters = min(room, MAX_PASSAGE_BYTES)
    outputs = [d for d in documents if not d.source.url and len(d.text) <= SHORT_OUTPUT]
    outputs = outputs[-max(1, room // (4 * SHORT_OUTPUT)) :]
    pages = [d for d in documents if all(d is not output for output in outputs)]
    while characters > 0:
        chosen = [*choose_passages(research.topic, pages, characters), *outputs]
        text = _join("Sources:", *(f"{heading(d)}\n{d.text}" for d in chosen))
        if size(text) <= room:
            return text
        characters = characters * room // size(text) - 50  # a character can take several bytes
    return ""


def _join(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
