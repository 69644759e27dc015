"""One process that is started again whenever it dies."""

import asyncio
import logging
import signal
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic
from typing import Any

from fourgot.children import tethered
from fourgot.errors import OPERATOR_ERROR_EXIT

log = logging.getLogger(__name__)

FIRST_PAUSE, LONGEST_PAUSE = 0.2, 10.0
STEADY_SECONDS = 30  # after running this long, a death starts the back-off afresh
# SIGTERM lets work in flight finish, SIGINT cancels it, and then the tether kills what is left.
STOP_SEQUENCE = ((signal.SIGTERM, 4), (signal.SIGINT, 2))


class Supervised:
    def __init__(self, name: str, command: Sequence[str], **options: Any) -> None:
        self.name = name
        self.restart = False  # until all are up, a death is a failed start
        self._process: asyncio.subprocess.Process | None = None
        self.ended = asyncio.create_task(self._keep_running(command, options))

    def signal(self, number: int) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                self._process.send_signal(number)

    async def stop(self) -> None:
        self.restart = False
        for number, seconds in STOP_SEQUENCE:
            if self._process:
                self.signal(number)
                await asyncio.wait([self.ended], timeout=seconds)
        self.ended.cancel()
        await asyncio.wait([self.ended])

    async def _keep_running(self, command: Sequence[str], options: dict[str, Any]) -> int:
        pause = FIRST_PAUSE
        while True:
            started = monotonic()
            async with tethered(*command, stdin=asyncio.subprocess.DEVNULL, **options) as self._process:
                code = await self._process.wait()
            self._process = None
            if not self.restart:
                return code
            if monotonic() - started > STEADY_SECONDS:
                pause = FIRST_PAUSE
            if code == OPERATOR_ERROR_EXIT:
                pause = LONGEST_PAUSE
            log.warning("%s exited with status %d; starting it again in %.1f s", self.name, code, pause)
            await asyncio.sleep(pause)
            pause = min(pause * 2, LONGEST_PAUSE)
