"""A run's row in the database. A slow or failing database never costs the visitor the answer."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Self

from fourgot.messages.notices import Notice, notice
from fourgot.store import StoreError
from fourgot.store.database import DISK_FULL, LOCKED
from fourgot.store.runs import Run, Runs

log = logging.getLogger(__name__)

RETRY_SECONDS = 1
GIVE_UP_SECONDS = 120  # well under the time that a deletion is remembered, so no late write revives a run
SHUTDOWN_SECONDS = 10


class RunFailure(Exception):
    """Ends a run without an answer. The notice tells the visitor why, and what to do next."""

    def __init__(self, why: Notice) -> None:
        self.notice = why


class Record:
    """Change `run`, then call `save`."""

    def __init__(self, recorder: "Recorder", run: Run) -> None:
        self.run = run
        self.progress: bytes | None = None  # of a deep report
        self.reasons: list[Notice] = []  # why the run last stepped down, and to what
        self.not_saved: Notice | None = None  # while the database refuses
        self._remarks: list[Notice] = []
        self._recorder = recorder
        self._inserted = False
        self._changed = False
        self._writing: asyncio.Task[None] | None = None

    @property
    def notices(self) -> list[Notice]:
        """What the visitor is told with the answer."""
        return [*self._remarks, *self.reasons]

    def step_down(self, reason: Notice, cause: Notice) -> None:
        """`reason` is for the visitor, and replaces any earlier one. The admin sees every `cause`."""
        self.reasons = [reason]
        self.add_cause(cause)

    def remark(self, remark: Notice) -> None:
        """The visitor is told this whatever happens later, as when something was not read."""
        if remark not in self._remarks:
            self._remarks.append(remark)

    def add_cause(self, cause: Notice) -> None:
        if cause not in self.run.details.causes:
            self.run.details.causes.append(cause)

    def save_soon(self) -> asyncio.Task[None]:
        self._changed = True
        if self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._write())
            self._recorder.track(self._writing)
        return self._writing

    async def save(self, patience: float = 1) -> None:
        """Wait up to `patience` seconds. After that the database catches up while the run goes on."""
        await asyncio.wait([self.save_soon()], timeout=patience)

    async def _write(self) -> None:
        while self._changed:
            self._changed = False
            await keep_trying(self._write_once)

    async def _write_once(self) -> None:
        try:
            if not self._inserted:
                await self._recorder.runs.start(self.run)
                self._inserted = True
            await self._recorder.runs.save(self.run, self.progress)
        except StoreError as error:
            reason = notice("store-busy") if str(error) == LOCKED else notice("store-failed")
            reason = notice("store-disk-full") if DISK_FULL in str(error) else reason
            self.not_saved = notice("answer-not-saved", reason=reason)
            raise
        self.not_saved = None


class Recorder:
    """Holds the writes that are still being tried after their runs have ended."""

    def __init__(self, runs: Runs) -> None:
        self.runs = runs
        self._writes: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._writes:
            await asyncio.wait(self._writes, timeout=SHUTDOWN_SECONDS)
        for write in self._writes:
            write.cancel()

    def track(self, write: asyncio.Task[None]) -> None:
        self._writes.add(write)
        write.add_done_callback(self._writes.discard)


async def keep_trying(write: Callable[[], Awaitable[None]]) -> bool:
    """False if the database has still not taken it after GIVE_UP_SECONDS."""
    give_up, is_logged = time.monotonic() + GIVE_UP_SECONDS, False
    while time.monotonic() < give_up:
        try:
            await write()
        except StoreError as error:
            if not is_logged:
                _log_store_error(error)
                is_logged = True
            await asyncio.sleep(RETRY_SECONDS)
        else:
            return True
    return False


def _log_store_error(error: StoreError) -> None:
    log.error("the database failed", extra={"reason": str(error)})


@contextmanager
def logging_store_errors() -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        _log_store_error(error)
