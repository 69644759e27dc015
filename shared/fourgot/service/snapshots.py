"""What a service makes from its settings, replaced as a whole while requests are under way."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from typing import Generic, TypeVar

from fourgot.config import Config

log = logging.getLogger(__name__)

T = TypeVar("T")

Build = Callable[[Config], AbstractAsyncContextManager[T]]


class Version(Generic[T]):
    """One snapshot, open until the last holder releases it. Whoever made it is the first holder."""

    def __init__(self, build: Build[T], config: Config) -> None:
        self.config = config
        self.built: asyncio.Future[T] = asyncio.Future()
        self._holders = 1
        self._released = asyncio.Event()
        # A task of its own, so that the block that `build` opens is entered and left in one task.
        self.task = asyncio.create_task(self._stay_open(build))

    def acquire(self) -> None:
        self._holders += 1

    def release(self) -> None:
        self._holders -= 1
        if not self._holders:
            self.close()

    def close(self) -> None:
        self._released.set()

    async def _stay_open(self, build: Build[T]) -> None:
        try:
            async with build(self.config) as snapshot:
                if not self.built.cancelled():
                    self.built.set_result(snapshot)
                    await self._released.wait()
        except Exception as error:
            if self.built.done():
                log.exception("could not close a replaced snapshot")
            else:
                self.built.set_exception(error)


class Snapshots(Generic[T]):
    """The current snapshot, and the replaced ones that requests still hold."""

    def __init__(self, build: Build[T], on_swap: Callable[[T], None] | None = None) -> None:
        self._build = build
        self._on_swap = on_swap
        self._open: set[Version[T]] = set()
        self._current: Version[T] | None = None

    @property
    def current(self) -> T:
        """For a look that ends before the next `await`. Otherwise use `hold`."""
        return self._version.built.result()

    @property
    def config(self) -> Config:
        return self._version.config

    @contextmanager
    def hold(self) -> Iterator[T]:
        """The current snapshot, which stays open until the block ends."""
        version = self._version
        version.acquire()
        try:
            yield version.built.result()
        finally:
            version.release()

    async def prepare(self, config: Config) -> Version[T]:
        """Build a snapshot without using it yet. Pass the result to `swap`, or release it."""
        version = Version(self._build, config)
        self._open.add(version)
        version.task.add_done_callback(lambda _: self._open.discard(version))
        await version.built
        return version

    def swap(self, version: Version[T]) -> None:
        replaced, self._current = self._current, version
        if self._on_swap:
            self._on_swap(self.current)
        if replaced:
            replaced.release()

    async def rebuild(self) -> None:
        """Build again from the same settings, because something else that `build` reads has changed."""
        while True:
            before = self._version
            version = await self.prepare(before.config)
            if self._current is before:
                return self.swap(version)
            version.release()  # another swap came first, perhaps with newer settings

    async def close(self) -> None:
        for version in self._open:
            version.close()
        await asyncio.gather(*(version.task for version in self._open))

    @property
    def _version(self) -> Version[T]:
        assert self._current
        return self._current
