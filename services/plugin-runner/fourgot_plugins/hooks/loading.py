"""From plugin files to a running chain."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from fourgot.config import Config
from fourgot.config.plugins import PluginSettings
from fourgot_plugins.errors import PluginError
from fourgot_plugins.hooks.chain import Chain
from fourgot_plugins.hooks.plugin import Counts, Plugin
from fourgot_plugins.hooks.program import Backend, Program
from fourgot_plugins.registry.lock import Lock

log = logging.getLogger(__name__)


@asynccontextmanager
async def load_chain(
    files: Mapping[str, Path],
    config: Config,
    lock: Lock | None = None,
    backend: Backend | None = None,
    previous: Chain | None = None,
    keep_unchanged: bool = False,
) -> AsyncIterator[Chain]:
    """A file that is broken stops no other, and its version in `previous` goes on running."""
    lock, backend, before = lock or Lock(), backend or Backend(), previous.plugins if previous else {}
    held: list[Program] = []

    async def load(id: str, file: Path) -> Plugin:
        enabled = config.plugin.get(id, PluginSettings()).enabled
        old, switchable = before.get(id), enabled is None
        enabled = lock.switches.get(id) if enabled is None else enabled
        installed, program = lock.installed(file), None
        origin = (file, _modified(file), installed, enabled)
        if old and keep_unchanged and old.origin == origin:
            if old.program and old.program.acquire():
                held.append(old.program)
            return old
        plugin = Plugin(id, old.counts if old else Counts(), switchable, origin)
        if enabled is False:
            return plugin
        try:
            program = Program(file, config, installed.release.permissions if installed else None, backend)
            held.append(program)
            await program.start()
            plugin.manifest, plugin.warnings = program.manifest, program.warnings
            if enabled or program.manifest.enabled:
                program.check_settings()
                plugin.program = program
                return plugin
        except PluginError as error:
            plugin.load_error = str(error)
            if old and old.program and old.program.acquire():
                held.append(old.program)
                plugin.program, plugin.manifest = old.program, old.manifest
                plugin.load_error += " (the previous version is still running)"
            plugin.counts.errors += 1
            log.error("a plugin failed to load: %s", plugin.load_error, extra={"plugin": id})
        if program:
            held.remove(program)
            await program.release()
        return plugin

    try:
        async with asyncio.TaskGroup() as group:
            loading = {id: group.create_task(load(id, file)) for id, file in files.items()}
        yield Chain({id: task.result() for id, task in loading.items()})
    finally:
        await asyncio.gather(*(program.release() for program in held))


def _modified(file: Path) -> int | None:
    try:
        return file.stat().st_mtime_ns
    except OSError:
        return None
