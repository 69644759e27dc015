"""`4got token`."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from fourgot.config.load import data_folder, database_url, load_config
from fourgot.errors import OperatorError
from fourgot.tiers import Tier
from fourgot_cli.options import Data

if TYPE_CHECKING:
    from fourgot.store.tokens import Tokens

T = TypeVar("T")

app = typer.Typer(help="Manage access tokens.", no_args_is_help=True)


@app.command()
def add(
    name: str, tier: Annotated[Tier, typer.Option(case_sensitive=False)] = "user", data: Data = None
) -> None:
    """Create a token and print its secret, which cannot be shown again."""
    name = name.strip()
    if not re.fullmatch(r"[\w.@ -]{1,64}", name):
        raise OperatorError("a token's name is 1 to 64 letters, digits, spaces and . @ _ -")
    secret = _with_tokens(data, lambda tokens: tokens.add(name, tier))
    if secret is None:
        raise OperatorError(f'a token named "{name}" exists; revoke it first or choose another name')
    print(secret)


@app.command("list")
def list_tokens(data: Data = None) -> None:
    """Show each token's name, tier and date."""
    for token in _with_tokens(data, lambda tokens: tokens.all()):
        print(f"{token.name:24} {token.tier:8} {datetime.fromtimestamp(token.created):%Y-%m-%d}")


@app.command()
def revoke(name: str, data: Data = None) -> None:
    """Delete a token, which also signs out the browsers that used it."""
    if not _with_tokens(data, lambda tokens: tokens.revoke(name)):
        raise OperatorError(f'there is no token named "{name}"; see `4got token list`')


def _with_tokens(data: Path | None, action: Callable[["Tokens"], Awaitable[T]]) -> T:
    from fourgot.store import Database
    from fourgot.store.tokens import Tokens

    async def act() -> T:
        folder = data_folder(data)
        async with Database(database_url(load_config(folder), folder)) as database:
            return await action(Tokens(database))

    return asyncio.run(act())
