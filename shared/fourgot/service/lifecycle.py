"""The life of a service: connect, announce itself, answer, reload on SIGHUP, and drain on SIGTERM."""

import asyncio
import gc
import os
import signal
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, TypeVar

import uvloop
from msgspec import Raw
from prometheus_client import disable_created_metrics
from redis.exceptions import RedisError

from fourgot import __version__, keys
from fourgot.bus import Bus
from fourgot.bus.durable import DurableJobs
from fourgot.bus.roster import BEAT_SECONDS
from fourgot.bus.server import Server
from fourgot.bus.wire import encode
from fourgot.config.load import Config, data_folder, redis_url
from fourgot.errors import OperatorError
from fourgot.memory import return_freed_memory
from fourgot.messages import ServiceName
from fourgot.messages.notices import Notice
from fourgot.messages.operations import FINISH_RELOAD, METRICS, PREPARE_RELOAD, WARNINGS, Heartbeat
from fourgot.service.logs import reporting_operator_errors, set_up_logging
from fourgot.service.metrics import metrics_listener, own_metrics
from fourgot.service.reloading import Participant, last_reload, reload_all
from fourgot.service.settings import RUNNER_SETTINGS, Excerpt, Files, FromWorker, Source, runner_blocks
from fourgot.service.snapshots import Build, Snapshots

T = TypeVar("T")

SUPERVISOR_PIPE = "FOURGOT_SUPERVISOR_PIPE"  # set by `4got serve`, which waits for heartbeats there
COLLECT_AFTER = 10_000  # new objects; more than a search holds, so that it ends before the collector looks
TRIM_SECONDS = 10


class Service:
    """Handed to a service's `main`, which opens `snapshots`, registers handlers and awaits `serve`."""

    def __init__(self, name: ServiceName, source: Source, config: Config, bus: Bus) -> None:
        self.name = name
        self.data = source.data
        self.bus = bus
        self.durable = DurableJobs(bus, name)
        self._server = Server(bus, name)
        self.answer = self._server.answer
        self.work = self._server.work
        self._source = source
        self._first_config = config
        self._snapshots: Snapshots[Any] | None = None
        self._stopping = asyncio.Event()
        self._reloads: set[asyncio.Task[object]] = set()
        replica = os.environ.get("FOURGOT_REPLICA") or f"{socket.gethostname()}-{os.getpid()}"
        self._heartbeat = Heartbeat(name, bus.instance, replica, __version__, time.time(), Raw(encode(None)))
        self.answer(METRICS, self._metrics)

    @property
    def config(self) -> Config:
        """The current settings."""
        return self._snapshots.config if self._snapshots else self._first_config

    @asynccontextmanager
    async def snapshots(
        self,
        build: Build[T],
        on_swap: Callable[[T], None] | None = None,
        warnings: Callable[[T], list[Notice]] = lambda _: [],
    ) -> AsyncIterator[Snapshots[T]]:
        """Build the first snapshot, and a new one at each reload.

        `build` raises OperatorError for a mistake. It must change nothing that can be seen, because another
        process may refuse the reload; that belongs in `on_swap`, which gets each snapshot as it takes over.
        `warnings` says what in the settings a snapshot could not use, for the log and the admin panel.
        """
        snapshots = Snapshots(build, on_swap)
        participant = Participant(snapshots, self._source, warnings)

        async def runner_settings(running: bool) -> Excerpt:
            try:
                return Excerpt(runner_blocks(participant.settings if running else await self._source.read()))
            except OperatorError as error:
                return Excerpt(error=str(error))

        try:
            await participant.start(await last_reload(self.bus))
            self._snapshots = snapshots
            self.answer(PREPARE_RELOAD, participant.prepare)
            self.answer(FINISH_RELOAD, participant.finish)
            self.answer(WARNINGS, participant.warnings)
            if self.name == RUNNER_SETTINGS.service:
                self.answer(RUNNER_SETTINGS, runner_settings)
            yield snapshots
        finally:
            await snapshots.close()

    def announce(self, status: object) -> None:
        """Put `status` in this process's heartbeat, and send one now."""
        self._heartbeat.status = Raw(encode(status))
        self.bus.roster.beat_now.set()

    async def serve(self, get_ready: Callable[[], Awaitable[None]] | None = None) -> None:
        """Take work until told to stop. SIGTERM lets work in flight finish; SIGINT cancels it.

        `get_ready` runs once calls are being answered, and before the first heartbeat.
        """
        async with AsyncExitStack() as stack:
            for consumer in self._server.consumers:
                await consumer.start()
            if get_ready:
                await get_ready()
            if address := os.environ.get("FOURGOT_METRICS_ADDRESS"):
                await stack.enter_async_context(metrics_listener(address, self.name, self.bus))
            loop = asyncio.get_running_loop()
            loop.add_signal_handler(signal.SIGTERM, self._stopping.set)
            loop.add_signal_handler(signal.SIGINT, self._abandon)
            loop.add_signal_handler(signal.SIGHUP, self._reload)
            beating = asyncio.create_task(self._keep_beating())
            stack.callback(asyncio.create_task(_keep_returning_memory()).cancel)
            durable = asyncio.create_task(self.durable.run())
            await self._stopping.wait()
            durable.cancel()
            self._heartbeat.leaving = True
            self.bus.roster.beat_now.set()
            await asyncio.gather(*(consumer.drain() for consumer in self._server.consumers))
            await asyncio.wait([durable])
            beating.cancel()

    def _reload(self) -> None:
        task = asyncio.create_task(reload_all(self.bus))
        self._reloads.add(task)
        task.add_done_callback(self._reloads.discard)

    def _abandon(self) -> None:
        self._stopping.set()
        for consumer in self._server.consumers:
            consumer.abandon()

    async def _keep_beating(self) -> None:
        beat_now = self.bus.roster.beat_now
        while True:
            beat_now.clear()
            with suppress(RedisError):
                await self.bus.redis.publish(keys.HEARTBEATS, encode(self._heartbeat))
            _report_to_supervisor()
            with suppress(TimeoutError):
                async with asyncio.timeout(BEAT_SECONDS):
                    await beat_now.wait()

    async def _metrics(self, _: None) -> bytes:
        return await own_metrics(self.name, self.bus)


