"""What `4got user` and `4got token` share. They need only the database, so 4got need not be running."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from fourgot.config.load import database_url, existing_data_folder, load_despite_mistakes
from fourgot.config.server import ServerSettings
from fourgot.errors import OperatorError
from fourgot_cli.folder_lock import last_holder

if TYPE_CHECKING:
    from fourgot.store.credentials import Credentials
    from fourgot.store.people import People, Person

T = TypeVar("T")

RunsPerDay = Annotated[int | None, typer.Option(min=0, max=10**9, help="Research runs; 0 for no limit.")]
TokensPerDay = Annotated[int | None, typer.Option(min=0, max=10**9, help="A model's tokens; 0 for no limit.")]


@dataclass(frozen=True)
class Accounts:
    folder: Path
    server: ServerSettings
    people: "People"
    credentials: "Credentials"

    async def named(self, name: str) -> "Person":
        if person := await self.people.named(name):
            return person
        raise OperatorError(f'there is nobody named "{name}"; see `4got user list`')

    def link(self, secret: str) -> str:
        # `4got serve` may have been given another host or port than the settings name.
        served = None if self.server.public_url else last_holder(self.folder)
        return f"{(served and served.address) or self.server.address}/login?invitation={secret}"


def with_accounts(data: Path | None, action: Callable[[Accounts], Awaitable[T]]) -> T:
    from fourgot.store import Database, StoreError
    from fourgot.store.credentials import Credentials
    from fourgot.store.people import People

    async def act() -> T:
        config = load_despite_mistakes(folder := existing_data_folder(data))
        async with Database(database_url(config, folder)) as database:
            try:
                return await action(Accounts(folder, config.server, People(database), Credentials(database)))
            except StoreError as error:
                raise OperatorError(f"the database {database.place} failed: {error}") from None

    return asyncio.run(act())


def allowances(runs_per_day: int | None, tokens_per_day: int | None) -> dict[str, int | None]:
    """The columns for those that were given."""
    given = {"runs_per_day": runs_per_day, "tokens_per_day": tokens_per_day}
    return {name: amount or None for name, amount in given.items() if amount is not None}


def row(name: str, created: float, person: "Person") -> str:
    """For a list of people, or of their tokens."""
    amounts = {"runs": person.runs_per_day, "model tokens": person.tokens_per_day}
    limits = "".join(f"  {what} a day: {amount:,}" for what, amount in amounts.items() if amount)
    return f"{name:24} {person.tier:8} {datetime.fromtimestamp(created):%Y-%m-%d}{limits}"
