"""All of a process's subscriptions, on one connection that mends itself."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from redis.asyncio.connection import AbstractConnection
from redis.exceptions import RedisError

from fourgot.bus.pool import Pool

log = logging.getLogger(__name__)

RECONNECT_SECONDS = 0.25
CONFIRM_SECONDS = 2
QUIET_SECONDS = 5  # with a ping in between, this much silence means a dead connection

Listener = Callable[[bytes], None]


class Channels:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._listeners: dict[str, list[Listener]] = {}
        self._confirmed: dict[str, asyncio.Event] = {}
        self._changes: asyncio.Queue[str] = asyncio.Queue()
        self._closed = False
        self._quiet_seconds = 0
        self.connected = False

    @asynccontextmanager
    async def listen(self, channel: str, listener: Listener) -> AsyncIterator[None]:
        """Call `listener` with each message. What is published while Redis is away is lost."""
        if channel not in self._listeners:
            self._listeners[channel], self._confirmed[channel] = [], asyncio.Event()
            self._changes.put_nowait(channel)
        self._listeners[channel].append(listener)
        try:
            with suppress(TimeoutError):  # Redis is away; the subscription is made when it returns
                async with asyncio.timeout(CONFIRM_SECONDS):
                    await self._confirmed[channel].wait()
            yield
        finally:
            self._listeners[channel].remove(listener)
            if not self._listeners[channel]:
                del self._listeners[channel], self._confirmed[channel]
                self._changes.put_nowait(channel)

    def close(self) -> None:
        """Cancelling `run` is not enough: its task group drops a cancellation that meets a failure."""
        self._closed = True

    async def run(self) -> None:
        while not self._closed:
            connection = self._pool.make_connection()
            try:
                async with asyncio.timeout(QUIET_SECONDS):
                    await connection.connect()  # type: ignore[no-untyped-call]
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(self._subscribe(connection))
                    tasks.create_task(self._read(connection))
                    tasks.create_task(self._notice_silence())
            except* (RedisError, OSError):
                if self.connected:
                    log.warning("lost the connection to Redis")
                    self.connected = False
                    # This also ends the commands that are waiting on a server that has gone silent.
                    with suppress(RedisError, OSError):
                        await self._pool.disconnect()
            finally:
                await connection.disconnect(nowait=True)
            await asyncio.sleep(RECONNECT_SECONDS)

    async def _subscribe(self, connection: AbstractConnection) -> None:
        for channel in self._listeners:
            self._changes.put_nowait(channel)
        while True:
            try:
                async with asyncio.timeout(QUIET_SECONDS / 2):
                    channel = await self._changes.get()
                command = ["SUBSCRIBE" if channel in self._listeners else "UNSUBSCRIBE", channel]
            except TimeoutError:
                command = ["PING"]
            await connection.send_command(*command)

    async def _read(self, connection: AbstractConnection) -> None:
        while True:
            response = await connection.read_response()
            self.connected, self._quiet_seconds = True, 0
            match response:
                case [b"message", channel, data]:
                    self._deliver(channel.decode(), data)
                case [b"subscribe", channel, _] if channel.decode() in self._confirmed:
                    self._confirmed[channel.decode()].set()

    async def _notice_silence(self) -> None:
        """Counts ticks, not the clock: a pause of this process's own says nothing about Redis."""
        self._quiet_seconds = 0
        while self._quiet_seconds < QUIET_SECONDS:
            await asyncio.sleep(1)
            self._quiet_seconds += 1
        raise TimeoutError

    def _deliver(self, channel: str, data: bytes) -> None:
        for listener in tuple(self._listeners.get(channel, ())):
            try:
                listener(data)
            except Exception:
                log.exception("dropped a message that could not be handled")
