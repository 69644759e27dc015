import asyncio
import time
from dataclasses import dataclass

MAX_RESERVED_SECONDS = 2
RESERVED_SHARE = 0.1
TOOLS_SHARE = 0.75


@dataclass(frozen=True)
class Deadline:
    """When a run must end. Its last moments are reserved for checking or quoting what there is."""

    end: float  # Unix seconds
    seconds: float  # the run's whole time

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
