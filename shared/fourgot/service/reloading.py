"""Reloading, in two phases: every process builds a snapshot, and then all swap it in or none does."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from msgspec.structs import replace

from fourgot import keys
from fourgot.bus import Bus, BusError, reaching_redis
from fourgot.bus.wire import decode, encode
from fourgot.config import Config
from fourgot.config.load import with_place
from fourgot.errors import OperatorError
from fourgot.messages.notices import Notice, notice
from fourgot.messages.operations import FINISH_RELOAD, PREPARE_RELOAD, WARNINGS, Decision, Reload
from fourgot.service.logs import redact
from fourgot.service.settings import Settings, Source
from fourgot.service.snapshots import Snapshots, Version

log = logging.getLogger(__name__)

T = TypeVar("T")

PREPARE_SECONDS = 20
FINISH_SECONDS = 5
WARNINGS_SECONDS = 2
REMEMBER_SECONDS = 7 * 86400
FIXED_AT_START = ("host", "port", "redis_url", "database_url")


async def reload_all(bus: Bus) -> Reload:
    """Have every process on every host read its files again. The outcome is logged and kept."""
    if not bus.channels.connected:
        outcome = Reload(time.time(), errors=["Redis cannot be reached"])
    else:
        outcome = await _prepare_and_finish(bus)
    for error in outcome.errors:
        log.error("kept the previous settings: %s", error)
    for replica in outcome.silent:
        log.warning("%s did not answer, and may still have the old settings", replica)
    with suppress(BusError), reaching_redis():
        if not outcome.errors:
            for warning in await current_warnings(bus):
                log.warning("%s", warning)
            log.info("reloaded")
        await bus.redis.set(keys.LAST_RELOAD, encode(outcome), ex=REMEMBER_SECONDS)
    return outcome


async def last_reload(bus: Bus) -> Reload | None:
    with reaching_redis():
        stored = await bus.redis.get(keys.LAST_RELOAD)
    return decode(stored, Reload) if stored else None


async def current_warnings(bus: Bus) -> list[Notice]:
    """What in the settings has not taken effect, in any process."""
    replies = await bus.call_each(WARNINGS, None, timeout=WARNINGS_SECONDS)
    return list({str(warning): warning for reply in replies.values() for warning in reply}.values())


async def _prepare_and_finish(bus: Bus) -> Reload:
    reload_id, processes = secrets.token_hex(8), bus.roster.alive()
    replies = await bus.call_each(PREPARE_RELOAD, reload_id, timeout=PREPARE_SECONDS, copies=processes)
    errors = sorted(set(filter(None, replies.values())))
    # The same ones: a process that was slow to prepare has missed its heartbeats, and is off the roster.
    decision = Decision(reload_id, not errors)
    finished = await bus.call_each(FINISH_RELOAD, decision, timeout=FINISH_SECONDS, copies=processes)
    if errors:
        return Reload(time.time(), errors)
    answered = replies.keys() & finished.keys()
    return Reload(time.time(), silent=[beat.replica for beat in processes if beat.instance not in answered])


class Participant(Generic[T]):
    """One process's settings: those that it starts with, and its side of a reload."""

    def __init__(
        self, snapshots: Snapshots[T], source: Source, warnings: Callable[[T], list[Notice]]
    ) -> None:
        self._snapshots = snapshots
        self._source = source
        self._snapshot_warnings = warnings
        self._candidates: dict[str, tuple[Version[T], Settings]] = {}  # oldest first
        self._in_order = asyncio.Lock()
        self._mistake = ""  # why it did not start from the files

    async def start(self, last: Reload | None) -> None:
        """From the files; or, if they were refused or have a mistake, from what worked before it died."""
        kept = await self._source.last_working()
        try:
            settings = await self._source.read()
            if kept and kept.texts != settings.texts and last and last.errors:
                raise OperatorError(last.errors[0])  # though only another service may be able to see it
            self._use(await self._build(settings, settings.config), settings)
        except OperatorError as mistake:
            if not kept:
                raise
            self._use(await self._build(kept, kept.config), kept)
            self._mistake = redact(str(mistake))
        for warning in await self.warnings(None):
            log.warning("%s", warning)

    async def prepare(self, reload_id: str) -> str:
        """The mistake, if there is one."""
        async with self._in_order:
            try:
                wanted, running = await self._source.read(), self._snapshots.config.server
                fixed = {name: getattr(running, name) for name in FIXED_AT_START}
                config = replace(wanted.config, server=replace(wanted.config.server, **fixed))
                self._candidates[reload_id] = await self._build(wanted, config), wanted
            except (OperatorError, BusError) as error:
                return redact(str(error))
            except Exception as error:
                log.exception("could not prepare a reload")
                return f"a service failed with {type(error).__name__}; see its log"
        # Whoever leads this reload may die before deciding.
        asyncio.get_running_loop().call_later(PREPARE_SECONDS + FINISH_SECONDS, self._discard, reload_id)
        return ""

    async def finish(self, decision: Decision) -> None:
        if decision.apply and decision.reload in self._candidates:
            # An earlier reload that is still undecided must not undo this one.
            while (oldest := next(iter(self._candidates))) != decision.reload:
                self._discard(oldest)
            self._use(*self._candidates.pop(decision.reload))
        self._discard(decision.reload)

    async def warnings(self, _: None) -> list[Notice]:
        wanted, running = self.settings.config.server, self._snapshots.config.server
        found = [
            notice("change-takes-a-restart", setting=name.replace("_", "-"))
            for name in FIXED_AT_START
            if getattr(wanted, name) != getattr(running, name)
        ]
        if self._mistake:
            found.append(notice("restarted-from-the-last-settings-that-worked", mistake=self._mistake))
        return found + self._snapshot_warnings(self._snapshots.current)

    async def _build(self, settings: Settings, config: Config) -> Version[T]:
        try:
            return await self._snapshots.prepare(config)
        except OperatorError as error:
            raise with_place(error, self._source.data, settings.texts) from None

    def _use(self, version: Version[T], settings: Settings) -> None:
        self.settings, self._mistake = settings, ""
        self._snapshots.swap(version)
        self._source.remember(settings)

    def _discard(self, reload_id: str) -> None:
        if candidate := self._candidates.pop(reload_id, None):
            candidate[0].release()
