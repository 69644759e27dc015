"""The commands. Each imports what it needs only when it runs, so that all start quickly."""

import io
import sys
from typing import Annotated

import typer

from fourgot import __version__
from fourgot.service.logs import reporting_operator_errors
from fourgot_cli import (
    ask,
    backup,
    client,
    doctor,
    engines,
    local_models,
    plugin,
    serve,
    setup,
    threads,
    token,
    user,
)

app = typer.Typer(
    help="A self-hosted metasearch engine that researches.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(serve.app)
app.add_typer(setup.app)
app.add_typer(doctor.app)
app.add_typer(backup.app)
app.add_typer(client.app)
app.add_typer(ask.app)
app.add_typer(threads.app, name="threads")
app.add_typer(engines.app, name="engines")
app.add_typer(engines.import_app, name="import")
app.add_typer(user.app, name="user")
app.add_typer(token.app, name="token")
app.add_typer(plugin.app, name="plugin")
app.add_typer(local_models.app, name="local-models")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"4got {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the web holds more than a legacy locale can
    with reporting_operator_errors():
        app(prog_name="4got")
