"""A `command` server: a subprocess that speaks MCP on its standard input and output.

The SDK's own transport would let the process outlive a killed bridge, buffer a line without limit and
discard the replies that `dialect` repairs.
"""

import asyncio
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.shared.message import SessionMessage

from fourgot.config.mcp import McpServerSettings
from fourgot.service.children import scrubbed_environment, tethered
from fourgot_mcp.dialect import Dialect
from fourgot_mcp.failures import MAX_MESSAGE_BYTES, Exited, Output, ServerFailed, TooLarge, hide_keys

EXIT_SECONDS = 1  # for a server to end by itself once its input is closed
MAX_STRAY_LINES = 10_000  # in a row, on standard output
MAX_UNSENT = 1000
SHELL_STATUSES = {126: "is not executable", 127: "was not found"}

Incoming = SessionMessage | Exception
Streams = tuple[ObjectReceiveStream[Incoming], ObjectSendStream[SessionMessage]]


@asynccontextmanager
async def stdio_transport(settings: McpServerSettings, data: Path, output: Output) -> AsyncIterator[Streams]:
    folder = settings.folder(data)
    if not folder.is_dir():
        raise ServerFailed(f"could not be started: its `cwd`, {folder}, is not a folder")
    options = {"cwd": folder, "env": _environment(settings), "limit": MAX_MESSAGE_BYTES}
    deliver, incoming = anyio.create_memory_object_stream[Incoming]()
    outgoing, unsent = anyio.create_memory_object_stream[SessionMessage](MAX_UNSENT)
    with deliver, incoming, outgoing, unsent:
        async with (
            tethered(*settings.command, stdin=PIPE, stdout=PIPE, stderr=PIPE, **options) as process,
            aclosing(Pipes(process, settings.command[0], output)) as pipes,
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(pipes.read, deliver)
            tasks.start_soon(pipes.write, unsent)
            tasks.start_soon(pipes.keep_stderr)
            yield incoming, outgoing
            tasks.cancel_scope.cancel()


def _environment(settings: McpServerSettings) -> dict[str, str]:
    given = dict(variable.split("=", 1) for variable in settings.env)
    hide_keys(given)
    return scrubbed_environment() | given | {name: value.reveal() for name, value in settings.secret.items()}


class Pipes:
    def __init__(self, process: Process, program: str, output: Output) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._stdin, self._stdout, self._stderr = process.stdin, process.stdout, process.stderr
        self._process = process
        self._program = program
        self._output = output
        self._dialect = Dialect()
        self._stderr_ended = asyncio.Event()

    async def read(self, deliver: ObjectSendStream[Incoming]) -> None:
        stray_lines = 0
        while line := await self._read_line():
            if message := self._dialect.read(line):
                stray_lines = 0
                with suppress(anyio.BrokenResourceError):  # the session ends before the process does
                    await deliver.send(SessionMessage(message))
            elif (stray_lines := stray_lines + 1) > MAX_STRAY_LINES:
                raise ServerFailed("keeps writing lines that are not MCP messages")
            elif not line.startswith(b"{"):  # a banner or a log line; a broken reply may hold a query
                self._output.write(line)
        raise await self._ending()

    async def write(self, unsent: ObjectReceiveStream[SessionMessage]) -> None:
        # Whatever a closed pipe raises here, `read` sees the process end and says why.
        with suppress(ConnectionError, RuntimeError):
            async for message in unsent:
                self._stdin.write(self._dialect.write(message.message))
                await self._stdin.drain()

    async def keep_stderr(self) -> None:
        while chunk := await self._stderr.read(2**16):
            self._output.write(chunk)
        self._stderr_ended.set()

    async def aclose(self) -> None:
        self._stdin.close()
        with anyio.move_on_after(EXIT_SECONDS, shield=True):
            while await self._stdout.read(MAX_MESSAGE_BYTES):  # a pipe that is left full never closes
                pass
            await self._process.wait()

    async def _read_line(self) -> bytes:
        try:
            return await self._stdout.readline()
        except ValueError:
            raise TooLarge from None

    async def _ending(self) -> ServerFailed:
        with anyio.move_on_after(EXIT_SECONDS):
            await self._process.wait()
            await self._stderr_ended.wait()
        match self._process.returncode:
            case None:
                return Exited("closed its standard output")
            case status if status in SHELL_STATUSES:
                hint = "; put each argument in quotes of its own" if " " in self._program else ""
                return ServerFailed(f'could not be started: "{self._program}" {SHELL_STATUSES[status]}{hint}')
            case status if status < 0:
                return Exited(f"was killed by signal {-status}")
            case status:
                return Exited(f"exited with status {status}")
