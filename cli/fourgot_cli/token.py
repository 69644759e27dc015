"""`4got token`."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from fourgot.config.load import database_url, existing_data_folder, load_config
from fourgot.errors import OperatorError
from fourgot.tiers import Tier
from fourgot_cli.folder_lock import last_holder
from fourgot_cli.options import Data

if TYPE_CHECKING:
    from fourgot.store.tokens import Tokens

T = TypeVar("T")

app = typer.Typer(help="Manage access tokens.", no_args_is_help=True)


@app.command()
def add(
    name: str,
    tier: Annotated[Tier, typer.Option(case_sensitive=False, help="What it may do.")] = "user",
    runs_per_day: Annotated[int | None, typer.Option(min=1, max=10**9, help="Research runs.")] = None,
    tokens_per_day: Annotated[int | None, typer.Option(min=1, max=10**9, help="A model's tokens.")] = None,
    data: Data = None,
) -> None:
    """Create a token and print its secret, which cannot be shown again."""
    allowances = {"runs_per_day": runs_per_day, "tokens_per_day": tokens_per_day}
    print(with_tokens(data, lambda tokens: tokens.add(name, tier, **allowances)))


@app.command("list")
def list_tokens(data: Data = None) -> None:
    """Show each token's name, tier, date and allowances."""
    for token in with_tokens(data, lambda tokens: tokens.all()):
        allowances = {"runs": token.runs_per_day, "model tokens": token.tokens_per_day}
        daily = "".join(f"  {what} a day: {amount:,}" for what, amount in allowances.items() if amount)
        print(f"{token.name:24} {token.tier:8} {datetime.fromtimestamp(token.created):%Y-%m-%d}{daily}")


@app.command()
def revoke(name: str, data: Data = None) -> None:
    """Delete a token, which also signs out the browsers that used it."""
    if not with_tokens(data, lambda tokens: tokens.revoke(name)):
        raise _no_such_token(name)


@app.command()
def link(name: Annotated[str, typer.Argument()] = "first-admin", data: Data = None) -> None:
    """Print a link that signs one browser in, as the first admin or with the named token."""
    if not (invitation := with_tokens(data, lambda tokens: tokens.invite(name))):
        raise _no_such_token(name)
    print(f"{_address(existing_data_folder(data))}/login?invitation={invitation}")


def with_tokens(data: Path | None, action: Callable[["Tokens"], Awaitable[T]]) -> T:
    from fourgot.store import Database, StoreError
    from fourgot.store.tokens import Tokens

    async def act() -> T:
        folder = existing_data_folder(data)
        async with Database(database_url(load_config(folder), folder)) as database:
            try:
                return await action(Tokens(database))
            except StoreError as error:
                raise OperatorError(f"the database {database.place} failed: {error}") from None

    return asyncio.run(act())


def _address(data: Path) -> str:
    """`4got serve` may have been given another host or port than the settings name."""
    server, served = load_config(data).server, last_holder(data)
    return served.address if served and served.address and not server.public_url else server.address


def _no_such_token(name: str) -> OperatorError:
    return OperatorError(f'there is no token named "{name}"; see `4got token list`')
