"""When a run must end: at its time limit, or when the visitor stops it."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from fourgot.messages.notices import notice

MAX_RESERVED_SECONDS = 2
RESERVED_SHARE = 0.1
TOOLS_SHARE = 0.75
UPLOAD_SECONDS = 300  # that reading a run's files may take, besides the run's own time


class Deadline:
    """Its last moments are reserved for checking or quoting what there is."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.end = time.time() + seconds
        self.stopped = asyncio.Event()
        self.cause = notice("limit-was-reached", setting="max-runtime-seconds", value=f"{seconds:g}")

    @property
    def seconds_to_end(self) -> float:
        return max(0, self.end - time.time())

    @property
    def seconds_left(self) -> float:
        """For searching, reading and writing."""
        return max(0, self.seconds_to_end - min(MAX_RESERVED_SECONDS, self.seconds * RESERVED_SHARE))

    @property
    def seconds_for_tools(self) -> float:
        """A tool that hangs must leave the model time to answer."""
        return self.seconds_left * TOOLS_SHARE

    def timeout(self) -> asyncio.Timeout:
        return asyncio.timeout(self.seconds_left)

    @contextmanager
    def paused(self) -> Iterator[None]:
        began = time.time()
        yield
        self.end += time.time() - began
