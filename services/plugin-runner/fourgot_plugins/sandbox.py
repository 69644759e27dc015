"""The runner's end of a Lua process."""

import asyncio
import itertools
import signal
import sys
import time
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec import DecodeError, json

from fourgot.children import scrubbed_environment, tethered
from fourgot.guarded import FetchError
from fourgot_plugins.protocol import Columns, Done, Failed, Fetch, Fetched, Printed, Request, Setup, Task

COMMAND = (sys.executable, "-P", str(Path(__file__).parent / "lua" / "host.py"))
MAX_LINE_BYTES = 5 * 1024 * 1024

_encode = json.Encoder(enc_hook=str).encode  # KDL can tag a value as an address or a pattern
_decode = json.Decoder(Fetch | Printed | Done | Failed).decode

# Given a URL and the time by which it must have answered. Raises FetchError.
HttpGet = Callable[[str, float], Awaitable[str]]


class Ended(Exception):
    """The process is gone, perhaps through no fault of the code in it."""


class LuaError(Ended):
    """The code is at fault. The text starts with its file and, where it is known, the line."""


@dataclass(slots=True)
class _Pending:
    task: Task
    done: asyncio.Future[Done]
    fetch_until: float
    on_print: Callable[[str], None]


class Sandbox:
    """One Lua state, in a process that starts at once and ends at its first error."""

    def __init__(self, setup: Setup, http_get: HttpGet) -> None:
        self._setup = setup
        self._http_get = http_get
        self._ids = itertools.count()
        self._pending: dict[int, _Pending] = {}
        self._fetches: set[asyncio.Task[None]] = set()
        self._started = asyncio.Event()
        self._last_task: Task = "load"
        self.hook_lines: dict[str, int] = {}  # the nearest place that a kill can be traced to
        self.ended: asyncio.Future[Ended] = asyncio.get_running_loop().create_future()
        self._life = asyncio.create_task(self._live())

    async def call(
        self,
        task: Task,
        columns: Columns,
        *,
        seconds: float,
        fetch_seconds: float,
        on_print: Callable[[str], None],
    ) -> Done:
        """Raises Ended, or TimeoutError after `seconds`. `http_get` works for the first `fetch_seconds`."""
        request, now = next(self._ids), time.time()
        done = asyncio.get_running_loop().create_future()
        self._last_task = task
        self._pending[request] = _Pending(task, done, now + fetch_seconds, on_print)
        try:
            async with asyncio.timeout(seconds):
                await self._started.wait()
                if self.ended.done():
                    raise self.ended.result()
                await self._send(Request(request, task, columns, now + seconds))
                return await done  # type: ignore[no-any-return]
        finally:
            del self._pending[request]
            if not done.cancel() and not done.cancelled():
                done.exception()  # asyncio complains of one that nobody has seen

    async def settle(self) -> None:
        """Wait for the calls that are under way."""
        if self._pending:
            await asyncio.wait([pending.done for pending in self._pending.values()])

    async def close(self) -> None:
        await self._started.wait()
        if not self.ended.done():
            self._life.cancel()
        await asyncio.wait([self._life])

    async def _live(self) -> None:
        try:
            async with tethered(
                *COMMAND,
                stdin=PIPE,
                stdout=PIPE,
                stderr=DEVNULL,
                env=scrubbed_environment(),
                limit=MAX_LINE_BYTES,
            ) as process:
                assert process.stdin
                self._stdin = process.stdin
                self._stdin.write(_encode(self._setup) + b"\n")
                self._started.set()
                self._end(await self._listen(process))
        except OSError as error:
            self._end(Ended(f"its process could not start: {error.strerror}"))
        finally:
            self._end(Ended("its process was closed"))

    async def _listen(self, process: Process) -> Ended:
        assert process.stdout
        with suppress(DecodeError, ConnectionError):  # a line that was cut short by the process's end
            while line := await process.stdout.readline():
                match message := _decode(line):
                    case Failed():
                        return LuaError(message.error)
                    case Fetch():
                        fetch = asyncio.create_task(self._fetch(message))
                        self._fetches.add(fetch)
                        fetch.add_done_callback(self._fetches.discard)
                    case Printed() if pending := self._pending.get(message.request):
                        pending.on_print(message.text)
                    case Done() if (
                        pending := self._pending.get(message.request)
                    ) and not pending.done.done():
                        pending.done.set_result(message)
        status = await process.wait()
        if status == -signal.SIGPROF:
            return self._killed()
        return Ended(f"its process ended with status {status}")

    def _killed(self) -> LuaError:
        task = next((pending.task for pending in self._pending.values()), self._last_task)
        place = f"{self._setup.file}:{self.hook_lines[task]}" if task in self.hook_lines else self._setup.file
        return LuaError(f"{place}: timed out after {self._setup.seconds:g} s, inside a library function")

    def _end(self, cause: Ended) -> None:
        if self.ended.done():
            return
        self.ended.set_result(cause)
        self._started.set()
        for fetch in self._fetches:
            fetch.cancel()
        for pending in self._pending.values():
            if not pending.done.done():
                pending.done.set_exception(cause)

    async def _fetch(self, fetch: Fetch) -> None:
        pending = self._pending.get(fetch.request)
        try:
            body = await self._http_get(fetch.url, pending.fetch_until if pending else 0)
            await self._send(Fetched(fetch.ticket, body))
        except FetchError as error:
            await self._send(Fetched(fetch.ticket, error=str(error)))

    async def _send(self, message: object) -> None:
        # If the process has just gone, `_listen` is about to say why.
        if not self._stdin.is_closing():
            with suppress(ConnectionError):
                self._stdin.write(_encode(message) + b"\n")
                await self._stdin.drain()
