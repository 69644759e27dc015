"""The prompt, fitted to the window. The question and the pins always stay; all else gives way."""

from dataclasses import dataclass
from datetime import UTC, datetime

from fourgot.documents.writing import to_markdown
from fourgot.messages.research import ResearchRequest
from fourgot.messages.search import Result
from fourgot_research.agent.excerpts import Excerpt, select_excerpts
from fourgot_research.agent.metaprompt import without_tools
from fourgot_research.llm.errors import ModelError
from fourgot_research.llm.reply import Message
from fourgot_research.retrieval.rank import Ranking
from fourgot_research.sources.inquiry import Inquiry
from fourgot_research.tool import Tool, label
from fourgot_research.toolbox.conversation import Conversation, size

MAX_TOOLS = 128
# More would be slower and dearer for little gain: the model can fetch a whole page.
MAX_PASSAGE_BYTES = 16_000
LEAST_PASSAGE_BYTES = 600
FRAMING_BYTES = 100  # what goes around the messages
EARLIER_QUESTIONS = 4
EARLIER_QUESTION_CHARACTERS = 400
EARLIER_ANSWER_CHARACTERS = 1200
UNREAD_RESULTS = 6
SHORT_OUTPUT = 600  # characters; shown whole, as a result may share no word with the question
# After a bare "Question:", a small model often imitates the tools instead of answering.
ASKING = "Based on the sources above, answer this question: "


@dataclass(frozen=True)
class Prompts:
    """Each method gives the messages and the tools that fit into `budget` bytes."""

    metaprompt: str
    inquiry: Inquiry
    conversation: Conversation

    @property
    def _question(self) -> str:
        return self.inquiry.request.question

    def with_tools(
        self, ranking: Ranking, unread: list[tuple[int, Result]], tools: list[Tool], budget: int
    ) -> tuple[list[Message], list[Message]]:
        system, offered = self._system(self.metaprompt), offer(tools, budget // 2)
        listed = [f"[{n}] {result.title[:80]} ({result.url[:100]})" for n, result in unread[:UNREAD_RESULTS]]
        closing = _join(
            "\n".join(["Results not read yet:", *listed]) if listed else "", ASKING + self._question
        )
        room = _room(budget, system, closing, offered)
        history = self.conversation.history(room * 3 // 4)
        passages = _passages(ranking, room - size(history))
        return [system, {"role": "user", "content": _join(passages, closing)}, *history], offered

    def plain(self, ranking: Ranking, budget: int) -> tuple[list[Message], list[Message]]:
        """With no tools and no history."""
        system, closing = self._system(without_tools(self.metaprompt)), ASKING + self._question
        passages = _passages(ranking, _room(budget, system, closing))
        return [system, {"role": "user", "content": _join(passages, closing)}], []

    def _system(self, metaprompt: str) -> Message:
        parts = [metaprompt.strip(), f"## This run\n\nToday is {datetime.now(UTC):%Y-%m-%d}."]
        parts += wishes(self.inquiry.request)
        earlier = self.inquiry.earlier
        for exchange in earlier[-EARLIER_QUESTIONS:]:
            parts.append(f"The user asked earlier: {exchange.question[:EARLIER_QUESTION_CHARACTERS]}")
        if earlier and earlier[-1].answer:
            parts.append(f"The answer was: {earlier[-1].answer[:EARLIER_ANSWER_CHARACTERS]}")
        # The question stands here too: on overflow, Ollama drops the oldest messages but this one.
        parts.append(f"The user's question: {self._question}")
        if pins := self.conversation.pins:
            parts.append("\n- ".join(["Your pinned notes:", *pins]))
        return {"role": "system", "content": _join(*parts)}


def wishes(request: ResearchRequest) -> list[str]:
    """What the person's preferences ask of every written answer."""
    parts = [f"The user's standing instructions: {request.instructions}"] if request.instructions else []
    if request.answer_language:
        from babel import Locale

        name = Locale("en").languages.get(request.answer_language.partition("-")[0], request.answer_language)
        parts.append(f"Write in {name}, whatever the language of the question and the sources.")
    return parts


def offer(tools: list[Tool], room: int) -> list[Message]:
    """The agent's own tools, and as many of the others as fit."""
    offered: list[Message] = []
    for tool in tools:
        needed = size(tool.as_sent())
        if not tool.origin or needed <= room:
            offered.append(tool.as_sent())
            room -= needed
    return offered[:MAX_TOOLS]


def _room(budget: int, *fixed: object) -> int:
    room = budget - size(fixed) - FRAMING_BYTES
    if room < LEAST_PASSAGE_BYTES:
        fix = "shorten metaprompt.md or raise context-tokens"
        raise ModelError("overflow", f"The instructions leave no room in the context window; {fix}.")
    return room


def _passages(ranking: Ranking, room: int) -> str:
    if not ranking.sources:
        return "No source has been read yet."
    room = characters = min(room, MAX_PASSAGE_BYTES)
    outputs = [each for each in ranking.sources if each.source.kind in ("tool-result", "instant-answer")]
    whole = [Excerpt(each.source, to_markdown(each.document.blocks)) for each in outputs]
    whole = [each for each in whole if len(each.text) <= SHORT_OUTPUT][-max(1, room // (4 * SHORT_OUTPUT)) :]
    pages = [each for each in ranking.sources if all(each.source != shown.source for shown in whole)]
    while characters > 0:
        chosen = [*select_excerpts(ranking, pages, characters), *whole]
        text = _join("Sources:", *(f"{label(each.source)}\n{each.text}" for each in chosen))
        if size(text) <= room:
            return text
        characters = characters * room // size(text) - 50  # a character can take several bytes
    return ""


def _join(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
