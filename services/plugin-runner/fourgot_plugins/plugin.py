"""A plugin as the operator knows it: its state, and counts that last through its versions."""

import logging
from dataclasses import dataclass
from typing import Literal, TypeVar

from msgspec import DecodeError, json
from prometheus_client import Counter

from fourgot.messages.plugins import Hook, PluginInfo
from fourgot_plugins.hints import mismatch
from fourgot_plugins.manifest import Manifest
from fourgot_plugins.program import Program
from fourgot_plugins.protocol import Columns
from fourgot_plugins.values import WHAT_TO_RETURN

log = logging.getLogger(__name__)

T = TypeVar("T")
State = Literal["active", "off", "disabled"]

CALLS = Counter("fourgot_plugin_calls", "Calls of a plugin's hooks", ["plugin", "hook"])
SECONDS = Counter("fourgot_plugin_seconds", "Time that a plugin's code has run", ["plugin", "hook"])
DROPS = Counter("fourgot_plugin_drops", "Results that a plugin removed", ["plugin"])
ERRORS = Counter("fourgot_plugin_errors", "Failures of a plugin, in loading or in a hook", ["plugin"])


@dataclass
class Counts:
    calls: int = 0
    seconds: float = 0
    drops: int = 0
    errors: int = 0


@dataclass
class Plugin:
    id: str
    counts: Counts
    switchable: bool
    manifest: Manifest = Manifest()  # noqa: RUF009 - it is frozen
    program: Program | None = None
    load_error: str = ""
    warnings: tuple[str, ...] = ()
    engine_problem: str = ""  # at its last search

    @property
    def state(self) -> State:
        if self.program and not self.program.failure:
            return "active"
        return "disabled" if self.program or self.load_error else "off"

    @property
    def hooks(self) -> frozenset[Hook]:
        """Those that are called."""
        return self.program.hooks if self.program and not self.program.failure else frozenset()

    def describe(self) -> PluginInfo:
        about, counts = self.manifest, self.counts
        return PluginInfo(
            self.id,
            self.state,
            about.name,
            about.version,
            about.description,
            tuple(sorted(about.hooks)),
            (self.program and self.program.failure) or self.load_error,
            counts.calls,
            counts.seconds,
            counts.drops,
            counts.errors,
            (*self.warnings, self.engine_problem) if self.engine_problem else self.warnings,
            self.switchable,
        )

    async def call(self, hook: Hook, columns: Columns, kind: json.Decoder[T], until: float) -> T | None:
        """The hook's values for all its calls; None if it did not run or it failed. Raises TimeoutError."""
        if not self.program or hook not in self.hooks:
            return None
        if not (done := await self.program.call(hook, columns, until)):
            return None
        self.counts.calls += len(columns[0])
        self.counts.seconds += done.seconds
        CALLS.labels(self.id, hook).inc(len(columns[0]))
        SECONDS.labels(self.id, hook).inc(done.seconds)
        try:
            return kind.decode(done.values)
        except (DecodeError, RecursionError) as error:
            problem = mismatch(error)
            self.program.blame(
                hook, f"{hook} returned a wrong value: {problem}; return {WHAT_TO_RETURN[hook]}"
            )
            return None

    def note_engine_problem(self, problem: str) -> None:
        """Visitors are told only that an engine failed. The operator gets the reason."""
        if problem and problem != self.engine_problem:
            log.warning("%s", problem, extra={"plugin": self.id})
        self.engine_problem = problem

    def count_drops(self, count: int) -> None:
        self.counts.drops += count
        DROPS.labels(self.id).inc(count)

    def count_error(self) -> None:
        self.counts.errors += 1
        ERRORS.labels(self.id).inc()
