"""The handle on the models' process, which starts when asked, and ends when idle or frozen."""

import asyncio
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress

from msgspec import DecodeError, json

from fourgot.service.children import scrubbed_environment, tethered
from fourgot_research.inference.protocol import Request, Result

IDLE_SECONDS = 120.0
UNUSED_SECONDS = 30.0  # after a request that only loads a model
FROZEN_SECONDS = 20.0  # to load a model and score one request, on a small and busy machine
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}  # threads share the memory they free
COMMAND = (sys.executable, "-P", "-m", "fourgot_research.inference.runtime")

Asked = tuple[Request, asyncio.Future[Result]]


class ModelProcess:
    """Requests are served one at a time, in order. One that is cancelled while it waits is never sent."""

    def __init__(self) -> None:
        self._waiting: asyncio.Queue[Asked] = asyncio.Queue()

    def ask(self, request: Request) -> asyncio.Future[Result]:
        reply = asyncio.get_running_loop().create_future()
        self._waiting.put_nowait((request, reply))
        return reply

    async def run(self) -> None:
        unserved = None
        while True:
            request, reply = unserved or await self._next()
            try:
                unserved = await self._serve_until_idle(request, reply)
            except OSError as error:
                unserved = None
                _settle(reply, f"its process could not start: {error.strerror}")

    async def _serve_until_idle(self, request: Request, reply: asyncio.Future[Result]) -> Asked | None:
        """If the process is killed while idle, this gives back the request that found it so."""
        environment, loop, ends_at = scrubbed_environment() | ENVIRONMENT, asyncio.get_running_loop(), 0.0
        async with tethered(*COMMAND, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment) as process:
            while True:
                try:
                    async with asyncio.timeout(FROZEN_SECONDS):
                        _settle(reply, await _exchange(process, request))
                except TimeoutError:
                    _settle(reply, f"its process did not reply in {FROZEN_SECONDS:g} s")
                    return None
                except (OSError, RuntimeError, DecodeError):
                    _settle(reply, "its process ended, perhaps for lack of memory")
                    return None
                now = loop.time()
                ends_at = now + IDLE_SECONDS if request.pairs else max(ends_at, now + UNUSED_SECONDS)
                try:
                    async with asyncio.timeout_at(ends_at):
                        request, reply = await self._next()
                except TimeoutError:
                    return None
                if process.returncode is not None:
                    return request, reply

    async def _next(self) -> Asked:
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
