"""One `4got serve` for each data folder."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

from fourgot.errors import OperatorError


def lock_folder(data: Path, holder: str) -> int:
    """Give a descriptor that holds the lock until it is closed. Others who try are told of `holder`."""
    # The lock is on the folder itself, so that it works on a disk that is full or read-only.
    descriptor, note = os.open(data, os.O_RDONLY), data / "state" / "in-use-by"
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        first = ""
        with suppress(OSError):
            first = note.read_text()
        raise OperatorError(
            f"{data} is in use by {first or 'another 4got'}; stop that, or choose another folder with --data"
        ) from None
    with suppress(OSError):
        note.parent.mkdir(mode=0o700, exist_ok=True)
        note.write_text(f"{holder}, process {os.getpid()}")
    return descriptor
