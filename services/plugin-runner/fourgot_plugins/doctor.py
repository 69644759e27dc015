"""`4got doctor`: load each plugin, and run its hooks on sample results."""

from collections.abc import AsyncIterator
from pathlib import Path

from fourgot.config.load import Config
from fourgot.diagnostics import Diagnostic
from fourgot.guarded import GuardedClient
from fourgot.messages.plugins import PluginInfo
from fourgot_plugins.chain import Chain
from fourgot_plugins.files import plugin_files, settings_without_a_file
from fourgot_plugins.trial import NO_HOOKS, Trial


async def check(config: Config, data: Path) -> AsyncIterator[Diagnostic]:
    files = plugin_files(data)
    for warning in settings_without_a_file(config, files):
        yield Diagnostic("warning", "plugins", warning, "name a plugin after its file, without .lua")
    if not files:
        yield Diagnostic("ok", "plugins", f"there are none in {data / 'plugins'}")
    async with GuardedClient(config.fetch) as client:
        for id, file in files.items():
            async with Chain(client) as chain:
                await chain.load({id: file}, config)
                try:
                    await Trial().run(chain, config.plugins.wait_seconds)
                except TimeoutError:
                    fix = "make it faster, or raise `wait-seconds`"
                    yield Diagnostic("failure", f"plugin {id}", "takes longer than a search waits", fix)
                else:
                    yield _verdict(chain.plugins[id].info, file)


def _verdict(info: PluginInfo, file: Path) -> Diagnostic:
    subject = f"plugin {info.id}"
    if info.error:
        return Diagnostic(
            "failure", subject, info.error, f"correct it, and try it with `4got plugin test {file}`"
        )
    if info.state == "off":
        return Diagnostic("ok", subject, "is off")
    if not info.hooks:
        return Diagnostic("warning", subject, "does nothing", NO_HOOKS)
    if "on_render" in info.hooks:
        return Diagnostic("ok", subject, "works; its on_render turns the streaming of pages off")
    return Diagnostic("ok", subject, "works")
