"""One reply of the model, put together from its chunks."""

import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from json import dumps
from typing import Any

from msgspec import DecodeError, json
from msgspec.structs import astuple

from fourgot_research.llm.text import declines, safe_to_show, split_calls
from fourgot_research.llm.thinking import BOUND_TO, has_stopped_thinking
from fourgot_research.llm.wire import CallDelta, Chunk, ContentPart, Delta, Function, TextDecoder
from fourgot_research.llm.written_calls import WrittenCall

Message = dict[str, Any]

CUT_OFF = ("length", "content_filter")
# OpenAI's name for each way in which a reply can end early, and the words that other servers use.
EARLY_ENDINGS = {
    "length": re.compile(r"length|max_.*tokens|context_window", re.I),
    "content_filter": re.compile(
        r"filter|safety|recitation|sensitive|refusal|prohibited|block|guardrail", re.I
    ),
    "error": re.compile(r"error|abort|insufficient", re.I),
}
MAX_TOKENS = 10_000_000  # a count that cannot be true is estimated, like a missing one


@dataclass
class Call:
    id: str
    name: str = ""
    arguments: str = ""
    index: int | None = None
    extra_content: Any = None
    cut_off: bool = False
    given_id: str | None = None  # may be another call's too
    repeats_header: bool = False  # it has the last call's id and name, so it counts only if arguments follow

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
        self._thought_apart = False  # its thinking came in a field of its own
        self._opaque: Message = {}  # goes back to the provider as it came, and to nobody else
        self._decoders: defaultdict[str, TextDecoder] = defaultdict(TextDecoder)  # by field
        self.offered: list[Message] = []  # the request's tools
        self.on_output: Callable[[], None] = lambda: None  # hears of each piece of text, thinking or call
        self.model = ""
        self.bound_to = ""  # the request's digest
        self.content = ""
        self.text = ""  # the content without thinking and calls, once finished
        self.calls: list[Call] = []
        self.finish_reason: str | None = None
        self.tokens: int | None = None
        self.started = False
        self.declined = False

    def add(self, chunk: Chunk) -> None:
        self.started = True
        usage = chunk.usage or (chunk.x_groq and chunk.x_groq.usage)
        if usage and 0 < (usage.total_tokens or 0) <= MAX_TOKENS:
            self.tokens = usage.total_tokens
        for choice in (chunk.choices or [])[:1]:
            if reason := choice.finish_reason:
                early = (name for name, words in EARLY_ENDINGS.items() if words.search(reason))
                self.finish_reason = next(early, reason)
            delta = choice.delta or choice.message or Delta()
            if any(astuple(delta)):
                self.on_output()
            self._add_content(delta.content or "")
            self._add_thinking(delta)
            self.declined |= bool(delta.refusal)
            for piece in delta.tool_calls or ():
                self._add_to_call(piece)

    def finish(self, tools: Collection[str]) -> None:
        """`tools` are the names under which a call that is written as text counts."""
        self.text, written = split_calls(self.content, tools, is_cut=self.finish_reason in CUT_OFF)
        self.calls = [call for call in self.calls if call.arguments or not call.repeats_header]
        self.calls = self.calls or [Call(_new_id(), call.name, self._arguments(call)) for call in written]
        if self.calls and self.finish_reason in CUT_OFF:
            self.calls[-1].cut_off = True
        if self.finish_reason in CUT_OFF and self._still_thinking():
            self.text = ""
        self.declined |= not self.calls and declines(self.text)

    def draft(self) -> str:
        """What the visitor may see while the reply is being written."""
        return "" if self.calls or self._still_thinking() else safe_to_show(self.content)

    def as_sent(self) -> Message:
        calls = [call.as_sent() for call in self.calls]
        binding = {BOUND_TO: self.bound_to} if "reasoning_details" in self._opaque else {}
        return {"role": "assistant", "content": self.text, "tool_calls": calls, **self._opaque, **binding}

    def _still_thinking(self) -> bool:
        return self._may_be_thinking and not self._thought_apart and not has_stopped_thinking(self.content)

    def _add_content(self, content: str | list[ContentPart | str]) -> None:
        for part in [content] if isinstance(content, str) else content:
            if isinstance(part, str):
                self.content += self._decoders["content"].decode(part)
            elif part.type in ("text", "output_text") and isinstance(part.text, str):
                self._add_content(part.text)
            else:
                self._thought_apart = True

    def _add_thinking(self, delta: Delta) -> None:
        for name in ("reasoning", "reasoning_content"):
            if thought := getattr(delta, name):
                self._opaque[name] = self._opaque.get(name, "") + self._decoders[name].decode(thought)
        if delta.extra_content:
            self._opaque["extra_content"] = delta.extra_content
        for fragment in delta.reasoning_details or ():
            for key in ("text", "summary"):
                if isinstance(fragment.get(key), str):
                    fragment[key] = self._decoders[key].decode(fragment[key])
            _merge_detail(self._opaque.setdefault("reasoning_details", []), fragment)
        self._thought_apart |= bool(self._opaque)

    def _add_to_call(self, piece: CallDelta) -> None:
        function = piece.function or Function()
        call = self._call_for(piece, function.name or "")
        call.name = _whole(function.name or call.name)
        call.extra_content = piece.extra_content or call.extra_content
        if isinstance(function.arguments, dict):
            call.arguments = _whole(dumps(function.arguments, ensure_ascii=False))
        else:
            call.arguments += self._decoders[call.id].decode(function.arguments or "")

    def _call_for(self, piece: CallDelta, name: str) -> Call:
        # Ollama gives every call index 0, Gemini gives none, Cerebras may leave out the id too, and
        # some servers give parallel calls one id.
        same_id = [call for call in self.calls if not piece.id or call.given_id == piece.id]
        known = [call for call in same_id if piece.index in (None, call.index)]
        if not known and piece.id and not name:
            known = same_id
        last = known[-1] if known else None
        if last and not (name and (_is_whole(last) or last.name not in ("", name))):
            return last
        own_id = _whole(piece.id) if piece.id and not same_id else _new_id()
        repeats = bool(piece.id and last and last.name == name)
        self.calls.append(Call(own_id, index=piece.index, given_id=piece.id, repeats_header=repeats))
        return self.calls[-1]

    def _arguments(self, call: WrittenCall) -> str:
        arguments = call.arguments
        if call.untyped:
            schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in self.offered}
            wanted = schemas.get(call.name, {}).get("properties", {})
            arguments = {name: _typed(value, wanted.get(name, {})) for name, value in arguments.items()}
        return _whole(arguments if isinstance(arguments, str) else dumps(arguments, ensure_ascii=False))


def _typed(text: str, schema: Message) -> object:
    if schema.get("type", "string") != "string":
        with suppress(DecodeError, RecursionError):
            return json.decode(text.lower() if schema["type"] == "boolean" else text)
    return text


def _whole(text: str) -> str:
    return text.encode(errors="replace").decode()  # half a character cannot be stored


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
