"""What `4got user` and `4got token` share. They need only the database, so 4got need not be running."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from fourgot.config.load import database_url, existing_data_folder, load_despite_mistakes
from fourgot.errors import OperatorError
from fourgot_cli.folder_lock import last_holder

if TYPE_CHECKING:
    from fourgot.store.credentials import Credentials
    from fourgot.store.people import People, Person

T = TypeVar("T")

RunsPerDay = Annotated[int | None, typer.Option(min=0, max=10**9, help="Research runs; 0 for no limit.")]
TokensPerDay = Annotated[int | None, typer.Option(min=0, max=10**9, help="A model's tokens; 0 for no limit.")]


def with_accounts(data: Path | None, action: Callable[["People", "Credentials"], Awaitable[T]]) -> T:
    from fourgot.store import Database, StoreError
    from fourgot.store.credentials import Credentials
    from fourgot.store.people import People

    async def act() -> T:
        folder = existing_data_folder(data)
        async with Database(database_url(load_despite_mistakes(folder), folder)) as database:
            try:
                return await action(People(database), Credentials(database))
            except StoreError as error:
                raise OperatorError(f"the database {database.place} failed: {error}") from None

    return asyncio.run(act())


async def person_named(people: "People", name: str) -> "Person":
    if person := await people.named(name):
        return person
    raise OperatorError(f'there is nobody named "{name}"; see `4got user list`')


def describe_allowances(person: "Person") -> str:
    allowances = {"runs": person.runs_per_day, "model tokens": person.tokens_per_day}
    return "".join(f"  {what} a day: {amount:,}" for what, amount in allowances.items() if amount)


def print_link(data: Path | None, secret: str) -> None:
    folder = existing_data_folder(data)
    # `4got serve` may have been given another host or port than the settings name.
    server, served = load_despite_mistakes(folder).server, last_holder(folder)
    address = served.address if served and served.address and not server.public_url else server.address
    print(f"{address}/login?invitation={secret}")
