import asyncio
import signal
import time
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from fourgot import keys
from fourgot.bus.server import seconds_left
from fourgot.guarded import GuardedClient
from fourgot.messages import Reply, Request
from fourgot.messages.plugins import (
    LIST_PLUGINS,
    ON_RENDER,
    ON_RESULT,
    ON_SEARCH,
    RELOAD_PLUGINS,
    RUN_LUA,
    LuaOutput,
    PluginInfo,
    RunLua,
)
from fourgot.service import Service
from fourgot_plugins.runner import Runner
from fourgot_plugins.scripts import Scripts

REPLY_SECONDS = 0.2  # a script ends this long before its caller gives up, so that its output arrives


async def main(service: Service) -> None:
    async with GuardedClient(service.config.fetch) as client:
        runner = Runner(service, client)
        scripts = Scripts(client, service.config.plugins.memory_megabytes)

        async def run_lua(request: RunLua) -> LuaOutput:
            seconds = max(0, min(request.seconds, seconds_left() - REPLY_SECONDS))
            return await scripts.run(replace(request, seconds=seconds))

        async def list_plugins(_: None) -> list[PluginInfo]:
            return runner.chain.describe()

        service.answer(ON_SEARCH, _in_time(runner.chain.on_search))
        service.answer(ON_RESULT, _in_time(runner.chain.on_result))
        service.answer(ON_RENDER, _in_time(runner.chain.on_render))
        service.answer(RUN_LUA, run_lua)
        service.answer(LIST_PLUGINS, list_plugins)
        service.answer(RELOAD_PLUGINS, runner.reload)
        async with runner.chain, service.bus.channels.listen(keys.PLUGIN_DISABLED, runner.hear_disabled):
            asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, runner.reload_soon)
            await runner.start()
            await service.serve()


def _in_time(hook: Callable[[Request, float], Awaitable[Reply]]) -> Callable[[Request], Awaitable[Reply]]:
    return lambda request: hook(request, time.time() + seconds_left())
