"""A plugin runner's surroundings: its folder and a caller on the bus."""

import json
from contextlib import asynccontextmanager

import psutil

from fourgot.bus import Bus
from fourgot.config.load import DEFAULTS
from fourgot.messages.plugins import (
    LIST_PLUGINS,
    ON_RENDER,
    ON_RESULT,
    ON_SEARCH,
    RELOAD_PLUGINS,
    RUN_LUA,
    OnRender,
    OnSearch,
    RunLua,
    RunnerStatus,
)
from fourgot.messages.search import Params, Result
from tests.harness import eventually_async

SHIPPED = DEFAULTS / "plugins"
PATIENCE = 30


def result(url="https://example.com/", title="Title", **fields):
    return Result(url, title, **fields)


def each_result(body):
    """A plugin whose on_result has `body` on line 2."""
    return f"function on_result(result, engine)\n{body}\nreturn result\nend"


def lua_processes(runner):
    return [
        child for child in psutil.Process(runner.pid).children() if "host.py" in " ".join(child.cmdline())
    ]


class Runners:
    def __init__(self, cluster, bus):
        self.cluster, self.bus = cluster, bus
        self._log_start = len(cluster.log)

    async def install(self, settings="", **plugins):
        """Replace all plugins with these, as on a first start."""
        for file in self.cluster.data.glob("plugins/*"):
            file.unlink()
        await self.reload()
        return await self.update(settings, **plugins)

    async def update(self, settings="", **plugins):
        self.cluster.write("4got.kdl", settings)
        for name, source in plugins.items():
            self.cluster.write(f"plugins/{name}.lua", source)
        return await self.reload()

    async def reload(self):
        first, *_ = (await self.bus.call_each(RELOAD_PLUGINS, None, timeout=PATIENCE)).values()
        return {plugin.id: plugin for plugin in first}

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

    async def lua(self, code, seconds=30, only_urls=None):
        return await self.bus.call(RUN_LUA, RunLua(code, seconds, only_urls), timeout=PATIENCE)


@asynccontextmanager
async def connected(cluster):
    async with Bus(cluster.redis.url) as bus:
        running = sum(process.popen.poll() is None for process in cluster.processes)
        await eventually_async(lambda: len(bus.roster.alive()) == running)
        yield Runners(cluster, bus)
