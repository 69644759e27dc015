"""The handle on the models' process, which starts when asked, and ends when idle or frozen."""

import asyncio
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress

from msgspec import DecodeError, json

from fourgot.service.children import scrubbed_environment, tethered
from fourgot_research.inference.protocol import Request, Result

IDLE_SECONDS = 120.0
FROZEN_SECONDS = 20.0  # to load a model and score one request, on a small and busy machine
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}  # threads share the memory they free
COMMAND = (sys.executable, "-P", "-m", "fourgot_research.inference.runtime")


class ModelProcess:
    """Requests are served one at a time, in order. One that is cancelled while it waits is never sent."""

    def __init__(self) -> None:
        self._waiting: asyncio.Queue[tuple[Request, asyncio.Future[Result]]] = asyncio.Queue()

    def ask(self, request: Request) -> asyncio.Future[Result]:
        reply = asyncio.get_running_loop().create_future()
        self._waiting.put_nowait((request, reply))
        return reply

    async def run(self) -> None:
        while True:
            request, reply = await self._next()
            try:
                await self._serve_until_idle(request, reply)
            except OSError as error:
                _settle(reply, f"its process could not start: {error.strerror}")

    async def _serve_until_idle(self, request: Request, reply: asyncio.Future[Result]) -> None:
        environment = scrubbed_environment() | ENVIRONMENT
        async with tethered(*COMMAND, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment) as process:
            while True:
                try:
                    async with asyncio.timeout(FROZEN_SECONDS):
                        _settle(reply, await _exchange(process, request))
                except TimeoutError:
                    return _settle(reply, f"its process did not reply in {FROZEN_SECONDS:g} s")
                except (OSError, RuntimeError, DecodeError):
                    return _settle(reply, "its process ended, perhaps for lack of memory")
                try:
                    async with asyncio.timeout(IDLE_SECONDS):
                        request, reply = await self._next()
                except TimeoutError:
                    return None
                if process.returncode is not None:  # killed while idle: the next process takes the request
                    return self._waiting.put_nowait((request, reply))

    async def _next(self) -> tuple[Request, asyncio.Future[Result]]:
        while True:
            request, reply = await self._waiting.get()
            if not reply.cancelled():
                return request, reply


async def _exchange(process: Process, request: Request) -> Result:
    assert process.stdin and process.stdout
    process.stdin.write(json.encode(request) + b"\n")
    reply: Result = json.decode(await process.stdout.readline(), type=Result)
    return reply


def _settle(reply: asyncio.Future[Result], value: Result) -> None:
    with suppress(asyncio.InvalidStateError):  # whoever asked has stopped waiting
        reply.set_result(value)
