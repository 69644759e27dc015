"""A run's row in the database. A slow or failing database never costs the visitor the answer."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Self

from fourgot.store import StoreError
from fourgot.store.runs import Run, Runs

log = logging.getLogger(__name__)

RETRY_SECONDS = 1
GIVE_UP_SECONDS = 120  # well under the time that a deletion is remembered, so no late write revives a run
SHUTDOWN_SECONDS = 10


class Record:
    """Change `run`, then call `save`."""

    def __init__(self, recorder: "Recorder", run: Run) -> None:
        self.run = run
        self.progress: bytes | None = None  # of a deep report
        self.note = ""  # why the run stepped down, for the visitor
        self._omissions: list[str] = []
        self._recorder = recorder
        self._inserted = False
        self._changed = False
        self._writing: asyncio.Task[None] | None = None

    def step_down(self, note: str, cause: str) -> None:
        """`note` is for the visitor, and replaces any earlier one. The admin sees every `cause`."""
        self.note = note
        self.add_cause(cause)

    def leave_out(self, note: str, cause: str) -> None:
        """Some of what the visitor gave was not read. They are told so, whatever happens later."""
        self._omissions.append(note)
        self.add_cause(cause)

    @property
    def notes(self) -> str:
        return " ".join([*self._omissions, self.note]).strip()

    def add_cause(self, cause: str) -> None:
        details = self.run.details
        if cause not in details.cause:
            details.cause = f"{details.cause.removesuffix('.')}. Then: {cause}" if details.cause else cause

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
        if not self._inserted:
            await self._recorder.runs.start(self.run)
            self._inserted = True
        await self._recorder.runs.save(self.run, self.progress)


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
