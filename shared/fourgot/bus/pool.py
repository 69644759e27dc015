"""The connections for commands. redis-py's own pool costs as much CPU as the commands that it carries."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

import hiredis
from redis.asyncio.connection import AbstractConnection, ConnectionPool, RedisSSLContext, SSLConnection
from redis.exceptions import ConnectionError

MAX_CONNECTIONS = 64
WAIT_SECONDS = 5  # for a free connection
TRUST_SECONDS = 1  # a connection that was used this recently is not probed before its next use


class Pool(ConnectionPool):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.is_away: Callable[[], bool] = lambda: False
        self._free = asyncio.Semaphore(MAX_CONNECTIONS)
        self._released: dict[AbstractConnection, float] = {}
        self._tls: RedisSSLContext | None = None

    def make_connection(self) -> AbstractConnection:
        connection: AbstractConnection = self.connection_class(**self.connection_kwargs)
        connection.pack_command = _pack  # type: ignore[method-assign, assignment]
        if isinstance(connection, SSLConnection):
            # Each would load every trusted certificate anew, and in a burst the others would time out.
            connection.ssl_context = self._tls = self._tls or connection.ssl_context
        return connection

    async def get_connection(self, *_: Any, **__: Any) -> AbstractConnection:
        if self.is_away():  # a frozen server would accept a connection and stay silent
            raise ConnectionError("Redis is away")
        await (self._wait_for_free() if self._free.locked() else self._free.acquire())
        connection: AbstractConnection = self.get_available_connection()  # type: ignore[no-untyped-call]
        try:
            if time.monotonic() - self._released.get(connection, -TRUST_SECONDS) >= TRUST_SECONDS:
                await self.ensure_connection(connection)
        except BaseException:
            await self.release(connection)
            raise
        return connection

    async def release(self, connection: AbstractConnection) -> None:
        self._released[connection] = time.monotonic()
        await super().release(connection)
        self._free.release()

    async def _wait_for_free(self) -> None:
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                await self._free.acquire()
        except TimeoutError:
            raise ConnectionError("no connection is free") from None


def _pack(command: str, *arguments: Any) -> list[bytes]:
    """In C, as only redis-py's blocking client does."""
    return [hiredis.pack_command((*command.split(), *arguments))]  # type: ignore[arg-type]
