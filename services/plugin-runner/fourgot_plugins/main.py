import asyncio
import time
from collections.abc import Awaitable, Callable

from msgspec.structs import replace
from prometheus_client import REGISTRY

from fourgot.bus.server import seconds_left
from fourgot.messages import Endpoint, Reply, Request
from fourgot.messages import plugins as messages
from fourgot.messages.plugins import LuaOutput, PluginInfo, PluginTool, RunLua
from fourgot.service.lifecycle import Service
from fourgot_plugins.hooks.chain import Chain
from fourgot_plugins.installing import Installer
from fourgot_plugins.metrics import PluginCollector
from fourgot_plugins.runner import Runner

REPLY_SECONDS = 0.2  # a script ends this long before its caller gives up, so that its output arrives


async def main(service: Service) -> None:
    runner = Runner(service)
    async with (
        service.snapshots(runner.build, runner.on_swap, lambda each: each.warnings) as snapshots,
        runner.sharing_failures(),
    ):

        def answer_hook(
            endpoint: Endpoint[Request, Reply], hook: Callable[[Chain, Request, float], Awaitable[Reply]]
        ) -> None:
            async def run(request: Request) -> Reply:
                with snapshots.hold() as snapshot:
                    return await hook(snapshot.chain, request, time.time() + seconds_left())

            service.answer(endpoint, run)

        async def run_lua(request: RunLua) -> LuaOutput:
            seconds = max(0, min(request.seconds, seconds_left() - REPLY_SECONDS))
            with snapshots.hold() as snapshot:
                return await snapshot.scripts.run(replace(request, seconds=seconds))

        async def list_plugins(_: None) -> list[PluginInfo]:
            return snapshots.current.chain.describe()

        async def list_tools(_: None) -> list[PluginTool]:
            return snapshots.current.chain.tools()

        REGISTRY.register(PluginCollector(lambda: snapshots.current.chain.plugins.values()))
        installer = Installer(service, snapshots)
        answer_hook(messages.ON_SEARCH, Chain.on_search)
        answer_hook(messages.ON_ANSWER, Chain.on_answer)
        answer_hook(messages.ON_ENGINE, Chain.on_engine)
        answer_hook(messages.ON_RESULT, Chain.on_result)
        answer_hook(messages.ON_RANK, Chain.on_rank)
        answer_hook(messages.ON_RENDER, Chain.on_render)
        answer_hook(messages.ON_TOOL, Chain.on_tool)
        service.answer(messages.RUN_LUA, run_lua)
        service.answer(messages.LIST_PLUGINS, list_plugins)
        service.answer(messages.LIST_TOOLS, list_tools)
        service.answer(messages.BROWSE_PLUGINS, installer.browse)
        service.answer(messages.CHANGE_PLUGIN, installer.change)
        following = asyncio.create_task(installer.follow_lock_file())
        try:
            await service.serve()
        finally:
            following.cancel()
