"""Printing what may hold text from a file or a registry, which must not steer the terminal."""

from collections.abc import Sequence

import typer

from fourgot.service.diagnostics import Diagnostic
from fourgot.service.logs import printable, redact

COLOURS = {"ok": "green", "warning": "yellow", "failure": "red"}


def print_line(line: str) -> None:
    typer.echo(printable(line))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print_line("  ".join(map(str.ljust, row, widths)).rstrip())


def print_diagnostic(diagnostic: Diagnostic) -> None:
    level = typer.style(f"{diagnostic.level:8}", fg=COLOURS[diagnostic.level])
    typer.echo(f"{level} {printable(redact(f'{diagnostic.subject}: {diagnostic.detail}'))}")
    if diagnostic.fix:
        print_line(f"{'':8} fix: {redact(diagnostic.fix)}")
