"""Between runs: giving memory back to the system, and getting ready for the next question."""

import asyncio
import gc
import time
from collections.abc import Callable

from fourgot.text.terms import stem

IDLE_SECONDS = 20
EXPECTING_SECONDS = 3600


class MemoryTrimmer:
    """Indexing pages takes many megabytes, which the allocator would otherwise keep."""

    def __init__(self) -> None:
        self._timer: asyncio.TimerHandle | None = None

    def trim_when_idle(self) -> None:
        """Call it as each piece of work ends."""
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, _trim)


class Warmer:
    """A search is a hint that a question may follow, but only soon after another question.

    Getting ready takes a second of CPU and 300 MB, which people who only search should not pay.
    """

    def __init__(self, warm: Callable[[], None]) -> None:
        self._warm = warm
        self._expecting_until = 0.0

    def hear_question(self) -> None:
        self._expecting_until = time.monotonic() + EXPECTING_SECONDS

    def hear_search(self, _: bytes) -> None:
        if time.monotonic() < self._expecting_until:
            self._warm()


def _trim() -> None:
    stem.cache_clear()  # its words lie scattered over all the memory that the pages took
    gc.collect()
