"""Calling the plugins' hooks, for the search worker and the gateway."""

from fourgot.bus import Bus, BusError, NoReply
from fourgot.config.plugins import SandboxSettings
from fourgot.messages import Endpoint, Reply, Request
from fourgot.messages.plugins import RunnerStatus

ABSENT = "Plugins were skipped: no plugin runner is available."
TOO_SLOW = "Plugins took too long and were skipped."


class Hooks:
    """The hooks of one search. They never fail it; `notice` says if any was skipped."""

    def __init__(self, bus: Bus, settings: SandboxSettings) -> None:
        self._bus = bus
        self._wait = settings.wait_seconds
        runners = bus.roster.statuses("plugin-runner", RunnerStatus).values()
        self._defined = {hook for runner in runners for hook in runner.hooks}
        self.notice = "" if runners else ABSENT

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
