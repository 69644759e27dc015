"""`4got plugin`: write and try Lua plugins, with no server."""

import asyncio
import logging
from pathlib import Path
from typing import Annotated

import typer

from fourgot.config.load import data_folder, load_config
from fourgot.logs import printable
from fourgot.messages.search import Category
from fourgot_cli.options import Data

app = typer.Typer(help="Write and try Lua plugins.", no_args_is_help=True)

COLOURS = {"-": "red", "+": "green", "dropped": "red", "changed": "yellow"}


@app.command()
def new(name: str, data: Data = None) -> None:
    """Start a plugin in the data folder."""
    from fourgot_plugins.authoring import create_plugin

    file = create_plugin(data_folder(data), name)
    typer.echo(
        f"Created {file}\nTry it with `4got plugin test`; `4got serve --watch` reloads it as you save."
    )


@app.command()
def test(
    file: Path,
    query: Annotated[str, typer.Option(help="What the hooks are told was searched for.")] = "lua programming",
    category: Category = "general",
    results: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A JSON list of results, or a saved /search?format=json."),
    ] = None,
    data: Data = None,
) -> None:
    """Run a plugin's hooks on sample results, and show what they change."""
    from fourgot_plugins.authoring import try_plugin
    from fourgot_plugins.trial import SAMPLES, Trial, read_samples

    logging.basicConfig(handlers=[_PluginLog()])
    logging.getLogger("fourgot_plugins").setLevel(logging.INFO)
    trial = Trial(query, category, read_samples(results) if results else SAMPLES)
    report, problem = asyncio.run(try_plugin(file, load_config(data_folder(data)), trial))
    for line in report:
        typer.secho(printable(line), fg=COLOURS.get(line.split()[0]))
    if problem:
        typer.secho(printable(problem), fg="red", err=True)
        raise typer.Exit(1)


class _PluginLog(logging.Handler):
    """Shows what the plugin logs. Its failure is shown once, at the end."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.ERROR:
            typer.secho(f"log: {printable(record.getMessage())}", dim=True)
