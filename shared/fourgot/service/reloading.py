"""Reloading, in two phases: every process builds a snapshot, and then all swap it in or none does."""

import asyncio
import logging
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from fourgot import keys
from fourgot.bus import Bus, BusError, reaching_redis
from fourgot.bus.wire import decode, encode
from fourgot.config import Config
from fourgot.errors import OperatorError
from fourgot.messages.operations import FINISH_RELOAD, PREPARE_RELOAD, Decision, Prepared, Reload
from fourgot.service.logs import redact
from fourgot.service.snapshots import Snapshots, Version

log = logging.getLogger(__name__)

PREPARE_SECONDS = 20
FINISH_SECONDS = 5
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
    for warning in outcome.warnings:
        log.warning("%s", warning)
    if not outcome.errors:
        log.info("reloaded")
    with suppress(BusError), reaching_redis():
        await bus.redis.set(keys.LAST_RELOAD, encode(outcome), ex=REMEMBER_SECONDS)
    return outcome


async def last_reload(bus: Bus) -> Reload | None:
    with reaching_redis():
        stored = await bus.redis.get(keys.LAST_RELOAD)
    return decode(stored, Reload) if stored else None


async def _prepare_and_finish(bus: Bus) -> Reload:
    reload_id, processes = secrets.token_hex(8), bus.roster.alive()
    replies = await bus.call_each(PREPARE_RELOAD, reload_id, timeout=PREPARE_SECONDS)
    errors = sorted({reply.error for reply in replies.values() if reply.error})
    finished = await bus.call_each(FINISH_RELOAD, Decision(reload_id, not errors), timeout=FINISH_SECONDS)
    if errors:
        return Reload(time.time(), errors)
    fixed = sorted({name for reply in replies.values() for name in reply.needs_restart})
    silent = [beat for beat in processes if beat.instance not in replies or beat.instance not in finished]
    warnings = [f"`{name}` has changed, which takes a restart" for name in fixed]
    warnings += [f"{beat.replica} did not answer, and may still have the old settings" for beat in silent]
    return Reload(time.time(), warnings=warnings)


class Participant:
    """One process's side of a reload."""

    def __init__(self, snapshots: Snapshots[Any], read_settings: Callable[[], Awaitable[Config]]) -> None:
        self._snapshots = snapshots
        self._read_settings = read_settings
        self._candidates: dict[str, Version[Any]] = {}  # oldest first
        self._in_order = asyncio.Lock()

    async def prepare(self, reload_id: str) -> Prepared:
        async with self._in_order:
            try:
                wanted, running = await self._read_settings(), self._snapshots.config.server
                fixed = {name: getattr(running, name) for name in FIXED_AT_START}
                config = replace(wanted, server=replace(wanted.server, **fixed))
                self._candidates[reload_id] = await self._snapshots.prepare(config)
            except (OperatorError, BusError) as error:
                return Prepared(error=redact(str(error)))
            except Exception as error:
                log.exception("could not prepare a reload")
                return Prepared(error=f"a service failed with {type(error).__name__}; see its log")
        # Whoever leads this reload may die before deciding.
        asyncio.get_running_loop().call_later(PREPARE_SECONDS + FINISH_SECONDS, self._discard, reload_id)
        changed = [name for name, value in fixed.items() if getattr(wanted.server, name) != value]
        return Prepared(needs_restart=[name.replace("_", "-") for name in changed])

    async def finish(self, decision: Decision) -> None:
        if decision.apply and decision.reload in self._candidates:
            # An earlier reload that is still undecided must not undo this one.
            while (oldest := next(iter(self._candidates))) != decision.reload:
                self._discard(oldest)
            self._snapshots.swap(self._candidates.pop(decision.reload))
        self._discard(decision.reload)

    def _discard(self, reload_id: str) -> None:
        if candidate := self._candidates.pop(reload_id, None):
            candidate.release()
