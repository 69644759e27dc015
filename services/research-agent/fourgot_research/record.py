"""A run's row in the database, and the tokens it spends. A failing database never costs the answer."""

import asyncio
import logging
import time
from collections.abc import Awaitable
from typing import TypeVar

from fourgot.store import StoreError
from fourgot.store.runs import Run, Runs

log = logging.getLogger(__name__)

T = TypeVar("T")

PATIENCE_SECONDS = 1  # a slower database catches up while the run goes on


class Record:
    def __init__(self, runs: Runs, run: Run) -> None:
        self.run = run
        self._runs = runs
        self._inserted = False
        self._pending: list[asyncio.Task[object]] = []

    async def open(self) -> None:
        await asyncio.wait([self._in_background(self._insert())], timeout=PATIENCE_SECONDS)

    def spend(self, tokens: int) -> None:
        self.run.tokens += tokens
        self._in_background(self._runs.spend(tokens))

    async def spent_today(self) -> int:
        """By all runs; or by this one, if the database cannot tell."""
        earlier = self._pending.copy()

        async def count() -> int:
            await asyncio.gather(*earlier)
            return await self._runs.spent_today()

        counting = self._in_background(count())
        await asyncio.wait([counting], timeout=PATIENCE_SECONDS)
        return (counting.result() if counting.done() else None) or self.run.tokens

    async def close(self) -> None:
        await asyncio.gather(*self._pending)
        self.run.finished = time.time()
        await logging_failure(self._runs.save(self.run) if self._inserted else self._insert())

    async def _insert(self) -> None:
        await self._runs.start(self.run)
        self._inserted = True

    def _in_background(self, work: Awaitable[T]) -> asyncio.Task[T | None]:
        task = asyncio.create_task(logging_failure(work))
        self._pending.append(task)
        return task


async def logging_failure(work: Awaitable[T]) -> T | None:
    try:
        return await work
    except StoreError as error:
        log.error("the database failed", extra={"reason": str(error)})
        return None
