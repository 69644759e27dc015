"""A child process that holds one Lua state. `calls.lua` runs it; this file lends it a few services.

It is started as a script and imports nothing of 4got's, so that each plugin costs little memory.
"""

import json
import os
import resource
import signal
import sys
import time
from typing import Any

from lupa.lua54 import LuaMemoryError, LuaRuntime

FOLDER = os.path.dirname(__file__)  # noqa: PTH120 - pathlib would be the largest import here


class Host:
    def __init__(self, megabytes: int) -> None:
        self._memory = megabytes * 1024 * 1024
        self._lua = LuaRuntime(  # type: ignore[call-arg]
            register_eval=False,
            register_builtins=False,
            attribute_filter=_refuse_attribute,
            overflow_handler=float,
            max_memory=0,
        )
        self._inbox = self._lua.table()

    def run(self, setup: dict[str, Any]) -> None:
        services = {
            "inbox": self._inbox,
            "receive": self._receive,
            "parse_json": self._parse_json,
            "send": _send,
            "now": time.time,
            "cpu_time": time.thread_time,  # while a timer is set, `os.clock` moves only in ticks
            "die_after": _die_after,
            "lift_memory_limit": lambda: self._lua.set_max_memory(0),
        }
        modules = self._lua.table_from({"host": services, "setup": setup}, recursive=True)
        for name in ("json", "urls", "environment", "tasks", "calls"):
            with open(f"{FOLDER}/{name}.lua", "rb") as file:  # noqa: PTH123
                modules[name] = self._lua.execute(file.read(), modules, name="=4got")  # type: ignore[arg-type]
        # A second wall, should Lua's ever fall: this process can no longer open a file or a socket.
        for limit in (resource.RLIMIT_NOFILE, resource.RLIMIT_NPROC, resource.RLIMIT_CORE):
            resource.setrlimit(limit, (0, 0))
        try:
            modules["calls"].serve()
        except LuaMemoryError:  # the plugin left too little for `calls.lua` itself
            self._lua.set_max_memory(0)
            modules["calls"].fail("not enough memory")

    def _receive(self) -> None:
        if not (line := sys.stdin.buffer.readline()):
            sys.exit()
        self._deliver(json.loads(line))

    def _parse_json(self, text: str) -> bool:
        try:
            self._deliver(json.loads(text))
        except (ValueError, RecursionError):
            return False
        return True

    def _deliver(self, value: object) -> None:
        """Put `value` in `inbox[1]`. Reaching the limit on the way in would abort or hang the process."""
        self._lua.set_max_memory(0)
        try:
            self._inbox[1] = self._lua.table_from([value], recursive=True)[1]
        finally:
            self._lua.set_max_memory(self._memory)


def _send(line: str) -> None:
    sys.stdout.buffer.write(line.encode() + b"\n")
    sys.stdout.buffer.flush()


def _die_after(cpu_seconds: float) -> None:
    # Nothing handles SIGPROF, so the kernel ends even a loop inside a C function.
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)


def _refuse_attribute(*_: object) -> None:
    raise AttributeError


if __name__ == "__main__":
    first = json.loads(sys.stdin.buffer.readline())
    Host(first["megabytes"]).run(first)
