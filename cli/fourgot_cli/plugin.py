"""`4got plugin`: write, try and publish plugins, with no server."""

import asyncio
import logging
from pathlib import Path
from typing import Annotated

import typer

from fourgot.config.load import data_folder, load_config
from fourgot.service.logs import printable, redact
from fourgot_cli import plugin_registry
from fourgot_cli.options import Data
from fourgot_cli.printing import print_line

app = typer.Typer(help="Install, write and publish plugins.", no_args_is_help=True)
app.add_typer(plugin_registry.app)

COLOURS = {"-": "red", "+": "green", "dropped": "red", "changed": "yellow", "warning:": "yellow"}


@app.command()
def new(
    name: str,
    language: Annotated[
        str, typer.Option(help="lua (the default), typescript, javascript or wasm.", show_default=False)
    ] = "",
    data: Data = None,
) -> None:
    """Start a plugin in the data folder."""
    from fourgot_plugins.authoring.creating import create_plugin

    created = create_plugin(data_folder(data), name, language)
    typer.echo(f"Created {created}")
    if created.is_dir():
        typer.echo(f"There, `npm install && npm run build` makes {created}.wasm")
        created = created.with_suffix(".wasm")
    typer.echo(f"Try it with `4got plugin test {created}`; `4got serve --watch` reloads it as you save.")


@app.command()
def test(
    file: Path,
    query: Annotated[str, typer.Option(help="What the hooks are told was searched for.")] = "lua programming",
    category: str = "general",
    results: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A JSON list of results, or a saved /search?format=json."),
    ] = None,
    tool: Annotated[
        list[str] | None,
        typer.Option(metavar="CALL", help="""A tool to call, as 'NAME {"a": 1}'. May be repeated."""),
    ] = None,
    data: Data = None,
) -> None:
    """Run a plugin's hooks on sample results, and show what they do."""
    from fourgot_plugins.authoring.trial import SAMPLES, Trial, read_samples, read_tool_call, try_plugin

    logging.basicConfig(handlers=[_PluginLog()])
    logging.getLogger("fourgot_plugins").setLevel(logging.DEBUG)
    samples = read_samples(results) if results else SAMPLES
    trial = Trial(query, category, samples, tuple(map(read_tool_call, tool or ())))
    report, problem = asyncio.run(try_plugin(file, load_config(data_folder(data)), trial))
    for line in report:
        typer.secho(printable(redact(line)), fg=COLOURS.get(next(iter(line.split()), "")))
    if problem:
        typer.secho(printable(problem), fg="red", err=True)
        raise typer.Exit(1)


@app.command()
def index(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write DIR/index.json for the plugins in DIR, which makes it a registry."""
    from fourgot_plugins.registry.publishing import write_index

    logging.disable()
    for name, entry in asyncio.run(write_index(folder)).plugins.items():
        if release := entry.newest:
            abilities = plugin_registry.in_words(release.permissions.explained())
            print_line(f"{name} {release.version}: {abilities}")
    typer.echo(f"Wrote {folder / 'index.json'}")


class _PluginLog(logging.Handler):
    """Shows what the plugin logs, and what it was refused. Its failure is shown once, at the end."""

    def emit(self, record: logging.LogRecord) -> None:
        message = printable(record.getMessage())
        if record.levelno == logging.INFO:
            typer.secho(f"log: {message}", dim=True)
        elif record.levelno == logging.DEBUG:
            typer.secho(message, fg="yellow")
