"""A plugin's process: its pipes to the runner, and its limits. `protocol.py` describes the messages."""

from __future__ import annotations

import json
import os
import resource
import signal
import sys
from collections import deque

TYPE_CHECKING = False  # importing `typing` would add a tenth to the memory of a Lua plugin
if TYPE_CHECKING:
    from typing import Any, NoReturn

Message = dict[str, "Any"]

GRACE_SECONDS = 0.5  # lets a runtime that knows the line report a timeout before the kill
OWN_MEGABYTES = 256  # for Python, the runtime, and what is being parsed
MAX_REPLY_BYTES = 4 * 1024 * 1024
MAX_ERROR_LENGTH = 2000

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

_postponed: deque[Message] = deque()


def receive(ticket: int | None = None) -> Message:
    """The next message; or the answer with that ticket, in which case others wait for their turn."""
    if ticket is None and _postponed:
        return _postponed.popleft()
    while line := sys.stdin.buffer.readline():
        message: Message = json.loads(line)
        if ticket is None or message.get("ticket") == ticket:
            return message
        _postponed.append(message)
    os._exit(0)


def send_line(line: str) -> None:
    sys.stdout.buffer.write(line.encode(errors="replace") + b"\n")
    sys.stdout.buffer.flush()


def send(kind: str, **fields: object) -> None:
    send_line(to_json({"type": kind, **fields}))


def finish(request: Message, seconds: float, values: str) -> None:
    """Reply to `request`. `values` is a JSON list, with one item for each call."""
    if len(values.encode(errors="replace")) > MAX_REPLY_BYTES:
        fail(f"{request['task']} returned more than 4 MB")
    send_line(f'{{"type":"Done","request":{request["id"]},"seconds":{seconds:f},"values":{values}}}')


def fail(problem: str) -> NoReturn:
    send("Failed", error=problem[:MAX_ERROR_LENGTH])
    os._exit(0)


def die_after(cpu_seconds: float) -> None:
    # Nothing handles SIGPROF, so the kernel ends even a loop inside a C function.
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds + GRACE_SECONDS)


def limit_memory(megabytes: int) -> None:
    """A second limit, for what the runtime's own does not count."""
    limit = (megabytes + OWN_MEGABYTES) * 1024 * 1024
    if sys.platform == "linux":  # macOS counts all that is mapped, and refuses so low a limit
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def confine() -> None:
    """A second barrier, should the runtime's fail: this process can no longer open a file or a socket."""
    for limit in (resource.RLIMIT_NOFILE, resource.RLIMIT_NPROC, resource.RLIMIT_CORE):
        resource.setrlimit(limit, (0, 0))
