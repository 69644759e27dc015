"""`4got serve` and `4got run`."""

import asyncio
import os
import sys
from typing import Annotated

import typer
from msgspec.structs import replace

from fourgot.config.load import data_folder, load_config
from fourgot.messages import ServiceName
from fourgot_cli.options import Data

app = typer.Typer()

PACKAGES: dict[ServiceName, str] = {
    "gateway": "fourgot_gateway",
    "search-worker": "fourgot_search",
    "plugin-runner": "fourgot_plugins",
    "research-agent": "fourgot_research",
    "mcp-bridge": "fourgot_mcp",
}

Host = Annotated[
    str | None, typer.Option(envvar="FOURGOT_HOST", help="The address that the gateway listens on.")
]
Port = Annotated[
    int | None, typer.Option(envvar="FOURGOT_PORT", min=1, max=65535, help="The gateway's port.")
]


def command_of(service: ServiceName) -> list[str]:
    # -P keeps the working directory off the import path.
    return [sys.executable, "-P", "-m", PACKAGES[service]]


@app.command()
def serve(
    host: Host = None,
    port: Port = None,
    workers: Annotated[int, typer.Option(min=1, max=64, help="Copies of each service but the gateway.")] = 1,
    watch: Annotated[bool, typer.Option("--watch", help="Reload plugins when their files change.")] = False,
    data: Data = None,
) -> None:
    """Run Redis if needed and all five services."""
    from fourgot_cli.supervisor import Supervisor

    folder = data_folder(data)
    config = load_config(folder)
    server = replace(config.server, host=host or config.server.host, port=port or config.server.port)
    raise typer.Exit(asyncio.run(Supervisor(folder, replace(config, server=server), workers, watch).run()))


@app.command()
def run(service: ServiceName, host: Host = None, port: Port = None, data: Data = None) -> None:
    """Run one service, against the Redis in FOURGOT_REDIS_URL."""
    given = {"FOURGOT_DATA": data_folder(data), "FOURGOT_HOST": host, "FOURGOT_PORT": port}
    environment = os.environ | {name: str(value) for name, value in given.items() if value}
    os.execve(sys.executable, command_of(service), environment)
