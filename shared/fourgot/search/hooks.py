"""Calling the plugins' hooks, for the search worker and the gateway."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from fourgot import keys
from fourgot.bus import Bus, BusError, NoReply
from fourgot.config.plugins import SandboxSettings
from fourgot.messages import Endpoint, Reply, Request
from fourgot.messages.notices import notice
from fourgot.messages.plugins import RunnerStatus

ABSENT = notice("plugins-skipped-no-runner")
TOO_SLOW = notice("plugins-skipped-too-slow")


class Hooks:
    """The hooks of one search. They never fail it; `notice` says if any was skipped."""

    def __init__(self, bus: Bus, settings: SandboxSettings) -> None:
        self._bus = bus
        self._wait = settings.wait_seconds
        runners = bus.roster.statuses("plugin-runner", RunnerStatus).values()
        self._defined = {hook for runner in runners for hook in runner.hooks}
        self.notice = None if runners else ABSENT

    def defines(self, hook: Endpoint[Request, Reply]) -> bool:
        return hook.name in self._defined

    async def run(self, hook: Endpoint[Request, Reply], request: Request, unchanged: Reply) -> Reply:
        if not self.defines(hook):
            return unchanged
        try:
            return await self._bus.call(hook, request, timeout=self._wait)
        except BusError as error:
            self.notice = TOO_SLOW if isinstance(error, NoReply) else ABSENT
            return unchanged


class PluginOffer:
    """What the plugins offer. It is kept while no runner is alive, so that a restart removes no engine."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self.current = RunnerStatus()
        self._update()

    @asynccontextmanager
    async def watch(self, on_change: Callable[[], Awaitable[object]]) -> AsyncIterator[None]:
        """Await `on_change` whenever the engines or the answers have changed."""
        changed = asyncio.Event()

        def hear(_: bytes) -> None:
            if self._update():
                changed.set()

        async def follow() -> None:
            while await changed.wait():
                changed.clear()
                await on_change()

        async with self._bus.channels.listen(keys.HEARTBEATS, hear):
            following = asyncio.create_task(follow())
            hear(b"")
            try:
                yield
            finally:
                following.cancel()

    def _update(self) -> bool:
        runners = self._bus.roster.statuses("plugin-runner", RunnerStatus)
        if not runners:
            return False
        before, self.current = self.current, runners[min(runners)]  # the same runner in every process
        return (before.engines, before.answers) != (self.current.engines, self.current.answers)
