"""Giving memory back to the system once research has stopped for a while."""

import asyncio
import ctypes
import gc

from fourgot.text.terms import stem

IDLE_SECONDS = 20


class MemoryTrimmer:
    """Indexing pages takes many megabytes, which the allocator would otherwise keep."""

    def __init__(self) -> None:
        self._timer: asyncio.TimerHandle | None = None

    def trim_when_idle(self) -> None:
        """Call it as each piece of work ends."""
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, _trim)


def _trim() -> None:
    stem.cache_clear()  # its words lie scattered over all the memory that the pages took
    gc.collect()
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # only glibc has it
        malloc_trim(0)
