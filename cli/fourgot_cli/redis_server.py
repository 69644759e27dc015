"""Finding a Redis server program, or installing one."""

import asyncio
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from fourgot.errors import OperatorError

OLDEST_VERSION = 7


def installed_server() -> Path | None:
    on_path = [Path(found) for name in ("redis-server", "valkey-server") if (found := shutil.which(name))]
    return next((program for program in (*on_path, _cached_program()) if _is_recent(program)), None)


def provide_server() -> Path:
    if program := installed_server():
        return program
    print(
        f"No Redis {OLDEST_VERSION} on PATH; installing conda-forge's Valkey into {_prefix()}, once.",
        file=sys.stderr,
    )
    # In a process of its own, because the installer's memory would otherwise stay with us.
    installer = subprocess.run([sys.executable, "-P", "-m", __name__], capture_output=True, text=True)
    if program := installed_server():
        return program
    reason = installer.stderr.strip().rpartition("\n")[2]
    raise OperatorError(f"could not install Valkey ({reason}); install Redis or set FOURGOT_REDIS_URL")


def private_server_command(program: Path, socket: Path) -> list[str]:
    """A server that only this user can reach and that writes nothing to disk."""
    options = {"port": 0, "unixsocket": socket, "unixsocketperm": 700, "save": "", "dir": socket.parent}
    options["latency-tracking"] = "no"  # a histogram for each command, which nobody could look at
    return [str(program), *(word for name, value in options.items() for word in (f"--{name}", str(value)))]


def _prefix() -> Path:
    return user_cache_path("4got") / "valkey"


def _cached_program() -> Path:
    return _prefix() / "bin" / "valkey-server"


def _is_recent(program: Path) -> bool:
    try:
        banner = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    except OSError:
        return False
    version = re.search(r"v=(\d+)", banner)
    return version is not None and int(version[1]) >= OLDEST_VERSION


async def _install() -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    _prefix().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_prefix().parent) as downloads:
        records = await solve(
            ["conda-forge"],
            ["valkey-server"],
            gateway=Gateway(cache_dir=Path(downloads) / "index"),
            virtual_packages=VirtualPackage.detect(),
        )
        await install(records, _prefix(), cache_dir=Path(downloads) / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(_install())
