"""Starting a plugin's process, calling it, and noticing when it ends."""

import asyncio
import itertools
import logging
import signal
import sys
import time
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec import DecodeError, json

from fourgot.service.children import scrubbed_environment, tethered
from fourgot_plugins.errors import Ended, PluginError, Refused
from fourgot_plugins.sandbox.protocol import (
    Answered,
    Ask,
    Columns,
    Done,
    Expired,
    Failed,
    Printed,
    Request,
    Setup,
    Task,
)

log = logging.getLogger(__name__)

RUNTIMES = Path(__file__).parent.parent / "runtimes"
MAX_LINE_BYTES = 5 * 1024 * 1024
CHECK_SECONDS = 0.5
FROZEN_CHECKS = 4  # in a row

_encode = json.Encoder(enc_hook=str).encode  # KDL can tag a value as an address or a pattern
_decode = json.Decoder(Ask | Printed | Done | Expired | Failed).decode


@dataclass(frozen=True, slots=True)
class CallContext:
    """What holds for one request, and for the functions that the plugin calls during it."""

    deadline: float = 0
    fetch_deadline: float = 0
    person: str = ""  # whose values the store gives and takes


# Carries out an Ask. Raises Refused.
Serve = Callable[[Ask, CallContext], Awaitable[object]]


@dataclass(slots=True)
class _Pending:
    done: asyncio.Future[Done]
    context: CallContext
    on_print: Callable[[str], None]


class Sandbox:
    """One runtime, in a process that starts at once and ends at its first error."""

    def __init__(self, runtime: str, setup: Setup, serve: Serve) -> None:
        self._runtime = runtime
        self._setup = setup
        self._serve = serve
        self._ids = itertools.count()
        self._pending: dict[int, _Pending] = {}  # the requests that a caller waits for
        self._unanswered: dict[int, Task] = {}  # those too whose caller has left
        self._asks: set[asyncio.Task[None]] = set()
        self._started = asyncio.Event()
        self._busy = asyncio.Event()
        self._lines_read = 0
        self.hook_lines: dict[str, int] = {}  # the nearest place that a kill can be traced to
        self.ended: asyncio.Future[Ended] = asyncio.get_running_loop().create_future()
        self._life = asyncio.create_task(self._live())

    async def call(
        self, task: Task, columns: Columns, context: CallContext, on_print: Callable[[str], None]
    ) -> Done:
        """Raises Ended, or TimeoutError."""
        request = next(self._ids)
        done: asyncio.Future[Done] = asyncio.get_running_loop().create_future()
        self._pending[request] = _Pending(done, context, on_print)
        try:
            async with asyncio.timeout(context.deadline - time.time()):
                await self._started.wait()
                if self.ended.done():
                    raise self.ended.result()
                self._unanswered[request] = task
                self._busy.set()
                await self._send(Request(request, task, columns, context.deadline))
                return await done
        finally:
            del self._pending[request]
            if not done.cancel() and not done.cancelled():
                done.exception()  # asyncio complains of one that nobody has seen

    def blame(self, problem: str, task: Task | None = None) -> PluginError:
        """An error at the line where the hook starts; by default the one that has run for longest."""
        line = self.hook_lines.get(task or next(iter(self._unanswered.values()), "load"))
        return PluginError(f"{self._setup.file}{f':{line}' if line else ''}: {problem}")

    def stop(self) -> None:
        self._end(Ended("its process was closed"))

    async def close(self) -> None:
        self.stop()
        await asyncio.wait([self._life])

    async def _live(self) -> None:
        command = sys.executable, "-P", str(RUNTIMES / self._runtime / "host.py")
        pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": DEVNULL, "limit": MAX_LINE_BYTES}
        try:
            async with tethered(*command, env=scrubbed_environment(), **pipes) as process:
                assert process.stdin
                self._stdin = process.stdin
                self._stdin.write(_encode(self._setup) + b"\n")
                self._started.set()
                watchers = [asyncio.create_task(watch(process)) for watch in (self._listen, self._watch)]
                try:
                    await asyncio.wait([self.ended])
                finally:
                    for watcher in watchers:
                        watcher.cancel()
        except OSError as error:
            self._end(Ended(f"its process could not start: {error.strerror}"))
        finally:
            self.stop()

    async def _listen(self, process: Process) -> None:
        assert process.stdout
        with suppress(ConnectionError):
            try:
                while (line := await process.stdout.readline()).endswith(b"\n"):
                    self._lines_read += 1
                    self._hear(_decode(line))
            except (DecodeError, ValueError, RecursionError):
                self._end(self.blame("gave a value that is too large or too deeply nested"))
        status = await process.wait()
        if status == -signal.SIGPROF:
            inside = ", inside a library function" if self._runtime == "lua" else ""
            self._end(self.blame(f"timed out after {self._setup.seconds:g} s{inside}"))
        else:
            self._end(Ended(f"its process ended with status {status}"))

    def _hear(self, message: Ask | Printed | Done | Expired | Failed) -> None:
        if isinstance(message, Failed):
            has_place = message.error.startswith(f"{self._setup.file}:")
            self._end(PluginError(message.error) if has_place else self.blame(message.error))
            return
        pending = self._pending.get(message.request)
        match message:
            case Ask():
                ask = asyncio.create_task(
                    self._answer(message, pending.context if pending else CallContext())
                )
                self._asks.add(ask)
                ask.add_done_callback(self._asks.discard)
            case Printed() if pending:
                pending.on_print(message.text)
            case Done() | Expired():
                self._unanswered.pop(message.request, None)
                if isinstance(message, Done) and pending and not pending.done.done():
                    pending.done.set_result(message)

    async def _watch(self, process: Process) -> None:
        """End a frozen process: one that owes a reply, waits for none of ours, and does not run."""
        stalled, cpu = 0, None
        while stalled < FROZEN_CHECKS:
            if not self._unanswered:
                self._busy.clear()
                await self._busy.wait()
            lines_read = self._lines_read
            await asyncio.sleep(CHECK_SECONDS)
            is_silent = self._unanswered and not self._asks and self._lines_read == lines_read
            before, cpu = cpu, _cpu_seconds_if_idle(process.pid) if is_silent else None
            stalled = stalled + 1 if cpu is not None and before in (cpu, None) else 0
        self._end(Ended("its process was frozen"))

    def _end(self, cause: Ended) -> None:
        if self.ended.done():
            return
        self.ended.set_result(cause)
        self._started.set()
        for ask in self._asks:
            ask.cancel()
        for pending in self._pending.values():
            if not pending.done.done():
                pending.done.set_exception(cause)

    async def _answer(self, ask: Ask, context: CallContext) -> None:
        try:
            answer = Answered(ask.ticket, await self._serve(ask, context))
        except Refused as error:
            log.debug("%s failed: %s", ask.function, error)  # `4got plugin test` shows it
            answer = Answered(ask.ticket, error=str(error))
        self._write(answer)

    async def _send(self, message: object) -> None:
        self._write(message)
        # If the process has just gone, `_listen` is about to say why.
        if not self._stdin.is_closing():
            with suppress(ConnectionError):
                await self._stdin.drain()

    def _write(self, message: object) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(_encode(message) + b"\n")


def _cpu_seconds_if_idle(pid: int) -> float | None:
    import psutil  # needed only once a process has been silent

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_RUNNING:
            times = process.cpu_times()
            return times.user + times.system
    return None
