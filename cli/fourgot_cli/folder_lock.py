"""One `4got serve` for each data folder."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError, Struct, json

from fourgot.errors import OperatorError

NOTE = "state/in-use-by"


class Holder(Struct):
    process: int
    address: str | None  # where it serves, if it does


def lock_folder(data: Path, address: str | None = None) -> int:
    """Give a descriptor that holds the lock until it is closed."""
    # The lock is on the folder itself, so that it works on a disk that is full or read-only.
    descriptor = os.open(data, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        first = last_holder(data)
        who = f"the 4got at {first.address}, process {first.process}" if first and first.address else None
        fix = "stop that, or choose another folder with --data"
        raise OperatorError(f"{data} is in use by {who or 'another 4got'}; {fix}") from None
    with suppress(OSError):
        (data / NOTE).parent.mkdir(mode=0o700, exist_ok=True)
        (data / NOTE).write_bytes(json.encode(Holder(os.getpid(), address)))
    return descriptor


def last_holder(data: Path) -> Holder | None:
    try:
        return json.decode((data / NOTE).read_bytes(), type=Holder)
    except (OSError, DecodeError):
        return None