async def _keep_returning_memory() -> None:
    while True:
        await asyncio.sleep(TRIM_SECONDS)
        return_freed_memory()


def _report_to_supervisor() -> None:
    if pipe := os.environ.get(SUPERVISOR_PIPE):
        with suppress(OSError):
            os.write(int(pipe), b"%d " % os.getpid())


async def _first_config(source: Source) -> Config:
    """Enough to connect with. `Service.snapshots` decides which settings the service runs on."""
    try:
        return (await source.read()).config
    except OperatorError:
        if kept := await source.last_working():
            return kept.config
        raise


def run_service(name: ServiceName, main: Callable[[Service], Awaitable[None]]) -> None:
    async def connect_and_run() -> None:
        source: Source = Files(data_folder(), name)
        if not (url := redis_url(config := await _first_config(source))):
            raise OperatorError(
                "a service on its own needs FOURGOT_REDIS_URL; `4got serve` brings its own Redis"
            )
        async with Bus(url) as bus:
            if os.environ.get("FOURGOT_SETTINGS_FROM_WORKER"):
                source = FromWorker(source.data, bus)
            await main(Service(name, source, config, bus))
        if SUPERVISOR_PIPE not in os.environ:
            source.remember(None)  # whoever stopped it expects the next start to follow the files, or fail

    set_up_logging(name)
    gc.set_threshold(COLLECT_AFTER)
    gc.enable()  # a forking parent turns it off
    disable_created_metrics()  # type: ignore[no-untyped-call]
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until the service is up
    with reporting_operator_errors(), suppress(KeyboardInterrupt):
        uvloop.run(connect_and_run())
