"""What stands behind `store_get` and `store_set`."""

import asyncio
import time
from typing import Protocol

from fourgot.bus import Bus, BusError, Unavailable
from fourgot.messages import Endpoint, Reply
from fourgot.messages.plugins import STORE_GET, STORE_QUOTA_BYTES, STORE_SET, StoreEntry
from fourgot_plugins.errors import Refused

WAIT_SECONDS = 10
RETRY_SECONDS = 0.1


class Store(Protocol):
    """Both raise Refused."""

    async def get(self, entry: StoreEntry, until: float) -> str | None: ...

    async def set(self, entry: StoreEntry, until: float) -> None: ...


class SharedStore:
    """The database, by way of a gateway."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus

    async def get(self, entry: StoreEntry, until: float) -> str | None:
        return (await self._call(STORE_GET, entry, until)).value

    async def set(self, entry: StoreEntry, until: float) -> None:
        if not await self._call(STORE_SET, entry, until):
            raise Refused(f"the store is full: a plugin can keep {STORE_QUOTA_BYTES // 1024**2} MB")

    async def _call(self, endpoint: Endpoint[StoreEntry, Reply], entry: StoreEntry, until: float) -> Reply:
        until = min(until, time.time() + WAIT_SECONDS)
        while (seconds := until - time.time()) > 0:
            try:
                return await self._bus.call(endpoint, entry, timeout=seconds)
            except Unavailable:  # plugins load while the gateway is still starting
                await asyncio.sleep(RETRY_SECONDS)
            except BusError:
                break
        raise Refused("the store is not available")


class TemporaryStore:
    """For trying a plugin with no server."""

    def __init__(self) -> None:
        self._values: dict[tuple[str, str], str | None] = {}

    async def get(self, entry: StoreEntry, until: float) -> str | None:
        return self._values.get((entry.plugin, entry.key))

    async def set(self, entry: StoreEntry, until: float) -> None:
        self._values[entry.plugin, entry.key] = entry.value
