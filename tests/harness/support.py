import asyncio
import inspect
import os
import random
import shutil
import socket
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT.parent / "shared"
TOOLS = ROOT / ".tools"  # where `make tools` puts other projects' programs

_handed_out = set()


def missing(what):
    """Skip the test, except in CI, which must run them all."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing", allow_module_level=True)


def reference(relative):
    """A file of the reference material that lies beside the project."""
    path = REFERENCE / relative
    if not path.exists():
        missing(f"../shared/{relative}")
    return path


def program(*names):
    folders = [TOOLS / "node_modules/.bin", TOOLS / "conda/bin", *Path("/usr/lib/postgresql").glob("*/bin")]
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None) or missing(names[0])


def free_port():
    # Below the range that the kernel hands out, so that it stays free until its server has started.
    while True:
        port = random.SystemRandom().randrange(12000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        if port not in _handed_out:
            _handed_out.add(port)
            return port


def eventually(check, seconds=30):
    """The first true value of `check()`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it never became true"
        time.sleep(0.05)
    return value


async def eventually_async(check, seconds=30):
    deadline = time.monotonic() + seconds
    while True:
        value = check()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        assert time.monotonic() < deadline, "it never became true"
        await asyncio.sleep(0.05)
