"""The service's side of the fork server, which gives each page a process of its own.

Parsers can hang or crash on a page, and take 40 MB and a third of a second to load. So they load
once, in a server that forks for each page and is there only while there is research.
"""

import asyncio
import os
import signal
import socket
import sys
from contextlib import suppress
from subprocess import DEVNULL
from typing import Self

from msgspec import DecodeError, msgpack

from fourgot.children import scrubbed_environment, tethered
from fourgot_research.extraction.pages import Download, Page, Unreadable

EXTRACT_SECONDS = 10
IDLE_SECONDS = 30  # longer than a fetch and its extraction together
MAX_PROCESSES = 8
SERVER = (sys.executable, "-P", "-Wignore", "-m", "fourgot_research.extraction")


class Extractors:
    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(MAX_PROCESSES)
        self._servers: set[asyncio.Task[None]] = set()
        self._control: socket.socket | None = None
        self._idle_at = 0.0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for server in self._servers:
            server.cancel()
        await asyncio.gather(*self._servers, return_exceptions=True)

    def warm(self) -> socket.socket:
        """Keep the server for a while longer, starting it if need be. Requests queue while it loads."""
        self._idle_at = asyncio.get_running_loop().time() + IDLE_SECONDS
        if self._control is None:
            self._control, theirs = socket.socketpair()
            self._control.setblocking(False)
            server = asyncio.create_task(self._run_server(self._control, theirs))
            self._servers.add(server)
            server.add_done_callback(self._servers.discard)
        return self._control

    async def extract(self, download: Download) -> Page:
        try:
            async with self._slots, asyncio.timeout(EXTRACT_SECONDS):
                outcome = await self._ask(msgpack.encode(download))
        except TimeoutError:
            raise Unreadable("extracting its text took too long") from None
        except (OSError, EOFError, DecodeError):
            raise Unreadable("extracting its text failed") from None
        if isinstance(outcome, str):
            raise Unreadable(outcome)
        return outcome

    async def _ask(self, request: bytes) -> Page | str:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            socket.send_fds(self.warm(), [b"."], [theirs.fileno()])
            reader, writer = await asyncio.open_connection(sock=ours.dup())
        try:
            pid = int.from_bytes(await reader.readexactly(4))
            writer.write(request)
            writer.write_eof()
            try:
                reply = await reader.read()
            except asyncio.CancelledError:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                raise
        finally:
            writer.transport.abort()
        outcome: Page | str = msgpack.decode(reply, type=Page | str)
        return outcome

    async def _run_server(self, ours: socket.socket, theirs: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        with ours, theirs:
            try:
                async with tethered(
                    *SERVER, stdin=theirs, stdout=DEVNULL, env=scrubbed_environment()
                ) as process:
                    theirs.close()
                    while process.returncode is None and loop.time() < self._idle_at:
                        with suppress(TimeoutError):
                            await asyncio.wait_for(process.wait(), self._idle_at - loop.time())
                    self._control = None
            finally:
                if self._control is ours:
                    self._control = None
