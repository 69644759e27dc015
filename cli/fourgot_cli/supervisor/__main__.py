"""Takes the data folder, host, port, number of workers, and "watch" or "".

What is loaded here stays in memory, so this is a program of its own, free of the command line's libraries.
"""

import gc
import importlib
import sys
from pathlib import Path
from types import ModuleType

from msgspec.structs import replace

from fourgot.config.load import load_config
from fourgot.service.logs import reporting_operator_errors
from fourgot_cli.supervisor.services import set_title


def load_without(library: str, *unused: str) -> None:
    """Import a library, but not those of its imports that 4got has no use for."""
    for name in unused:
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(__getattr__=lambda _: None)
    importlib.import_module(library)
    for name in unused:
        del sys.modules[name]


def main(folder: str, host: str, port: str, workers: str, watch: str) -> int:
    gc.disable()  # freed objects would leave gaps in the shared pages, which each service would then fill
    load_without("redis", "jwt")  # with cryptography, 10 MB
    load_without(
        "sqlalchemy.ext.asyncio", "sqlalchemy.ext.asyncio.scoping", "sqlalchemy.ext.asyncio.session"
    )  # the ORM, 6 MB
    from fourgot_cli.supervisor.supervisor import Supervisor

    set_title(f"4got serve --data {folder} --port {port}")
    config = load_config(data := Path(folder))
    server = replace(config.server, host=host, port=int(port))
    return Supervisor(data, replace(config, server=server), int(workers), bool(watch)).run()


with reporting_operator_errors():
    sys.exit(main(*sys.argv[1:]))
