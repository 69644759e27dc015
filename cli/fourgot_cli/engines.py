"""`4got engines` lists the engines, and `4got import` brings another program's settings over."""

import os
from pathlib import Path
from typing import Annotated

import typer

from fourgot.config.decode import suggest
from fourgot.config.load import data_folder, load_config
from fourgot.errors import OperatorError
from fourgot.messages.plugins import RunnerStatus
from fourgot.service.logs import printable
from fourgot_cli.options import Data
from fourgot_cli.printing import print_table

app = typer.Typer()
import_app = typer.Typer(help="Bring another program's settings over.", no_args_is_help=True)


@app.callback(invoke_without_command=True)
def engines(context: typer.Context, data: Data = None) -> None:
    """List every engine: its id, whether it is on, its tab, bang and name."""
    from fourgot_search.catalogue.loading import definitions, is_on
    from fourgot_search.snapshot import without_plugin_blocks

    if context.invoked_subcommand:
        return
    folder = data_folder(data)
    config = without_plugin_blocks(load_config(folder), folder, RunnerStatus())
    rows = []
    for name, definition in definitions(config).items():
        settings, code, on = definition.settings, definition.code, is_on(name, definition, config)
        remarks = [
            f"needs {' and '.join(definition.lacks)}" if definition.lacks else "",
            "only when chosen" if on and not settings.default else "",
            f"for the tier {settings.require}" if settings.require else "",
        ]
        rows.append(
            (
                name,
                "on" if on else "off",
                definition.category,
                f"!{settings.shortcut or (code.shortcut if code else name)}",
                "; ".join(filter(None, (definition.name or name, *remarks))),
            )
        )
    print_table(sorted(rows, key=lambda row: (row[2] != "general", row[2], row[0])))


@app.command()
def show(engine: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Print a built-in engine's definition, to copy into 4got.kdl and change."""
    from fourgot_search.catalogue.loading import FOLDER, built_in

    if engine not in built_in():
        raise OperatorError(
            printable(f'there is no built-in engine "{engine}"; {suggest(engine, built_in())}')
        )
    if built_in()[engine].code:
        raise OperatorError(f"{engine} is written in Python: {FOLDER / engine}.py")
    typer.echo((FOLDER / f"{engine}.kdl").read_text(encoding="utf-8"), nl=False)


@import_app.command()
def searxng(
    settings: Annotated[Path, typer.Argument(metavar="SETTINGS.YML")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A new file to write; else standard output."),
    ] = None,
) -> None:
    """Turn SearXNG's settings into 4got's, and list what could not be carried over."""
    from fourgot_cli.searxng import convert

    text, notes = convert(settings)
    if output:
        _write_new(output, text)
    else:
        typer.echo(text.encode(), nl=False)
    if notes:
        typer.echo("Not carried over, or changed:", err=True)
        typer.echo("\n".join(f"- {note}" for note in notes), err=True)
    if output:
        typer.echo(f"Wrote {output}. Use it as the data folder's 4got.kdl, then run `4got doctor`.", err=True)


def _write_new(path: Path, text: str) -> None:
    try:
        # For its owner alone, since it may hold keys.
        with open(
            path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            file.write(text)
    except FileExistsError:
        raise OperatorError(f"{path} exists already; name another file, and merge the two by hand") from None
    except OSError as error:
        raise OperatorError(f"cannot write {path}: {error.strerror}") from None
