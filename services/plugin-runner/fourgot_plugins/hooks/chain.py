"""All plugins in their order, and how each hook reaches them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from msgspec import json
from msgspec.structs import asdict

from fourgot.messages.plugins import (
    Batch,
    Caller,
    EngineReply,
    Hook,
    OnAnswer,
    OnEngine,
    OnRank,
    OnRender,
    OnSearch,
    OnTool,
    PluginEngine,
    PluginInfo,
    PluginTool,
    RunnerStatus,
    ToolReply,
)
from fourgot.messages.search import InstantAnswer, Result
from fourgot.search.results import tidy
from fourgot_plugins.hooks import values
from fourgot_plugins.hooks.plugin import Plugin

T = TypeVar("T")


@dataclass(frozen=True)
class Chain:
    """Each hook takes the time by which it must end, and raises TimeoutError past it."""

    plugins: dict[str, Plugin]

    def describe(self) -> list[PluginInfo]:
        return [plugin.describe() for plugin in self.plugins.values()]

    def offer(self) -> RunnerStatus:
        plugins = self.plugins.values()
        return RunnerStatus(
            hooks=frozenset(hook for plugin in plugins for hook in plugin.hooks),
            engines=tuple(
                PluginEngine(
                    p.id,
                    p.manifest.name or p.id,
                    digest=p.program.digest,
                    require=p.program.require,
                    personal=p.program.personal,
                    **asdict(p.manifest.engine),
                )
                for p in plugins
                if p.program and "on_engine" in p.hooks
            ),
            answers=tuple(plugin.id for plugin in plugins if "on_answer" in plugin.hooks),
            personal=frozenset(plugin.id for plugin in plugins if plugin.personal),
        )

    def tools(self) -> list[PluginTool]:
        return [
            PluginTool(
                plugin.id,
                tool.name,
                tool.description,
                {"type": "object", "properties": {}} | tool.parameters,
                plugin.program.require,
                plugin.program.personal,
            )
            for plugin in self.plugins.values()
            if plugin.program and "on_tool" in plugin.hooks
            for tool in plugin.manifest.tools
        ]

    async def on_search(self, request: OnSearch, until: float) -> str:
        columns = [request.query], [request.category], [request.params]
        for plugin in self.plugins.values():
            match await plugin.call("on_search", columns, values.QUERIES, until):
                case [str(query)]:
                    return " ".join(query.split()) or request.query
        return request.query

    async def on_result(self, batch: Batch, until: float) -> Batch:
        """The results of those engines for which a plugin changed or dropped any."""
        current, columns = batch, values.result_columns(batch)
        for plugin in self.plugins.values():
            if not (count := len(columns[0])):
                break
            verdicts = await plugin.call("on_result", columns, values.VERDICTS, until)
            if verdicts and verdicts.count(True) < count:
                current = _apply(verdicts, current)
                columns = values.result_columns(current)
                plugin.counts.drops += count - len(columns[0])
        return {engine: results for engine, results in current.items() if results != batch[engine]}

    async def on_rank(self, request: OnRank, until: float) -> list[int]:
        """The indexes of the hits in their new order. Those that a plugin leaves out go last."""
        hits = request.hits
        results = [values.shown(hit.result) | {"engines": hit.engines} for hit in hits]
        order = list(range(len(results)))
        for plugin in self.plugins.values():
            columns = [[results[index] for index in order]], [request.query]
            match await plugin.call("on_rank", columns, values.RANKINGS, until):
                case [list(links)]:
                    places = {link.url: place for place, link in reversed(list(enumerate(links)))}
                    order = sorted(order, key=lambda index: places.get(hits[index].result.url, len(links)))
        return order

    async def on_render(self, request: OnRender, until: float) -> str:
        html = request.html
        for plugin in self.plugins.values():
            columns = [html], [request.query], [request.category]
            match await plugin.call("on_render", columns, values.PAGES, until):
                case [str(changed)]:
                    html = changed
        return html

    async def on_answer(self, request: OnAnswer, until: float) -> list[InstantAnswer]:
        returned = await self._call(
            request.plugin, request.caller, "on_answer", [request.query], values.ANSWERS, until
        )
        answers = [answer for answer in returned if answer and answer.text.strip()]
        return [answer.tidied(request.plugin, self.plugins[request.plugin].personal) for answer in answers]

    async def on_engine(self, request: OnEngine, until: float) -> EngineReply:
        arguments = [request.query, request.params]
        returned = await self._call(
            request.plugin, request.caller, "on_engine", arguments, values.ENGINE_REPLIES, until
        )
        if not returned:
            return EngineReply(error=self._why_not(request.plugin))
        reply, problem = values.engine_reply(returned[0])
        self.plugins[request.plugin].note_engine_problem(problem)
        return reply

    async def on_tool(self, request: OnTool, until: float) -> ToolReply:
        arguments = [request.name, request.arguments]
        returned = await self._call(
            request.plugin, request.caller, "on_tool", arguments, values.TOOL_REPLIES, until
        )
        return values.tool_reply(returned[0]) if returned else ToolReply(error=self._why_not(request.plugin))

    def _why_not(self, id: str) -> str:
        is_running = id in self.plugins and self.plugins[id].state == "active"
        return "its plugin needs a sign-in, or a higher tier" if is_running else "its plugin is not running"

    async def _call(
        self,
        id: str,
        caller: Caller,
        hook: Hook,
        arguments: Sequence[object],
        kind: json.Decoder[list[T]],
        until: float,
    ) -> list[T]:
        """One call of one plugin's hook: a list with its value, or empty if it is not there for them."""
        if id not in self.plugins:
            return []
        return (
            await self.plugins[id].call(hook, [[argument] for argument in arguments], kind, until, caller)
            or []
        )


def _apply(verdicts: list[bool | Result | None], batch: Batch) -> Batch:
    """A verdict keeps, drops or replaces its result. A replacement must pass the check that engines do."""
    kept: Batch = {engine: [] for engine in batch}
    found = ((result, engine) for engine, results in batch.items() for result in results)
    for verdict, (result, engine) in zip(verdicts, found, strict=True):
        if verdict is True or verdict == result:
            kept[engine].append(result)
        elif verdict:
            with suppress(ValueError):
                kept[engine].append(tidy(verdict))
    return kept
