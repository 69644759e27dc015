"""A run's tools: which are on offer, and running the calls of one turn."""

import asyncio
import logging
import time

from msgspec import json
from prometheus_client import Counter

from fourgot.bus import BusError
from fourgot.store.runs import Step
from fourgot_research.conversation import Returned
from fourgot_research.model.reply import Call
from fourgot_research.state import Research
from fourgot_research.tool import REPLY_SECONDS, Tool, ToolError
from fourgot_research.tools import BUILT_IN

log = logging.getLogger(__name__)

CALLS = Counter("fourgot_research_tool_calls", "Tool calls by the model", ["tool", "outcome"])

MAX_CALLS = 16  # a turn
MAX_IDLE_TURNS = 2
TRACED_CHARACTERS = 500


class Toolbox:
    def __init__(self, research: Research, mcp_tools: list[Tool]) -> None:
        self._research = research
        self._tools = BUILT_IN | {tool.name: tool for tool in mcp_tools}
        self._memory: dict[tuple[str, bytes], asyncio.Task[str]] = {}
        self._idle_turns = 0
        self.names = set(self._tools)

    @property
    def offered(self) -> list[Tool]:
        return [tool for tool in self._tools.values() if tool.offered(self._research)]

    @property
    def going_in_circles(self) -> bool:
        return self._idle_turns >= MAX_IDLE_TURNS

    async def run(self, calls: list[Call]) -> list[Returned]:
        """Run the calls at once. Each gets a result, if only an error."""
        offered, remembered = {tool.name: tool for tool in self.offered}, len(self._memory)
        results = await asyncio.gather(
            *(self._answer(call, place, offered) for place, call in enumerate(calls))
        )
        self._idle_turns = self._idle_turns + 1 if len(self._memory) == remembered else 0
        return results

    async def _answer(self, call: Call, place: int, offered: dict[str, Tool]) -> Returned:
        started, outcome = time.monotonic(), "ok"
        step = Step(call.name[:64], call.arguments[:TRACED_CHARACTERS], "(unfinished)", 0)
        if place <= MAX_CALLS:
            self._research.record.run.details.trace.append(step)
        try:
            text = await self._start(call, place, offered)
        except (ToolError, BusError) as error:
            text, outcome = f"Error: {error}", "error"
        except Exception:
            log.exception("a tool failed")
            text, outcome = "Error: the tool failed; go on without it", "failed"
        step.result, step.seconds = text[:TRACED_CHARACTERS], time.monotonic() - started
        label = call.name if call.name in BUILT_IN else "mcp" if call.name in self._tools else "unknown"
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
        key = (call.name, json.encode(arguments, order="sorted"))
        if key not in self._memory:
            self._memory[key] = asyncio.create_task(self._in_time(offered[call.name], arguments))
        return self._memory[key]

    async def _in_time(self, tool: Tool, arguments: dict[str, object]) -> str:
        try:
            async with asyncio.timeout(self._research.seconds_for_tools + REPLY_SECONDS):
                return await tool.run(self._research, arguments)
        except TimeoutError:
            raise ToolError("it took too long; answer with what you have") from None
