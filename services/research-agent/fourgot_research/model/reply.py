"""One reply of the model, put together from its chunks."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from msgspec import DecodeError, json

from fourgot_research.model.text import safe_to_show, split_calls, thinks_unannounced
from fourgot_research.model.wire import CallDelta, Chunk, Delta, Function

Message = dict[str, Any]

MAX_TOKENS = 10_000_000  # a count that cannot be true is estimated, like a missing one


@dataclass
class Call:
    id: str
    name: str = ""
    arguments: str = ""
    index: int | None = None
    extra_content: Any = None
    cut_off: bool = False

    def parsed_arguments(self) -> dict[str, Any] | None:
        """None unless they are a JSON object."""
        try:
            return json.decode(self.arguments.strip() or "{}", type=dict[str, Any])
        except (DecodeError, RecursionError):
            return None

    def as_sent(self) -> Message:
        # Ollama refuses a history that holds arguments it cannot parse.
        function = {"name": self.name, "arguments": json.encode(self.parsed_arguments() or {}).decode()}
        opaque = {"extra_content": self.extra_content} if self.extra_content else {}
        return {"id": self.id, "type": "function", "function": function, **opaque}


class Reply:
    def __init__(self, may_be_thinking: bool = False) -> None:
        self._may_be_thinking = may_be_thinking
        self._opaque: Message = {}  # goes back to the provider as it came, and to nobody else
        self.content = ""
        self.text = ""  # the content without thinking and calls, once finished
        self.calls: list[Call] = []
        self.finish_reason: str | None = None
        self.tokens: int | None = None
        self.started = False

    def add(self, chunk: Chunk) -> None:
        self.started = True
        usage = chunk.usage or (chunk.x_groq and chunk.x_groq.usage)
        if usage and 0 < (usage.total_tokens or 0) <= MAX_TOKENS:
            self.tokens = usage.total_tokens
        for choice in (chunk.choices or [])[:1]:
            self.finish_reason = choice.finish_reason or self.finish_reason
            self._add_delta(choice.delta or choice.message or Delta())

    def finish(self, tools: Collection[str]) -> None:
        """`tools` are the names under which JSON in the text counts as a call."""
        if self.calls and self.finish_reason == "length":
            self.calls[-1].cut_off = True
        self.text, written = split_calls(self.content, tools)
        self.calls = self.calls or [Call(_new_id(), name, arguments) for name, arguments in written]
        if self.finish_reason == "length" and self._still_thinking():
            self.text = ""

    def draft(self) -> str:
        """What the visitor may see while the reply is being written."""
        return "" if self.calls or self._still_thinking() else safe_to_show(self.content)

    def as_sent(self) -> Message:
        calls = [call.as_sent() for call in self.calls]
        return {"role": "assistant", "content": self.text, "tool_calls": calls, **self._opaque}

    def _still_thinking(self) -> bool:
        thought_apart = self._opaque or "</think>" in self.content
        return self._may_be_thinking and not thought_apart and not thinks_unannounced(self.content)

    def _add_delta(self, delta: Delta) -> None:
        self.content += delta.content or ""
        for name in ("reasoning", "reasoning_content"):
            if thought := getattr(delta, name):
                self._opaque[name] = self._opaque.get(name, "") + thought
        if delta.extra_content:
            self._opaque["extra_content"] = delta.extra_content
        for fragment in delta.reasoning_details or ():
            _merge_detail(self._opaque.setdefault("reasoning_details", []), fragment)
        for piece in delta.tool_calls or ():
            call, function = self._call_for(piece), piece.function or Function()
            call.name = function.name or call.name
            call.extra_content = piece.extra_content or call.extra_content
            if isinstance(function.arguments, dict):
                call.arguments = json.encode(function.arguments).decode()
            else:
                call.arguments += function.arguments or ""

    def _call_for(self, piece: CallDelta) -> Call:
        # Ollama gives every call index 0, Gemini gives none, and Cerebras may leave out the id too.
        if piece.id:
            known = [call for call in self.calls if call.id == piece.id]
        else:
            known = [call for call in self.calls if piece.index in (None, call.index)]
        names_a_tool = piece.function and piece.function.name
        if known and not (names_a_tool and not piece.id and _is_whole(known[-1])):
            return known[-1]
        self.calls.append(Call(piece.id or _new_id(), index=piece.index))
        return self.calls[-1]


def _is_whole(call: Call) -> bool:
    return bool(call.name and call.arguments) and call.parsed_arguments() is not None


def _new_id() -> str:
    return f"call_{secrets.token_hex(6)}"


def _merge_detail(details: list[Message], fragment: Message) -> None:
    """A signature comes last and covers the whole text, so fragments must go back joined."""
    for detail in details:
        if all(detail.get(key) == fragment.get(key) for key in ("type", "index")) and "data" not in detail:
            for key, value in fragment.items():
                joins = key in ("text", "summary") and isinstance(value, str)
                detail[key] = f"{detail.get(key) or ''}{value}" if joins else value or detail.get(key, value)
            return
    details.append(fragment)
