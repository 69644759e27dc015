"""Child processes that cannot outlive their parent."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

# A subshell waits on a pipe that only the parent holds open. However the parent ends, kill -9
# included, the pipe closes and the subshell kills the whole group. `exec` keeps the child's pid.
TETHER = '(read _ <"/dev/fd/$0"; kill -s KILL 0) >/dev/null 2>&1 & exec "$@"'

HARMLESS_VARIABLES = ("HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER")


def scrubbed_environment() -> dict[str, str]:
    """What a child needs in order to run, and none of 4got's secrets."""
    return {name: os.environ[name] for name in HARMLESS_VARIABLES if name in os.environ}


@asynccontextmanager
async def tethered(*command: str, **options: Any) -> AsyncIterator[asyncio.subprocess.Process]:
    """Run `command` in a process group of its own, killed when the block or this process ends.

    `options` are those of `asyncio.create_subprocess_exec`. A missing program exits with 127.
    """
    watched, held = os.pipe()
    with os.fdopen(watched, "rb") as pipe, os.fdopen(held, "wb") as holder:
        process = await asyncio.create_subprocess_exec(
            "/bin/sh",
            "-c",
            TETHER,
            str(watched),
            *command,
            pass_fds=[watched],
            start_new_session=True,
            **options,
        )
        pipe.close()
        # uvloop leaves copies of the child's pipes in the subshell, so readers see no end until it goes too.
        exited = asyncio.create_task(process.wait())
        exited.add_done_callback(lambda _: holder.close())
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
