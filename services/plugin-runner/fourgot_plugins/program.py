"""One version of a plugin, running."""

import asyncio
import hashlib
import itertools
import logging
import time
from collections.abc import Callable
from contextvars import copy_context
from pathlib import Path

from msgspec import json

from fourgot.config.plugins import PluginSettings, SandboxSettings
from fourgot.messages.plugins import Hook
from fourgot_plugins.files import explained, read_source
from fourgot_plugins.protocol import Columns, Done, Manifest, Setup
from fourgot_plugins.sandbox import Ended, HttpGet, LuaError, Sandbox

log = logging.getLogger(__name__)

LOAD_FETCH_SECONDS = 5  # for a plugin that fetches a list as it loads
START_SECONDS = 30  # far more than a process needs, even on a crowded machine
MAX_LOG_BYTES = 16 * 1024  # for one batch
MAX_LOG_LINES = 100  # likewise


class Program:
    """`on_failure` hears of an error in a hook, even one whose caller has stopped waiting."""

    def __init__(
        self,
        file: Path,
        limits: SandboxSettings,
        settings: PluginSettings,
        http_get: HttpGet,
        on_failure: Callable[["Program", str], None],
    ) -> None:
        self._file = file
        self._source = read_source(file)
        self._limits = limits
        self._setup = Setup(
            file.name, limits.timeout_seconds, limits.memory_megabytes, MAX_LOG_BYTES, settings.config
        )
        self._http_get = http_get
        self._on_failure = on_failure
        self._restarting = asyncio.Lock()
        self._stopped = False
        self.digest = hashlib.sha256(repr((self._source, settings, limits)).encode()).hexdigest()
        self.manifest = Manifest()

    async def start(self) -> None:
        """Run the file in a new process. Raises LuaError."""
        sandbox = Sandbox(self._setup, self._http_get)
        try:
            done = await sandbox.call(
                "load",
                [[self._source]],
                seconds=START_SECONDS + self._limits.timeout_seconds,
                fetch_seconds=LOAD_FETCH_SECONDS,
                on_print=self._logger(),
            )
        except (Ended, TimeoutError) as error:
            await sandbox.close()
            if isinstance(error, LuaError):
                raise LuaError(explained(str(error), self._source)) from None
            raise LuaError(f"{self._file.name}: {str(error) or 'it did not load in time'}") from None
        (self.manifest,) = json.decode(done.values, type=list[Manifest])
        sandbox.hook_lines.update(self.manifest.hooks.items())
        sandbox.ended.add_done_callback(self._report)
        self._sandbox = sandbox

    async def call(self, hook: Hook, columns: Columns, until: float) -> Done:
        """Raises TimeoutError, or LuaError if the plugin is at fault."""
        for _ in range(2):  # a process that was killed from outside gets another chance
            if self._sandbox.ended.done():
                await self._restart()
            seconds = until - time.time()
            # Slow sites leave time for the plugins that come after this one.
            fetch_seconds = min(self._limits.http_timeout_seconds, seconds / 2)
            try:
                return await self._sandbox.call(
                    hook,
                    columns,
                    seconds=seconds,
                    fetch_seconds=fetch_seconds,
                    on_print=self._logger(),
                )
            except LuaError:
                raise
            except Ended as error:
                cause = error
        raise self.blame(hook, f"{cause}, twice")

    def blame(self, hook: Hook, problem: str) -> LuaError:
        return LuaError(f"{self._file.name}:{self.manifest.hooks[hook]}: {problem}")

    async def stop(self) -> None:
        self._stopped = True
        await self._sandbox.close()

    async def retire(self) -> None:
        """Stop once the calls that are under way have ended."""
        try:
            async with self._restarting:
                await self._sandbox.settle()
        finally:
            await self.stop()

    async def _restart(self) -> None:
        async with self._restarting:
            if self._sandbox.ended.done():
                if isinstance(cause := self._sandbox.ended.result(), LuaError):
                    raise cause
                if self._stopped:
                    raise LuaError(f"{self._file.name}: this version has been stopped")
                log.warning("restarting a plugin: %s", cause, extra={"plugin": self._file.stem})
                await self.start()

    def _report(self, ended: asyncio.Future[Ended]) -> None:
        if isinstance(ended.result(), LuaError):
            self._on_failure(self, str(ended.result()))

    def _logger(self) -> Callable[[str], None]:
        lines = itertools.count()
        caller = copy_context()  # it holds the request id, which the sandbox's own task lacks

        def write(text: str) -> None:
            if next(lines) < MAX_LOG_LINES:
                caller.run(log.info, "%s", text, extra={"plugin": self._file.stem})

        return write
