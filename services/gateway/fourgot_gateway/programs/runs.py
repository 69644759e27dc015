"""A run for a client that cannot come back to it, so that the run ends when the client leaves."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from aiohttp import web
from msgspec import json

from fourgot.bus import BusError
from fourgot.messages.answers import Answer
from fourgot.research.runlog import RunLog
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.event_relay import follow

Result = TypeVar("Result")

CONNECTION_CHECK_SECONDS = 0.5


async def await_answer(request: web.Request, run: str, report: Callable[[str], Awaitable[None]]) -> Answer:
    """The checked answer, or Refusal. `report` gets each step, and empty text while nothing happens."""
    try:
        async with follow(request, run) as batches:
            async for events in batches:
                if not events:
                    await report("")
                for event in events:
                    if event.name == "message":
                        await report(event.data)
                    elif event.name == "answer":
                        return json.decode(event.data, type=Answer)
                    elif event.name == "error":
                        raise Refusal(502, event.data)
        raise Refusal(503, "This gateway is stopping. Ask again in a moment.")
    except BaseException:
        await asyncio.shield(_stop(RunLog(request.app[GATEWAY].bus, run)))
        raise


async def while_connected(request: web.Request, work: Coroutine[Any, Any, Result]) -> Result:
    """Cancel `work` when the client leaves, which aiohttp tells a handler only when it writes."""
    task = asyncio.create_task(work)
    try:
        while request.transport is not None:
            if (await asyncio.wait([task], timeout=CONNECTION_CHECK_SECONDS))[0]:
                return task.result()
        raise ConnectionResetError
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def _stop(log: RunLog) -> None:
    with suppress(BusError):  # it has a time limit anyway
        if await log.is_live():
            await log.ask_to_stop()
