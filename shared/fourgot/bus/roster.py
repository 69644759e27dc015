"""Who is alive, as heard from their heartbeats."""

import asyncio
from time import monotonic
from typing import TypeVar

from fourgot.bus.wire import decode
from fourgot.messages import ServiceName
from fourgot.messages.operations import Heartbeat

T = TypeVar("T")

BEAT_SECONDS = 1
SILENCE_SECONDS = 4
ROLL_CALL = b""  # asks everyone for a heartbeat now


class Roster:
    def __init__(self) -> None:
        self._heard: dict[str, tuple[float, Heartbeat]] = {}
        self.beat_now = asyncio.Event()

    def hear(self, message: bytes) -> None:
        if message == ROLL_CALL:
            self.beat_now.set()
            return
        beat = decode(message, Heartbeat)
        now = monotonic()
        self._heard[beat.instance] = (now, beat)
        self._heard = {
            instance: (when, last)
            for instance, (when, last) in self._heard.items()
            if now - when < SILENCE_SECONDS and not last.leaving
        }

    def alive(self, service: ServiceName | None = None) -> list[Heartbeat]:
        since = monotonic() - SILENCE_SECONDS
        return [
            beat for when, beat in self._heard.values() if when > since and service in (None, beat.service)
        ]

    def statuses(self, service: ServiceName, kind: type[T]) -> dict[str, T]:
        """What each live instance of `service` last said about itself."""
        return {beat.instance: decode(beat.status, kind) for beat in self.alive(service)}
