"""What a tool is, and how a function becomes one."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from fourgot.messages.answers import Source
from fourgot_research.llm.reply import Message
from fourgot_research.llm.schemas import simple_schema
from fourgot_research.toolbox.context import ToolContext

REPLY_SECONDS = 0.5  # lets a tool that watches the clock itself report what it has got

Function = Callable[..., Awaitable[str]]


class ToolError(Exception):
    """Its text goes to the model, and says what to do differently."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]
    run: Callable[[ToolContext, dict[str, Any]], Awaitable[str]]
    origin: str = ""  # "mcp:SERVER" or "plugin:NAME"; empty for the agent's own
    sends_out: bool = True  # its arguments can reach others, so private data takes it off the offer
    private: bool = False  # what it returns is private data
    stateful: bool = True  # the same call can give something new, so none is answered from memory

    def as_sent(self) -> Message:
        function = {"name": self.name, "description": self.description, "parameters": self.schema}
        return {"type": "function", "function": function}


def label(source: Source) -> str:
    """What a model sees above a source's text."""
    return f"[{source.number}] {source.title[:150]}" + (f" ({source.url[:150]})" if source.url else "")


def tool(*, sends_out: bool = False, stateful: bool = False) -> Callable[[Function], Tool]:
    """The model sees the function's name, its docstring, and its parameters after the first."""

    def describe(function: Function) -> Tool:
        _, *parameters = inspect.signature(function).parameters.values()
        fields = [
            (p.name, p.annotation, msgspec.NODEFAULT if p.default is p.empty else p.default)
            for p in parameters
        ]
        kind = msgspec.defstruct(function.__name__, fields)
        usage = f"{function.__name__}({', '.join(p.name for p in parameters)})"

        async def run(context: ToolContext, arguments: dict[str, Any]) -> str:
            given = {name: value for name, value in arguments.items() if value is not None}
            try:
                checked = msgspec.convert(given, kind, strict=False)
            except msgspec.ValidationError as error:
                raise ToolError(f"{error}. Call it as {usage}") from None
            return await function(context, **msgspec.structs.asdict(checked))

        description = " ".join((function.__doc__ or "").split())
        schema = simple_schema(msgspec.json.schema(kind))
        return Tool(function.__name__, description, schema, run, sends_out=sends_out, stateful=stateful)

    return describe
