"""A plugin as the operator knows it: a state and counts that last through its versions."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeVar

from msgspec import ValidationError, json
from prometheus_client import Counter, Gauge

from fourgot.config.plugins import PluginSettings, SandboxSettings
from fourgot.messages.plugins import Hook, PluginInfo
from fourgot_plugins.program import Program
from fourgot_plugins.protocol import Columns
from fourgot_plugins.sandbox import HttpGet, LuaError

log = logging.getLogger(__name__)

T = TypeVar("T")
State = Literal["active", "off", "disabled"]

CALLS = Counter("fourgot_plugin_calls", "Calls of a plugin's hooks", ["plugin", "hook"])
SECONDS = Counter("fourgot_plugin_seconds", "Time that a plugin's Lua has run", ["plugin", "hook"])
DROPS = Counter("fourgot_plugin_drops", "Results that a plugin removed", ["plugin"])
ERRORS = Counter("fourgot_plugin_errors", "Failures of a plugin, in loading or in a hook", ["plugin"])
STATE = Gauge("fourgot_plugin_state", "1 for the state that a plugin is in", ["plugin", "state"])
STATES: tuple[State, ...] = ("active", "off", "disabled")


class Plugin:
    """`on_failure` is told, with the version's digest, when a running plugin disables itself."""

    def __init__(self, id: str, on_failure: Callable[["Plugin", str], None]) -> None:
        self.info = PluginInfo(id, "off")
        self._on_failure = on_failure
        self._program: Program | None = None
        self._retiring: set[asyncio.Task[None]] = set()

    async def load(
        self, file: Path, limits: SandboxSettings, settings: PluginSettings, http_get: HttpGet
    ) -> None:
        """Switch to what `file` now holds. If that is broken, a running version stays."""
        if settings.enabled is False:
            self._switch(None, "off")
            return
        try:
            program = Program(file, limits, settings, http_get, self._fail)
            await program.start()
        except LuaError as error:
            self._count_error()
            if self._program:
                self.info.error = f"{error} (the previous version is still running)"
            else:
                self._switch(None, "disabled", str(error))
            log.error("a plugin failed to load: %s", self.info.error, extra={"plugin": self.info.id})
            return
        about = program.manifest
        self.info.name, self.info.version, self.info.description = (
            about.name,
            about.version,
            about.description,
        )
        self.info.hooks = tuple(sorted(about.hooks))
        if settings.enabled or about.enabled:
            self._switch(program, "active")
        else:
            self._switch(None, "off")
            await program.stop()

    def defines(self, hook: Hook) -> bool:
        return self._program is not None and hook in self._program.manifest.hooks

    async def call(self, hook: Hook, columns: Columns, kind: json.Decoder[T], until: float) -> T | None:
        """The hook's values for all its calls; None if it did not run or it failed. Raises TimeoutError."""
        program = self._program
        if program is None or hook not in program.manifest.hooks:
            return None
        try:
            done = await program.call(hook, columns, until)
            self.info.calls += len(columns[0])
            self.info.seconds += done.seconds
            CALLS.labels(self.info.id, hook).inc(len(columns[0]))
            SECONDS.labels(self.info.id, hook).inc(done.seconds)
            return kind.decode(done.values)
        except ValidationError as error:
            self._fail(program, str(program.blame(hook, f"{hook} returned a wrong value: {error}")))
        except LuaError as error:
            self._fail(program, str(error))
        return None

    def count_drops(self, count: int) -> None:
        self.info.drops += count
        DROPS.labels(self.info.id).inc(count)

    def disable(self, digest: str, error: str) -> bool:
        """Disable the plugin if that version of it is the one running, and say whether it was."""
        if self._program is None or self._program.digest != digest:
            return False
        self._switch(None, "disabled", error)
        log.error("disabled a plugin until the next reload: %s", error, extra={"plugin": self.info.id})
        return True

    async def remove(self) -> None:
        """Take the plugin away for good, once the calls that are under way have ended."""
        self._switch(None, "off")
        for state in STATES:
            STATE.remove(self.info.id, state)
        await asyncio.gather(*self._retiring)

    def _fail(self, program: Program, error: str) -> None:
        if program is self._program:
            self._count_error()
            self.disable(program.digest, error)
            self._on_failure(self, program.digest)

    def _count_error(self) -> None:
        self.info.errors += 1
        ERRORS.labels(self.info.id).inc()

    def _switch(self, program: Program | None, state: State, error: str = "") -> None:
        if old := self._program:
            retiring = asyncio.create_task(old.retire())
            self._retiring.add(retiring)
            retiring.add_done_callback(self._retiring.discard)
        self._program, self.info.state, self.info.error = program, state, error
        for each in STATES:
            STATE.labels(self.info.id, each).set(each == state)
