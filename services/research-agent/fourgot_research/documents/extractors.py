"""The service's side of the fork server, which gives each page a process of its own.

Parsers can hang or crash on a page, and take 40 MB and a third of a second to load. So they load
once, in a server that forks for each page and is there only while there is research.
"""

import asyncio
import os
import signal
import socket
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from subprocess import DEVNULL
from typing import Self

from msgspec import DecodeError, msgpack

from fourgot.messages.notices import notice
from fourgot.service.children import scrubbed_environment, tethered
from fourgot_research.documents.pages import (
    STEP_SECONDS,
    Download,
    Moved,
    Page,
    Progress,
    Refused,
    Unreadable,
)

START_SECONDS = 10
FORK_SECONDS = 2
EXTRACT_SECONDS = 10  # for a web page
QUEUE_SECONDS = 20
IDLE_SECONDS = STEP_SECONDS + 1  # the server takes its processes with it
MAX_PROCESSES = 4
MAX_PATIENT_PROCESSES = 2  # besides those, so that a long file holds up no web page
SERVER = (sys.executable, "-P", "-Wignore", "-m", "fourgot_research.documents")

OnProgress = Callable[[int, int], Awaitable[object]]  # pages read, and pages in all
MESSAGE = msgpack.Decoder(Page | Moved | Refused | Progress)


class ForkServer:
    """One run of the server's process. It ends when idle, or when `stop` is called."""

    def __init__(self) -> None:
        self._control, theirs = socket.socketpair()
        self._control.setblocking(False)
        self._has_answered = False
        self._idle_at = 0.0
        self.usable = True
        self.task = asyncio.create_task(self._run(theirs))

    def keep(self) -> None:
        self._idle_at = asyncio.get_running_loop().time() + IDLE_SECONDS

    def stop(self) -> None:
        if self.usable:
            self.usable = False
            self.task.cancel()

    async def fork(self) -> tuple[int, asyncio.StreamReader, asyncio.StreamWriter]:
        """A new process's id and connection. Requests queue while the server loads."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            socket.send_fds(self._control, [b"."], [theirs.fileno()])
            reader, writer = await asyncio.open_connection(sock=ours.dup())
        try:
            async with asyncio.timeout(FORK_SECONDS if self._has_answered else START_SECONDS):
                pid = int.from_bytes(await reader.readexactly(4))
        except BaseException:
            writer.transport.abort()
            raise
        self._has_answered = True
        return pid, reader, writer

    async def _run(self, theirs: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        with self._control, theirs:
            async with tethered(*SERVER, stdin=theirs, stdout=DEVNULL, env=scrubbed_environment()) as process:
                theirs.close()
                while process.returncode is None and loop.time() < self._idle_at:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(process.wait(), self._idle_at - loop.time())
                self.usable = False


class Extractors:
    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(MAX_PROCESSES)
        self._patient_slots = asyncio.Semaphore(MAX_PATIENT_PROCESSES)
        self._servers: list[ForkServer] = []  # the last is in use; others are still ending

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for server in self._servers:
            server.stop()
        await asyncio.gather(*(server.task for server in self._servers), return_exceptions=True)

    def warm(self) -> ForkServer:
        """Keep the server for a while longer, starting it if need be."""
        self._servers = [server for server in self._servers if not server.task.done()]
        if not (self._servers and self._servers[-1].usable):
            self._servers.append(ForkServer())
        self._servers[-1].keep()
        return self._servers[-1]

    async def extract(self, download: Download, progress: OnProgress | None = None) -> Page | Moved:
        seconds = download.deadline - time.monotonic()
        may_take_long = seconds > STEP_SECONDS and not download.is_web_page
        slots, wait = (self._patient_slots, seconds) if may_take_long else (self._slots, QUEUE_SECONDS)
        try:
            async with asyncio.timeout(wait) as queueing, slots:
                queueing.reschedule(None)
                outcome = await self._ask(download, progress)
        except TimeoutError:
            reason = notice("reading-is-busy") if queueing.expired() else notice("reading-took-too-long")
            raise Unreadable(reason) from None
        except (OSError, EOFError, DecodeError):
            raise Unreadable(notice("reading-failed")) from None
        if isinstance(outcome, Refused):
            raise Unreadable(outcome.reason)
        return outcome

    async def _ask(self, download: Download, progress: OnProgress | None) -> Page | Moved | Refused:
        server = self.warm()
        try:
            pid, reader, writer = await server.fork()
        except (OSError, EOFError):  # it is frozen or dead, through no fault of this page
            server.stop()
            pid, reader, writer = await self.warm().fork()
        try:
            writer.write(msgpack.encode(download))
            writer.write_eof()
            while True:
                server.keep()
                async with asyncio.timeout(EXTRACT_SECONDS if download.is_web_page else STEP_SECONDS):
                    encoded = await reader.readexactly(int.from_bytes(await reader.readexactly(4)))
                message: Page | Moved | Refused | Progress = MESSAGE.decode(encoded)
                if not isinstance(message, Progress):
                    return message
                if progress:
                    await progress(message.done, message.total)
        except (TimeoutError, asyncio.CancelledError):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            raise
        finally:
            writer.transport.abort()
