"""Takes work from Redis lists as it arrives, never more than it has room for."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress

from redis.exceptions import RedisError

from fourgot import keys
from fourgot.bus.channels import RECONNECT_SECONDS
from fourgot.bus.client import QUEUE_SECONDS, Bus

log = logging.getLogger(__name__)

BLOCK_SECONDS = 5
RECHECK_SECONDS = 1  # a reload may have made room
BATCH = 16  # small, so that a backlog is shared among copies


class Consumer:
    def __init__(
        self, bus: Bus, queues: list[str], handle: Callable[[bytes], Awaitable[None]], room: Callable[[], int]
    ) -> None:
        self._bus = bus
        self._queues = queues
        self._handle = handle
        self._room = room
        self._doorbell = keys.doorbell(secrets.token_hex(6))
        self._presence = AsyncExitStack()
        self._working: dict[asyncio.Task[None], bytes] = {}
        self._open = True

    async def start(self) -> None:
        self._taking = asyncio.create_task(self._take())
        for queue in self._queues:
            await self._presence.enter_async_context(self._bus.channels.listen(queue, lambda _: None))

    async def drain(self) -> None:
        """Stop taking work and finish what was taken."""
        await self._presence.aclose()
        self._open = False
        # Cancelling a blocked pop could lose an item on its way here, so wake it instead.
        with suppress(RedisError):
            await (
                self._bus.redis.pipeline()
                .rpush(self._doorbell, b"")
                .expire(self._doorbell, QUEUE_SECONDS)
                .execute()
            )
        await self._taking
        if self._working:
            await asyncio.wait(self._working)

    def has(self, item: bytes) -> bool:
        return item in self._working.values()

    def abandon(self) -> None:
        for task in self._working:
            task.cancel()

    async def _take(self) -> None:
        lists = [self._doorbell, *self._queues]
        while self._open:
            count = min(BATCH, self._room() - len(self._working))
            if count <= 0:
                await asyncio.wait(
                    self._working, timeout=RECHECK_SECONDS, return_when=asyncio.FIRST_COMPLETED
                )
                continue
            try:
                popped = await self._bus.redis.blmpop(
                    BLOCK_SECONDS, len(lists), *lists, direction="LEFT", count=count
                )
            except RedisError:
                await asyncio.sleep(RECONNECT_SECONDS)
                continue
            for item in filter(None, popped[1] if popped else ()):
                task = asyncio.create_task(self._work(item))
                self._working[task] = item
                task.add_done_callback(self._working.pop)

    async def _work(self, item: bytes) -> None:
        try:
            await self._handle(item)
        except RedisError:
            log.warning("dropped a request: Redis cannot be reached")
        except Exception:
            log.exception("dropped a request that could not be read")
