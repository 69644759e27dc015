"""A plugin as the operator knows it: its state, and counts that last through its versions."""

import logging
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from msgspec import DecodeError, json

from fourgot.messages.plugins import Caller, Hook, PluginInfo
from fourgot.tiers import reaches
from fourgot_plugins.definition.manifest import Manifest
from fourgot_plugins.errors import mismatch
from fourgot_plugins.hooks.program import Program
from fourgot_plugins.hooks.values import WHAT_TO_RETURN
from fourgot_plugins.sandbox.protocol import Columns

log = logging.getLogger(__name__)

T = TypeVar("T")
State = Literal["active", "off", "disabled"]


@dataclass
class Counts:
    calls: dict[Hook, int] = field(default_factory=lambda: defaultdict(int))
    seconds: dict[Hook, float] = field(default_factory=lambda: defaultdict(float))
    drops: int = 0
    errors: int = 0


@dataclass
class Plugin:
    id: str
    counts: Counts
    switchable: bool
    origin: object  # what it was loaded from; while that is equal, it need not be loaded again
    manifest: Manifest = Manifest()  # noqa: RUF009 - it is frozen
    program: Program | None = None
    load_error: str = ""
    warnings: tuple[str, ...] = ()
    engine_problem: str = ""
    loaded_at: float = field(default_factory=time.time)

    @property
    def state(self) -> State:
        if self.program and not self.program.failure:
            return "active"
        return "disabled" if self.program or self.load_error else "off"

    @property
    def hooks(self) -> frozenset[Hook]:
        """Those that are called."""
        return self.program.hooks if self.program and not self.program.failure else frozenset()

    @property
    def personal(self) -> bool:
        return bool(self.program and self.program.personal)

    def describe(self) -> PluginInfo:
        about, counts = self.manifest, self.counts
        searched = [f"at its engine's last search: {self.engine_problem}"] if self.engine_problem else []
        return PluginInfo(
            self.id,
            self.state,
            about.name,
            about.version,
            about.description,
            tuple(sorted(about.hooks)),
            (self.program and self.program.failure) or self.load_error,
            sum(counts.calls.values()),
            sum(counts.seconds.values()),
            counts.drops,
            counts.errors,
            (*self.warnings, *searched),
            self.switchable,
            self.program.require if self.program else None,
            error_at=(self.program and self.program.failed_at) or self.loaded_at,
            crashed=bool(self.program and self.program.failure),
        )

    async def call(
        self, hook: Hook, columns: Columns, kind: json.Decoder[T], until: float, caller: Caller | None = None
    ) -> T | None:
        """The hook's values for all its calls; None if it did not run or it failed. Raises TimeoutError."""
        if not self.program or hook not in self.hooks:
            return None
        if caller and not reaches(caller.tier, self.program.require):
            return None
        if not (done := await self.program.call(hook, columns, until, caller.person if caller else "")):
            return None
        self.counts.calls[hook] += len(columns[0])
        self.counts.seconds[hook] += done.seconds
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
            log.warning("a plugin's engine has a problem: %s", problem, extra={"plugin": self.id})
        self.engine_problem = problem
