"""The life of a service: connect, announce itself, answer, and drain on SIGTERM."""

import asyncio
import os
import signal
import socket
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import uvloop
from msgspec import Raw
from prometheus_client import disable_created_metrics
from redis.exceptions import RedisError

from fourgot import __version__, keys
from fourgot.bus import Bus
from fourgot.bus.roster import BEAT_SECONDS
from fourgot.bus.server import Server
from fourgot.bus.wire import encode
from fourgot.config.load import Config, data_folder, load_config, redis_url
from fourgot.errors import OPERATOR_ERROR_EXIT, OperatorError
from fourgot.logs import redact, set_up_logging
from fourgot.messages import ServiceName
from fourgot.messages.operations import METRICS, Heartbeat
from fourgot.metrics import metrics_listener, own_metrics


class Service:
    """Handed to a service's `main`, which sets itself up, registers handlers and awaits `serve`."""

    def __init__(self, name: ServiceName, data: Path, config: Config, bus: Bus) -> None:
        self.name = name
        self.data = data
        self.config = config
        self.bus = bus
        self._server = Server(bus, name)
        self.answer = self._server.answer
        self.work = self._server.work
        self._stopping = asyncio.Event()
        replica = os.environ.get("FOURGOT_REPLICA") or f"{socket.gethostname()}-{os.getpid()}"
        self._heartbeat = Heartbeat(name, bus.instance, replica, __version__, time.time(), Raw(encode(None)))
        self.answer(METRICS, self._metrics)

    def announce(self, status: object) -> None:
        """Put `status` in this process's heartbeat, and send one now."""
        self._heartbeat.status = Raw(encode(status))
        self.bus.roster.beat_now.set()

    async def serve(self) -> None:
        """Take work until told to stop. SIGTERM lets work in flight finish; SIGINT cancels it."""
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, self._stopping.set)
        loop.add_signal_handler(signal.SIGINT, self._abandon)
        async with AsyncExitStack() as stack:
            if address := os.environ.get("FOURGOT_METRICS_ADDRESS"):
                await stack.enter_async_context(metrics_listener(address, self.name, self.bus))
            for consumer in self._server.consumers:
                await consumer.start()
            beating = asyncio.create_task(self._keep_beating())
            await self._stopping.wait()
            self._heartbeat.leaving = True
            self.bus.roster.beat_now.set()
            await asyncio.gather(*(consumer.drain() for consumer in self._server.consumers))
            beating.cancel()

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
            with suppress(TimeoutError):
                async with asyncio.timeout(BEAT_SECONDS):
                    await beat_now.wait()

    async def _metrics(self, _: None) -> bytes:
        return await own_metrics(self.name, self.bus)


def run_service(name: ServiceName, main: Callable[[Service], Awaitable[None]]) -> None:
    async def connect_and_run() -> None:
        data = data_folder()
        config = load_config(data)
        if not (url := redis_url(config)):
            raise OperatorError(
                "a service on its own needs FOURGOT_REDIS_URL; `4got serve` brings its own Redis"
            )
        async with Bus(url) as bus:
            await main(Service(name, data, config, bus))

    set_up_logging(name)
    disable_created_metrics()  # type: ignore[no-untyped-call]
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # only the plugin runner has something to reload
    try:
        uvloop.run(connect_and_run())
    except OperatorError as error:
        print(f"4got: {redact(str(error))}", file=sys.stderr)
        sys.exit(OPERATOR_ERROR_EXIT)
    except KeyboardInterrupt:
        pass
