"""`4got serve` and `4got run`."""

import os
import sys
from typing import Annotated

import typer

from fourgot.config.load import data_folder, load_config
from fourgot.messages import ServiceName
from fourgot_cli.options import Data
from fourgot_cli.supervisor.services import PACKAGES

app = typer.Typer()

Host = Annotated[
    str | None, typer.Option(envvar="FOURGOT_HOST", help="The address that the gateway listens on.")
]
Port = Annotated[
    int | None, typer.Option(envvar="FOURGOT_PORT", min=1, max=65535, help="The gateway's port.")
]


@app.command()
def serve(
    host: Host = None,
    port: Port = None,
    workers: Annotated[int, typer.Option(min=1, max=64, help="Copies of each service but the gateway.")] = 1,
    watch: Annotated[
        bool, typer.Option("--watch", help="Reload when a file in the data folder changes.")
    ] = False,
    data: Data = None,
) -> None:
    """Run Redis if needed and all five services."""
    folder = data_folder(data)
    server = load_config(folder).server
    address = host or server.host, port or server.port
    _become("fourgot_cli.supervisor", folder, *address, workers, "watch" if watch else "")


@app.command()
def run(service: ServiceName, host: Host = None, port: Port = None, data: Data = None) -> None:
    """Run one service, against the Redis in FOURGOT_REDIS_URL."""
    given = {"FOURGOT_DATA": data_folder(data), "FOURGOT_HOST": host, "FOURGOT_PORT": port}
    os.environ.update({name: str(value) for name, value in given.items() if value})
    _become(PACKAGES[service])


def _become(package: str, *arguments: object) -> None:
    """Start afresh, without the command line's libraries. -P keeps the working directory off the path."""
    os.execv(sys.executable, [sys.executable, "-P", "-m", package, *map(str, arguments)])
