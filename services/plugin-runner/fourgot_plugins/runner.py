"""Keeps this runner's plugins in step with the files and with the other runners."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from msgspec import Struct

from fourgot import keys
from fourgot.bus import BusError, reaching_redis
from fourgot.bus.wire import decode, encode
from fourgot.config import Config
from fourgot.messages.notices import Notice, notice
from fourgot.rate_limit import reserve
from fourgot.service.lifecycle import Service
from fourgot.web.guarded import GuardedClient
from fourgot_plugins.definition.files import folder_warnings, plugin_files
from fourgot_plugins.functions.store import SharedStore
from fourgot_plugins.hooks.chain import Chain
from fourgot_plugins.hooks.loading import load_chain
from fourgot_plugins.hooks.program import Backend, Program
from fourgot_plugins.registry.lock import Stamp, lock_stamp, read_lock
from fourgot_plugins.scripts import Scripts

log = logging.getLogger(__name__)

REMEMBER_DISABLED_SECONDS = 24 * 3600


class Disabled(Struct):
    plugin: str
    digest: str  # of the version that failed; a runner that has a newer one keeps it
    error: str


@dataclass(frozen=True)
class Snapshot:
    config: Config
    chain: Chain
    scripts: Scripts
    warnings: list[Notice]
    lock_stamp: Stamp


class Runner:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._bus = service.bus
        self._backend = Backend(SharedStore(service.bus), self._may_fetch, self._on_failure)
        self._background: set[asyncio.Task[object]] = set()
        self._chain: Chain | None = None
        self._config: Config | None = None

    @asynccontextmanager
    async def build(self, config: Config) -> AsyncIterator[Snapshot]:
        folder = self._service.data / "plugins"
        stamp, lock, files = lock_stamp(folder), read_lock(folder), plugin_files(folder)
        # A reload brings new settings, and starts every plugin afresh. Otherwise one plugin has changed.
        keep_unchanged = config is self._config
        async with (
            GuardedClient(config.fetch) as client,
            load_chain(files, config, lock, self._backend, self._chain, keep_unchanged) as chain,
        ):
            errors = [plugin.load_error for plugin in chain.plugins.values() if plugin.load_error]
            warnings = [notice("plugin-failed-to-load", error=error) for error in errors]
            warnings += folder_warnings(folder, config, files)
            yield Snapshot(config, chain, Scripts(client, config.plugins.memory_megabytes), warnings, stamp)

    def on_swap(self, snapshot: Snapshot) -> None:
        # A reload gives each disabled plugin another chance.
        if self._config and snapshot.config is not self._config:
            self._in_background(self._forget_disabled())
        self._chain, self._config = snapshot.chain, snapshot.config
        self._announce()
        plugins = snapshot.chain.plugins.values()
        for plugin in plugins:
            for warning in plugin.warnings:
                log.warning("%s", warning, extra={"plugin": plugin.id})
        if rendering := ", ".join(plugin.id for plugin in plugins if "on_render" in plugin.hooks):
            log.info("result pages are sent whole, not streamed, for the on_render of %s", rendering)
        log.info("loaded plugins: %s", ", ".join(p.id for p in plugins if p.state == "active") or "none")

    @asynccontextmanager
    async def sharing_failures(self) -> AsyncIterator[None]:
        """Disable here what the other runners have disabled, or go on to."""
        async with self._bus.channels.listen(keys.PLUGIN_DISABLED, self._hear_disabled):
            with suppress(BusError), reaching_redis():
                for record in await self._bus.redis.hvals(keys.DISABLED_PLUGINS):
                    self._hear_disabled(record)
            yield

    def _hear_disabled(self, message: bytes) -> None:
        record = decode(message, Disabled)
        plugin = self._chain and self._chain.plugins.get(record.plugin)
        if plugin and plugin.program and plugin.program.digest == record.digest:
            plugin.program.disable(record.error)
            self._announce()

    def _announce(self) -> None:
        assert self._chain
        self._service.announce(self._chain.offer())

    def _on_failure(self, program: Program) -> None:
        plugin = self._chain and self._chain.plugins.get(program.id)
        if plugin and plugin.program is program:
            plugin.counts.errors += 1
            self._announce()
            self._in_background(self._tell_others(Disabled(program.id, program.digest, program.failure)))

    async def _tell_others(self, record: Disabled) -> None:
        # Without Redis, each runner finds out for itself.
        with suppress(BusError), reaching_redis():
            await (
                self._bus.redis.pipeline()
                .hset(keys.DISABLED_PLUGINS, record.plugin, encode(record))
                .expire(keys.DISABLED_PLUGINS, REMEMBER_DISABLED_SECONDS)
                .publish(keys.PLUGIN_DISABLED, encode(record))
                .execute()
            )

    async def _forget_disabled(self) -> None:
        with suppress(BusError), reaching_redis():
            await self._bus.redis.delete(keys.DISABLED_PLUGINS)

    async def _may_fetch(self, plugin: str, per_minute: int) -> bool:
        try:
            slot = await reserve(
                self._bus, keys.rate_limit("plugin", plugin), interval=60 / per_minute, burst=per_minute
            )
        except BusError:
            return False
        return slot.granted

    def _in_background(self, work: Coroutine[None, None, object]) -> None:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
