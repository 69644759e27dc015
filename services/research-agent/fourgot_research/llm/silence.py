"""Ending the requests to a model that sends nothing for too long, be it at the start or half way."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fourgot_research.llm.errors import ModelError
from fourgot_research.llm.reply import Reply


class Silence:
    """A home server takes requests in turn, so output for one of a run's requests counts for all of them."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._timeouts: set[asyncio.Timeout] = set()

    @asynccontextmanager
    async def limit(self, reply: Reply) -> AsyncIterator[None]:
        reply.on_output = self._start_again
        self._timeouts.add(timeout := asyncio.timeout(self._seconds))
        try:
            async with timeout:
                yield
        except TimeoutError:
            said = f"The model sent nothing for max-silence-seconds ({self._seconds:g})."
            raise ModelError("silent", said) from None
        finally:
            self._timeouts.remove(timeout)

    def _start_again(self) -> None:
        for timeout in self._timeouts:
            if not timeout.expired():
                timeout.reschedule(asyncio.get_running_loop().time() + self._seconds)
