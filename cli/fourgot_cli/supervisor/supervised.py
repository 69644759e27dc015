"""One forked process, started again whenever it dies or falls silent."""

import logging
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import NoReturn

from fourgot.errors import OPERATOR_ERROR_EXIT

log = logging.getLogger(__name__)

FIRST_PAUSE, LONGEST_PAUSE = 0.2, 10.0
STEADY_SECONDS = 30  # after running this long, a death starts the back-off afresh
FROZEN_SECONDS = 30  # without a heartbeat


class Supervised:
    """`lifeline` is a pipe that only the supervisor holds open. When it closes, the process is killed."""

    def __init__(self, name: str, run: Callable[[], object], lifeline: int) -> None:
        self.name = name
        self.pid: int | None = None
        self.silence: float | None = None  # seconds since its last heartbeat; None before the first
        self._run = run
        self._lifeline = lifeline
        self._started = 0.0
        self._pause = FIRST_PAUSE
        self._restart_at = 0.0

    def start(self) -> None:
        self._started, self.silence = monotonic(), None
        sys.stdout.flush()
        self.pid = os.fork() or self._become_child()

    def signal(self, number: int) -> None:
        if self.pid:
            os.kill(self.pid, number)

    def exit_status(self) -> int | None:
        """Its status, once, if it has ended. What it left in its process group is killed."""
        if not self.pid:
            return None
        ended, status = os.waitpid(self.pid, os.WNOHANG)
        if not ended:
            return None
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        self.pid = self.silence = None
        return os.waitstatus_to_exitcode(status)

    def keep_running(self, elapsed: float) -> None:
        """Call often, with the seconds since the last call."""
        if (status := self.exit_status()) is not None:
            self._schedule_restart(status)
        if self.pid is None and monotonic() >= self._restart_at:
            self.start()
        elif self.silence is not None:
            self.silence += elapsed
            if self.silence > FROZEN_SECONDS:
                log.warning("%s has been silent for %d s; killing it", self.name, FROZEN_SECONDS)
                self.signal(signal.SIGKILL)
                self.silence = None

    def _schedule_restart(self, status: int) -> None:
        if monotonic() - self._started > STEADY_SECONDS:
            self._pause = FIRST_PAUSE
        if status == OPERATOR_ERROR_EXIT:
            self._pause = LONGEST_PAUSE
        log.warning("%s exited with status %d; starting it again in %.1f s", self.name, status, self._pause)
        self._restart_at = monotonic() + self._pause
        self._pause = min(self._pause * 2, LONGEST_PAUSE)

    def _become_child(self) -> NoReturn:
        status = 1
        try:
            os.setsid()
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
            subprocess.Popen(["/bin/sh", "-c", "read _; kill -s KILL 0"], stdin=self._lifeline)
            self._run()
            status = 0
        except SystemExit as exit:
            status = exit.code if isinstance(exit.code, int) else 1
        except KeyboardInterrupt:
            status = 0
        except Exception:
            log.exception("%s failed", self.name)
        finally:
            os._exit(status)  # never back into the supervisor's code
