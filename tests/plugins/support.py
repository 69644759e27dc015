"""A plugin runner's surroundings: its folder and a caller on the bus."""

import json
import shutil
from contextlib import asynccontextmanager

import psutil

from fourgot.bus import Bus
from fourgot.config.load import DEFAULTS
from fourgot.messages.plugins import (
    LIST_PLUGINS,
    ON_ANSWER,
    ON_ENGINE,
    ON_RANK,
    ON_RENDER,
    ON_RESULT,
    ON_SEARCH,
    ON_TOOL,
    RUN_LUA,
    Caller,
    OnAnswer,
    OnEngine,
    OnRank,
    OnRender,
    OnSearch,
    OnTool,
    RunLua,
    RunnerStatus,
)
from fourgot.messages.search import Hit, Params, Result
from fourgot.service.reloading import reload_all
from tests.harness import eventually_async

SHIPPED = DEFAULTS / "plugins"
PATIENCE = 30
SOMEONE = Caller("someone", "user")
SECRET = "only/for one plugin"


def result(url="https://example.com/", title="Title", **fields):
    return Result(url, title, **fields)


def each_result(body):
    """A plugin whose on_result has `body` on line 2."""
    return f"function on_result(result, engine)\n{body}\nreturn result\nend"


def plugin_processes(runner):
    return [
        child for child in psutil.Process(runner.pid).children() if "host.py" in " ".join(child.cmdline())
    ]


class Runners:
    def __init__(self, cluster, bus, base_settings):
        self.cluster, self.bus = cluster, bus
        self._base_settings = base_settings
        self._log_start = len(cluster.log)

    async def install(self, settings="", **plugins):
        """Replace all plugins with these, as on a first start."""
        shutil.rmtree(self.cluster.data / "plugins", ignore_errors=True)
        self.cluster.configure(self._base_settings)
        await self.reload()
        return await self.update(settings, **plugins)

    async def update(self, settings="", **plugins):
        """A plugin whose name has no ending is in Lua."""
        self.cluster.configure(f"{self._base_settings}\n{settings}")
        for name, source in plugins.items():
            self.cluster.write(f"plugins/{name}{'' if '.' in name else '.lua'}", source)
        return await self.reload()

    async def reload(self):
        assert (await reload_all(self.bus)).errors == []
        return {plugin.id: plugin for plugin in await self.bus.call(LIST_PLUGINS, None, timeout=PATIENCE)}

    async def info(self, id):
        """What each runner says of one plugin."""
        lists = await self.bus.call_each(LIST_PLUGINS, None, timeout=PATIENCE)
        return [plugin for listed in lists.values() for plugin in listed if plugin.id == id]

    async def announced(self, *hooks):
        def agree():
            statuses = self.bus.roster.statuses("plugin-runner", RunnerStatus).values()
            return {status.hooks for status in statuses} == {frozenset(hooks)}

        await eventually_async(agree)

    def logged(self):
        return [json.loads(line) for line in self.cluster.log[self._log_start :].splitlines()]

    async def on_search(self, query, category="general", **params):
        return await self.bus.call(ON_SEARCH, OnSearch(query, category, Params(**params)), timeout=PATIENCE)

    async def on_result(self, *results, engine="bing", timeout=PATIENCE, instance=None):
        batch = {engine: list(results) or [result()]}
        return (batch | await self.bus.call(ON_RESULT, batch, timeout=timeout, instance=instance))[engine]

    async def on_render(self, html, query="query"):
        return await self.bus.call(ON_RENDER, OnRender(html, query, "general"), timeout=PATIENCE)

    async def on_answer(self, plugin, query, caller=SOMEONE):
        return await self.bus.call(ON_ANSWER, OnAnswer(plugin, query, caller), timeout=PATIENCE)

    async def on_engine(self, plugin, query, caller=SOMEONE, **params):
        return await self.bus.call(
            ON_ENGINE, OnEngine(plugin, query, Params(**params), caller), timeout=PATIENCE
        )

    async def on_rank(self, *results, query="query"):
        hits = [Hit(each, "general", ["bing"], [1], 1) for each in results]
        return await self.bus.call(ON_RANK, OnRank(hits, query), timeout=PATIENCE)

    async def on_tool(self, plugin, tool, caller=SOMEONE, /, **arguments):
        return await self.bus.call(ON_TOOL, OnTool(plugin, tool, arguments, caller), timeout=PATIENCE)

    async def lua(self, code, seconds=30, only_urls=None):
        return await self.bus.call(RUN_LUA, RunLua(code, seconds, only_urls), timeout=PATIENCE)


@asynccontextmanager
async def connected(cluster, base_settings=""):
    async with Bus(cluster.redis.url) as bus:
        running = sum(process.popen.poll() is None for process in cluster.processes)
        await eventually_async(lambda: len(bus.roster.alive()) == running)
        yield Runners(cluster, bus, base_settings)
