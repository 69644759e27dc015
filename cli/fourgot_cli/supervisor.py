"""`4got serve`: Redis and the five services as one program."""

import asyncio
import logging
import os
import signal
import socket
import tempfile
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import AsyncExitStack
from pathlib import Path

from fourgot.bus import Bus
from fourgot.config.load import Config, redis_url
from fourgot.errors import OPERATOR_ERROR_EXIT, OperatorError, cannot_listen
from fourgot.logs import set_up_logging
from fourgot.messages import ServiceName
from fourgot_cli.redis_server import private_server_command, provide_server
from fourgot_cli.serve import command_of
from fourgot_cli.supervised import Supervised

log = logging.getLogger(__name__)

# Callers stop before those they call, so that work in flight can finish.
STOP_ORDER: tuple[tuple[ServiceName, ...], ...] = (
    ("gateway", "research-agent"),
    ("search-worker", "mcp-bridge"),
    ("plugin-runner",),
)
POLL_SECONDS = 0.02


class Supervisor:
    def __init__(self, data: Path, config: Config, workers: int, watch: bool) -> None:
        self._data = data
        self._config = config
        self._workers = workers
        self._watch = watch
        self._processes: list[Supervised] = []
        self._stack = AsyncExitStack()

    async def run(self) -> int:
        """Run until a signal or a failed start, and give the exit status."""
        set_up_logging("serve")
        self._check_port()
        program = None if redis_url(self._config) else provide_server()
        async with self._stack:
            serving = asyncio.create_task(self._serve(program))
            loop = asyncio.get_running_loop()
            loop.add_signal_handler(signal.SIGINT, serving.cancel)
            loop.add_signal_handler(signal.SIGTERM, serving.cancel)
            loop.add_signal_handler(signal.SIGHUP, self._reload_plugins)
            await asyncio.wait([serving])
            return 0 if serving.cancelled() else serving.result()

    async def _serve(self, redis_program: Path | None) -> int:
        try:
            url = await self._start_redis(redis_program) if redis_program else str(redis_url(self._config))
            await self._start_services(url)
        except _Reported:
            return OPERATOR_ERROR_EXIT
        for process in self._processes:
            process.restart = True
        print(f"4got is ready at {self._config.server.address}", flush=True)
        if self._watch:
            await self._watch_plugins()
        return await asyncio.Future[int]()

    def _check_port(self) -> None:
        host, port = self._config.server.host, self._config.server.port
        try:
            socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            ).close()
        except OSError as error:
            raise cannot_listen(host, port, error) from None

    async def _start_redis(self, program: Path) -> str:
        folder = Path(tempfile.mkdtemp(prefix="4got-"))
        # Removes the folder when its standard input closes, which even kill -9 of this process does.
        janitor = await asyncio.create_subprocess_exec(
            "/bin/sh", "-c", 'read _; command -p rm -rf "$0"', folder, stdin=PIPE, start_new_session=True
        )
        self._stack.push_async_callback(janitor.communicate, b"\n")
        address = folder / "redis.sock"
        redis = Supervised("redis", private_server_command(program, address), stdout=DEVNULL)
        self._processes.append(redis)
        self._stack.push_async_callback(redis.stop)
        while not address.exists():
            await self._pause()
        return f"unix://{address}"

    async def _start_services(self, url: str) -> None:
        server = self._config.server
        environment = os.environ | {
            "FOURGOT_DATA": str(self._data),
            "FOURGOT_REDIS_URL": url,
            "FOURGOT_HOST": server.host,
            "FOURGOT_PORT": str(server.port),
            "FOURGOT_WAIT_FOR_WORKERS": "1",
        }
        environment.pop("FOURGOT_METRICS_ADDRESS", None)  # the gateway's /metrics covers them all
        # Connecting first also means that an unreachable Redis is reported once, not by each service.
        async with Bus(url) as bus:
            replicas = set()
            for stage in reversed(STOP_ORDER):
                processes = []
                for service in stage:
                    for copy in range(1 if service == "gateway" else self._workers):
                        replica = f"{socket.gethostname()}-{server.port}-{service}-{copy + 1}"
                        replicas.add(replica)
                        own = environment | {"FOURGOT_REPLICA": replica}
                        processes.append(Supervised(service, command_of(service), env=own))
                self._processes += processes
                self._stack.push_async_callback(_stop_all, processes)
            while not replicas <= {beat.replica for beat in bus.roster.alive()}:
                await self._pause()

    async def _pause(self) -> None:
        """Wait a moment during start-up, which fails if any process has ended."""
        await asyncio.sleep(POLL_SECONDS)
        for process in self._processes:
            if process.ended.done():
                if process.ended.result() == OPERATOR_ERROR_EXIT:
                    raise _Reported
                raise OperatorError(
                    f"{process.name} exited with status {process.ended.result()} while starting"
                )

    def _reload_plugins(self) -> None:
        for process in self._processes:
            if process.name == "plugin-runner":
                process.signal(signal.SIGHUP)

    async def _watch_plugins(self) -> None:
        from watchfiles import awatch

        async for _ in awatch(
            self._data, watch_filter=lambda _, path: path.lower().endswith((".lua", ".kdl"))
        ):
            self._reload_plugins()


class _Reported(Exception):
    """A service could not start, and has said why."""


async def _stop_all(processes: list[Supervised]) -> None:
    await asyncio.gather(*(process.stop() for process in processes))
