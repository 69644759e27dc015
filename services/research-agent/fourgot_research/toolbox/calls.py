"""A run's tools: which are on offer, and running the calls of one turn."""

import asyncio
import logging
import time

from msgspec import json
from prometheus_client import Counter

from fourgot.bus import BusError
from fourgot.store.runs import Step
from fourgot_research.llm.reply import Call
from fourgot_research.tool import REPLY_SECONDS, Tool, ToolError
from fourgot_research.toolbox.context import ToolContext
from fourgot_research.toolbox.conversation import Returned

log = logging.getLogger(__name__)

CALLS = Counter("fourgot_research_tool_calls", "Tool calls by the model", ["tool", "outcome"])

MAX_CALLS = 16  # a turn
MAX_IDLE_TURNS = 2
TRACED_CHARACTERS = 500


class Toolbox:
    def __init__(self, tools: list[Tool], context: ToolContext, trace: list[Step]) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self.context = context
        self._trace = trace
        self._memory: dict[tuple[str, bytes], asyncio.Task[str]] = {}
        self._seen: set[tuple[str, str, str]] = set()  # each call, with its result
        self._idle_turns = 0

    @property
    def names(self) -> list[str]:
        return list(self._tools)

    @property
    def offered(self) -> list[Tool]:
        may_send_to = self.context.sources.may_send_to
        return [tool for tool in self._tools.values() if not tool.sends_out or may_send_to(tool.origin)]

    @property
    def is_stuck(self) -> bool:
        """Whether the model has kept making calls that bring nothing new."""
        return self._idle_turns >= MAX_IDLE_TURNS

    async def run(self, calls: list[Call]) -> list[Returned]:
        """Run the calls at once. Each gets a result, if only an error."""
        offered, seen_before = {tool.name: tool for tool in self.offered}, len(self._seen)
        results = await asyncio.gather(
            *(self._answer(call, place, offered) for place, call in enumerate(calls))
        )
        self._seen |= {(c.name, c.arguments, r.text) for c, r in zip(calls, results, strict=True)}
        self._idle_turns = self._idle_turns + 1 if len(self._seen) == seen_before else 0
        self._memory = {key: task for key, task in self._memory.items() if not task.exception()}
        return results

    async def _answer(self, call: Call, place: int, offered: dict[str, Tool]) -> Returned:
        started, outcome = time.monotonic(), "ok"
        step = Step(call.name[:64], call.arguments[:TRACED_CHARACTERS], "(unfinished)", 0)
        if place <= MAX_CALLS:
            self._trace.append(step)
        try:
            text = await self._start(call, place, offered)
        except (ToolError, BusError) as error:
            text, outcome = f"Error: {error}", "error"
        except Exception:
            log.exception("a tool failed")
            text, outcome = "Error: the tool failed; go on without it", "failed"
        step.result, step.seconds = text[:TRACED_CHARACTERS], time.monotonic() - started
        tool = self._tools.get(call.name)
        label = "unknown" if tool is None else tool.origin.partition(":")[0] or tool.name
        CALLS.labels(label, outcome).inc()
        return Returned(call.id, text)

    def _start(self, call: Call, place: int, offered: dict[str, Tool]) -> asyncio.Task[str]:
        if place >= MAX_CALLS:
            raise ToolError(f"at most {MAX_CALLS} calls run in one turn")
        if call.cut_off:
            raise ToolError("the call was cut off at the output limit and was not run; make it shorter")
        if call.name not in offered:
            raise ToolError(f"there is no tool {call.name[:64]!r} here; use one of {', '.join(offered)}")
        if (arguments := call.parsed_arguments()) is None:
            raise ToolError("the arguments must be one JSON object")
        tool, key = offered[call.name], (call.name, json.encode(arguments, order="sorted"))
        if tool.stateful or key not in self._memory:
            self._memory[key] = asyncio.create_task(self._in_time(tool, arguments))
        return self._memory[key]

    async def _in_time(self, tool: Tool, arguments: dict[str, object]) -> str:
        try:
            async with asyncio.timeout(self.context.deadline.seconds_for_tools + REPLY_SECONDS):
                return await tool.run(self.context, arguments)
        except TimeoutError:
            raise ToolError("it took too long; answer with what you have") from None
