"""What the visitor sees of a run while it goes on."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from msgspec import Struct, json

from fourgot.bus import BusError
from fourgot.messages.notices import Notice
from fourgot.messages.research import Eta, EventName
from fourgot.research.runlog import RunLog

# Text that is soon followed by a tool call or by `</think>` was not the answer, so the first words wait.
FIRST_WORDS_SECONDS = 0.6
DRAFT_SECONDS = 0.08


class Feed:
    def __init__(self, log: RunLog) -> None:
        self._log = log
        self._drafted = ""

    async def is_empty(self) -> bool:
        return not await self._log.read(0, 1)

    async def emit(self, name: EventName, data: str | Struct | None) -> None:
        # Progress is not worth failing a run for. If Redis stays away, the lease ends the run.
        with suppress(BusError):
            await self._log.append(name, data if isinstance(data, str) else json.encode(data).decode())

    async def say(self, message: Notice) -> None:
        await self.emit("message", message)

    async def eta(self, seconds: int, job: Notice) -> None:
        await self.emit("eta", Eta(seconds, job))

    async def draft(self, text: str) -> None:
        """Make `text` the answer so far."""
        if not text.startswith(self._drafted):
            self._drafted = ""
            await self.emit("reset", "")
        if more := text.removeprefix(self._drafted):
            self._drafted = text
            await self.emit("delta", more)

    @asynccontextmanager
    async def drafting(self, written: Callable[[], str]) -> AsyncIterator[None]:
        """Show what has been `written`, a few words at a time, until the block ends."""
        ended = asyncio.get_running_loop().create_future()

        async def goes_on(seconds: float) -> bool:
            await asyncio.wait([ended], timeout=seconds)
            return not ended.done()

        async def follow() -> None:
            while await goes_on(DRAFT_SECONDS):
                if not self._drafted and written() and not await goes_on(FIRST_WORDS_SECONDS):
                    return
                await self.draft(written())

        following = asyncio.create_task(follow())
        try:
            yield
        finally:
            ended.set_result(None)
            await following
