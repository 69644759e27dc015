"""`4got doctor`: try everything that 4got depends on, and name the fix for what fails."""

import asyncio
import logging
import shutil
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated

import typer

from fourgot.config.load import (
    Config,
    data_folder,
    database_url,
    has_stray_require,
    load_config,
    read_texts,
    redis_url,
)
from fourgot.errors import OperatorError
from fourgot.service.diagnostics import Diagnostic
from fourgot_cli.options import Data
from fourgot_cli.printing import print_diagnostic
from fourgot_cli.redis_server import installed_server

app = typer.Typer()


@app.command()
def doctor(
    save_responses: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save each engine's raw response here, for a bug report."),
    ] = None,
    data: Data = None,
) -> None:
    """Try everything, and name the fix for what fails."""
    logging.disable()  # the diagnostics say it all
    if not asyncio.run(_examine(data_folder(data), save_responses)):
        raise typer.Exit(1)


async def _examine(data: Path, save_to: Path | None) -> bool:
    from fourgot_mcp import doctor as bridge
    from fourgot_plugins import doctor as plugins
    from fourgot_research import doctor as research
    from fourgot_search import doctor as search

    try:
        config = load_config(data)
    except OperatorError as error:
        print_diagnostic(Diagnostic("failure", "configuration", str(error)))
        return False
    print_diagnostic(Diagnostic("ok", "configuration", f"read from {data}"))
    checks = {
        "access": _check_access(config, data),
        "Redis": _check_redis(config),
        "database": _check_database(config, data),
        "plugins": plugins.check(config, data),
        "MCP servers": bridge.check(config, data),
        "engines": search.check(config, data, save_to),
        "model": research.check(config, data),
        "local models": research.check_local_models(config, data),
        "Tesseract": _check_tesseract(),
    }
    levels: Counter[str] = Counter()
    for subject, diagnostics in checks.items():
        try:
            async for diagnostic in diagnostics:
                print_diagnostic(diagnostic)
                levels[diagnostic.level] += 1
        except OperatorError as error:
            print_diagnostic(Diagnostic("failure", subject, str(error)))
            levels["failure"] += 1
    warnings = f", and {levels['warning']} to look at" if levels["warning"] else ""
    typer.echo(f"\n{levels['failure'] or 'Nothing'} to fix{warnings}.")
    return not levels["failure"]


async def _check_access(config: Config, data: Path) -> AsyncIterator[Diagnostic]:
    if has_stray_require(read_texts(data)) and not config.server.require:
        detail = "`require` stands outside any block, so it gates only research, and anyone can search"
        yield Diagnostic("warning", "access", detail, "move it into `server`, or into `ai-research`")


async def _check_redis(config: Config) -> AsyncIterator[Diagnostic]:
    from fourgot.bus import Bus, BusError

    if url := redis_url(config):
        async with Bus(url) as bus:
            try:
                await bus.check()
            except BusError as error:
                yield Diagnostic("failure", "Redis", str(error), "raise its `maxmemory`, or see its log")
            else:
                yield Diagnostic("ok", "Redis", "answers")
    elif program := installed_server():
        yield Diagnostic("ok", "Redis", f"`4got serve` will start {program}")
    else:
        fix = "`4got serve` will download Valkey; to avoid that, install Redis 7 or set FOURGOT_REDIS_URL"
        yield Diagnostic("warning", "Redis", "none is configured or installed", fix)


async def _check_database(config: Config, data: Path) -> AsyncIterator[Diagnostic]:
    from fourgot.store import Database, StoreError

    async with Database(database_url(config, data)) as database:
        try:
            await database.check()
        except StoreError as error:
            fix = "free some space, or end the program that holds it"
            yield Diagnostic("failure", "database", f"nothing can be saved in {database.place}: {error}", fix)
        else:
            yield Diagnostic("ok", "database", f"{database.place} is up to date, and has room")


async def _check_tesseract() -> AsyncIterator[Diagnostic]:
    if program := shutil.which("tesseract"):
        yield Diagnostic("ok", "Tesseract", f"{program} reads scans and pictures")
    else:
        fix = "install it: apt install tesseract-ocr, or brew install tesseract"
        yield Diagnostic(
            "warning", "Tesseract", "is not installed, so scans and pictures cannot be read", fix
        )
