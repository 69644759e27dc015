"""The turns so far, and how they give way when the context window is full."""

from dataclasses import dataclass, field, replace

from msgspec import json

from fourgot_research.llm.reply import Message

FORGOTTEN = "(forgotten)"
EVICTED = "(removed to save room; repeat the call if you need it)"
SHORTENED = "\n(cut short to fit)"
WORTH_FORGETTING = 1000  # characters


@dataclass
class Returned:
    call_id: str
    text: str

    def as_sent(self) -> Message:
        # Many chat templates hide the ids that `forget` asks for.
        label = f"\n(tool_call_id: {self.call_id})" if len(self.text) > WORTH_FORGETTING else ""
        return {"role": "tool", "tool_call_id": self.call_id, "content": self.text + label}


@dataclass
class Turn:
    """The model's calls and their results, which only ever leave the prompt together."""

    calls: Message
    results: list[Returned]


@dataclass
class Conversation:
    pins: list[str] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)

    def forget(self, call_id: str) -> bool:
        found = [result for turn in self.turns for result in turn.results if result.call_id == call_id]
        for result in found:
            result.text = FORGOTTEN
        return bool(found)

    def history(self, room: int) -> list[Message]:
        """The turns within `room` bytes: old results go first, then old turns; the newest are cut last."""
        turns = [Turn(turn.calls, [replace(result) for result in turn.results]) for turn in self.turns]
        for result in (result for turn in turns[:-1] for result in turn.results):
            if len(result.text) > len(EVICTED) and size(_messages(turns)) > room:
                result.text = EVICTED
        while len(turns) > 1 and size(_messages(turns)) > room:
            del turns[0]
        if turns and size(_messages(turns)) > room and not _shorten(turns[0], room):
            return []
        return _messages(turns)


def size(value: object) -> int:
    return len(json.encode(value))


def _messages(turns: list[Turn]) -> list[Message]:
    return [message for turn in turns for message in (turn.calls, *(r.as_sent() for r in turn.results))]


def _shorten(turn: Turn, room: int) -> bool:
    """Cut the longest results until the turn fits. False if it cannot."""
    whole = [result.text for result in turn.results]
    limit = min(room, max(map(len, whole)))
    while limit > len(SHORTENED):
        limit = limit * 9 // 10
        for result, text in zip(turn.results, whole, strict=True):
            result.text = text if len(text) <= limit else text[:limit] + SHORTENED
        if size(_messages([turn])) <= room:
            return True
    return False
