"""Keeps this runner's plugins in step with the files and with the other runners."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress

from msgspec import Struct
from redis.exceptions import RedisError

from fourgot import keys
from fourgot.bus import BusError
from fourgot.bus.wire import decode, encode
from fourgot.config.load import load_config
from fourgot.errors import OperatorError
from fourgot.guarded import GuardedClient
from fourgot.messages.plugins import PluginInfo, RunnerStatus
from fourgot.rate_limit import reserve
from fourgot.service import Service
from fourgot_plugins.chain import Chain
from fourgot_plugins.files import plugin_files, settings_without_a_file
from fourgot_plugins.plugin import Plugin

log = logging.getLogger(__name__)

REMEMBER_DISABLED_SECONDS = 24 * 3600


class Disabled(Struct):
    plugin: str
    digest: str  # of the version that failed; a runner that has a newer one keeps it
    error: str


class Runner:
    def __init__(self, service: Service, client: GuardedClient) -> None:
        self._service = service
        self._bus = service.bus
        self._config = service.config
        self._reloading = asyncio.Lock()
        self._background: set[asyncio.Task[object]] = set()
        self.chain = Chain(client, self._may_fetch, self._on_failure)

    async def start(self) -> None:
        async with self._reloading:
            await self._load()
            with suppress(RedisError):
                for record in await self._bus.redis.hvals(keys.DISABLED_PLUGINS):
                    self.hear_disabled(record)
            self._announce()

    async def reload(self, _: None = None) -> list[PluginInfo]:
        """Read the files and the settings again, and give each disabled plugin another chance."""
        async with self._reloading:
            try:
                self._config = load_config(self._service.data)
            except OperatorError as error:
                log.error("kept the previous settings: %s", error)
            with suppress(RedisError):
                await self._bus.redis.delete(keys.DISABLED_PLUGINS)
            try:
                await self._load()
            except OperatorError as error:
                log.error("kept the previous plugins: %s", error)
            self._announce()
        return self.chain.describe()

    def reload_soon(self) -> None:
        self._in_background(self.reload())

    def hear_disabled(self, message: bytes) -> None:
        record = decode(message, Disabled)
        plugin = self.chain.plugins.get(record.plugin)
        if plugin and plugin.disable(record.digest, record.error):
            self._announce()

    async def _load(self) -> None:
        files = plugin_files(self._service.data)
        for warning in settings_without_a_file(self._config, files):
            log.warning("%s", warning)
        await self.chain.load(files, self._config)
        active = [info for info in self.chain.describe() if info.state == "active"]
        log.info("loaded plugins: %s", ", ".join(info.id for info in active) or "none")
        if rendering := [info.id for info in active if "on_render" in info.hooks]:
            log.info(
                "result pages are sent whole, not streamed, for the on_render of %s", ", ".join(rendering)
            )

    def _announce(self) -> None:
        self._service.announce(RunnerStatus(self.chain.hooks()))

    def _on_failure(self, plugin: Plugin, digest: str) -> None:
        self._announce()
        self._in_background(self._tell_others(Disabled(plugin.info.id, digest, plugin.info.error)))

    async def _tell_others(self, record: Disabled) -> None:
        # Without Redis, each runner finds out for itself.
        with suppress(RedisError):
            await (
                self._bus.redis.pipeline()
                .hset(keys.DISABLED_PLUGINS, record.plugin, encode(record))
                .expire(keys.DISABLED_PLUGINS, REMEMBER_DISABLED_SECONDS)
                .publish(keys.PLUGIN_DISABLED, encode(record))
                .execute()
            )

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
