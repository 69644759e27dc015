"""Starting, watching and stopping the processes.

The services are forked from this process, so that they share the libraries that it has loaded.
That is safe because it has no threads and no event loop. On macOS each then starts afresh.
"""

import asyncio
import gc
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from fourgot.bus import Bus
from fourgot.config.load import Config, redis_url
from fourgot.errors import OPERATOR_ERROR_EXIT, OperatorError, cannot_listen
from fourgot.messages import ServiceName
from fourgot.service.lifecycle import SUPERVISOR_PIPE
from fourgot.service.logs import set_up_logging
from fourgot.service.settings import KEPT
from fourgot_cli.folder_lock import lock_folder
from fourgot_cli.redis_server import private_server_command, provide_server
from fourgot_cli.supervisor.services import PACKAGES, become, load_shared_modules
from fourgot_cli.supervisor.supervised import Supervised

# Callers stop before those they call, so that work in flight can finish.
STOP_ORDER: tuple[tuple[ServiceName, ...], ...] = (
    ("gateway", "research-agent"),
    ("search-worker", "mcp-bridge"),
    ("plugin-runner",),
)
# SIGTERM lets work in flight finish, and SIGINT cancels it.
STOP_SEQUENCE = ((signal.SIGTERM, 4), (signal.SIGINT, 2), (signal.SIGKILL, 2))
POLL_SECONDS = 0.02
TICK_SECONDS = 0.25


class Supervisor:
    def __init__(self, data: Path, config: Config, workers: int, watch: bool) -> None:
        self._data = data
        self._config = config
        self._workers = workers
        self._watch = watch
        self._processes: list[Supervised] = []
        self._stack = ExitStack()
        self._signals: set[int] = set()
        self._lifeline, self._lifeline_end = os.pipe()
        self._heartbeats, self._heartbeats_end = os.pipe()  # each service writes its process id
        os.set_blocking(self._heartbeats_end, False)
        os.set_inheritable(self._heartbeats_end, True)
        self._lock = lock_folder(data, config.server.address)

    def run(self) -> int:
        """Run until a signal or a failed start, and give the exit status."""
        set_up_logging("serve")
        self._check_port()
        program = None if redis_url(self._config) else provide_server()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda number, _: self._signals.add(number))
        try:
            with self._stack:
                url = self._start_redis(program) if program else str(redis_url(self._config))
                asyncio.run(_check_redis(url))
                self._start_services(url)
                print(f"4got is ready at {self._config.server.address}", flush=True)
                self._supervise()
        except _Stop as stop:
            return stop.status
        return 0

    def _check_port(self) -> None:
        host, port = self._config.server.host, self._config.server.port
        try:
            socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            ).close()
        except OSError as error:
            raise cannot_listen(host, port, error) from None

    def _start_redis(self, program: Path) -> str:
        folder = Path(tempfile.mkdtemp(prefix="4got-"))
        # Removes the folder when the lifeline closes, which even kill -9 of this process does.
        command = ["/bin/sh", "-c", 'read _; command -p rm -rf "$0"', str(folder)]
        janitor = subprocess.Popen(command, stdin=self._lifeline, start_new_session=True)
        self._stack.callback(janitor.wait)
        self._stack.callback(os.close, self._lifeline_end)
        address = folder / "redis.sock"

        def become_redis() -> None:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            os.execv(program, private_server_command(program, address))

        self._start({"redis": become_redis})
        self._wait_until(partial(_accepts_connections, address))
        return f"unix://{address}"

    def _start_services(self, url: str) -> None:
        server = self._config.server
        os.environ.pop("FOURGOT_METRICS_ADDRESS", None)  # the gateway's /metrics covers them all
        os.environ.update(
            FOURGOT_DATA=str(self._data),
            FOURGOT_REDIS_URL=url,
            FOURGOT_HOST=server.host,
            FOURGOT_PORT=str(server.port),
            FOURGOT_WAIT_FOR_WORKERS="1",
        )
        os.environ[SUPERVISOR_PIPE] = str(self._heartbeats_end)
        shutil.rmtree(self._data / KEPT, ignore_errors=True)  # a new start follows the files, or fails
        load_shared_modules()
        gc.freeze()  # or each child's collector would write to, and so copy, every shared page
        self._migrate()
        services = []
        for stage in reversed(STOP_ORDER):
            copies = {
                f"{service}-{copy}": partial(self._become_service, service, copy)
                for service in stage
                for copy in range(1, 2 if service == "gateway" else self._workers + 1)
            }
            services += self._start(copies)
        if self._watch:
            self._start({"watcher": partial(become, "watcher", f"{__package__}.watcher")})
        self._wait_until(lambda: all(process.silence is not None for process in services))

    def _migrate(self) -> None:
        (migration,) = self._start({"migration": partial(become, "migration", f"{__package__}.migration")})
        self._processes.remove(migration)
        self._wait_until(lambda: migration.exit_status() is not None)

    def _become_service(self, service: ServiceName, copy: int) -> None:
        os.environ["FOURGOT_REPLICA"] = f"{socket.gethostname()}-{self._config.server.port}-{service}-{copy}"
        become(service, PACKAGES[service])

    def _start(self, programs: Mapping[str, Callable[[], object]]) -> list[Supervised]:
        """Start processes that will be stopped together, before those that were started earlier."""

        def run(program: Callable[[], object]) -> None:
            for descriptor in (self._lifeline_end, self._lock):
                os.close(descriptor)
            program()

        group = [
            Supervised(name, partial(run, program), self._lifeline) for name, program in programs.items()
        ]
        self._processes += group
        self._stack.callback(_stop, group)
        for process in group:
            process.start()
        return group

    def _wait_until(self, started: Callable[[], bool]) -> None:
        """During start-up, which fails if any process ends."""
        while not started():
            self._listen(POLL_SECONDS)
            for process in self._processes:
                if (status := process.exit_status()) == OPERATOR_ERROR_EXIT:
                    raise _Stop(status)  # it has said why
                if status is not None:
                    raise OperatorError(f"{process.name} exited with status {status} while starting")

    def _supervise(self) -> None:
        while True:
            before = time.monotonic()
            self._listen(TICK_SECONDS)
            # A longer pause was this process's own, and says nothing about the others.
            elapsed = min(time.monotonic() - before, 2 * TICK_SECONDS)
            for process in self._processes:
                process.keep_running(elapsed)
            beating = [process for process in self._processes if process.silence is not None]
            if signal.SIGHUP in self._signals and beating:
                self._signals.remove(signal.SIGHUP)
                min(beating, key=lambda process: process.silence or 0).signal(signal.SIGHUP)  # it reloads all

    def _listen(self, seconds: float) -> None:
        if select.select([self._heartbeats], [], [], seconds)[0]:
            heard = set(map(int, os.read(self._heartbeats, 1 << 20).split()))
            for process in self._processes:
                if process.pid in heard:
                    process.silence = 0
        if self._signals & {signal.SIGINT, signal.SIGTERM}:
            raise _Stop(0)


class _Stop(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


def _accepts_connections(address: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(address)) == 0


async def _check_redis(url: str) -> None:
    """So that an unreachable Redis is reported once, not by each service."""
    async with Bus(url):
        pass


def _stop(processes: list[Supervised]) -> None:
    for number, seconds in STOP_SEQUENCE:
        for process in processes:
            process.signal(number)
        deadline = time.monotonic() + seconds
        while any(process.pid for process in processes) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            for process in processes:
                process.exit_status()
