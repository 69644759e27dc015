"""`4got doctor`: load each plugin, and run its hooks on sample results."""

from collections.abc import AsyncIterator
from pathlib import Path

from fourgot.config.load import Config
from fourgot.messages.plugins import PluginInfo
from fourgot.service.diagnostics import Diagnostic
from fourgot_plugins.authoring.trial import Trial
from fourgot_plugins.definition.files import folder_warnings, plugin_files
from fourgot_plugins.hooks.loading import load_chain
from fourgot_plugins.registry.lock import read_lock
from fourgot_plugins.registry.manager import Manager


async def check(config: Config, data: Path) -> AsyncIterator[Diagnostic]:
    folder = data / "plugins"
    files, lock = plugin_files(folder), read_lock(folder)
    for warning in folder_warnings(folder, config, files):
        yield Diagnostic(
            "warning", "plugins", str(warning), "remove or rename it; a plugin is named as its file is"
        )
    if not files:
        yield Diagnostic("ok", "plugins", f"there are none in {folder}")
    for id, file in files.items():
        async with load_chain({id: file}, config, lock) as chain:
            try:
                await Trial().run(chain, config.plugins.wait_seconds)
            except TimeoutError:
                fix = "make it faster, or raise `wait-seconds`"
                yield Diagnostic("failure", f"plugin {id}", "takes longer than a search waits", fix)
            else:
                yield _verdict(chain.plugins[id].describe(), file)
    catalogue = await Manager(data, config).browse()
    for problem in catalogue.problems:
        yield Diagnostic("warning", "plugins", problem, "check `registry` in the `plugins` block")
    for listing in catalogue.listings:
        if listing.installed and listing.withdrawn:
            detail = f"version {listing.installed} was withdrawn: {listing.withdrawn}"
            yield Diagnostic(
                "warning", f"plugin {listing.name}", detail, "update it, roll it back or remove it"
            )


def _verdict(info: PluginInfo, file: Path) -> Diagnostic:
    subject, fix = f"plugin {info.id}", f"correct it, and try it with `4got plugin test {file}`"
    if info.error:
        return Diagnostic("failure", subject, info.error, fix)
    if info.state == "off":
        return Diagnostic("ok", subject, "is off")
    if info.warnings:
        return Diagnostic("warning", subject, "; ".join(info.warnings), fix)
    if "on_render" in info.hooks:
        return Diagnostic("ok", subject, "works; its on_render turns the streaming of pages off")
    return Diagnostic("ok", subject, "works")
