"""Giving memory back to the system. It imports little, since the models' process uses it too."""

import ctypes

_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # only glibc has it


def return_freed_memory() -> None:
    """glibc keeps what was freed in a burst of work, until it is asked."""
    if _malloc_trim:
        _malloc_trim(0)
