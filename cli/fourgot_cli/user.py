"""`4got user`: people, and what is locked for them."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fourgot import passwords
from fourgot.config.load import existing_data_folder, load_config
from fourgot.config.preferences import Locks, PreferenceSettings, read_lock
from fourgot.errors import OperatorError
from fourgot.tiers import Tier
from fourgot_cli.accounts import (
    RunsPerDay,
    TokensPerDay,
    describe_allowances,
    person_named,
    print_link,
    with_accounts,
)
from fourgot_cli.options import Data

if TYPE_CHECKING:
    from fourgot.store.credentials import Credentials
    from fourgot.store.people import People

app = typer.Typer(help="Invite, change and remove people.", no_args_is_help=True)

LOCKABLE = ("lens", "block", *PreferenceSettings.__struct_fields__)

Lock = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE", help="Such as safesearch=2, lens=school or block=a.example,b.example."
    ),
]
Unlock = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Such as safesearch.")]


@app.command()
def add(
    name: str,
    tier: Annotated[Tier, typer.Option(case_sensitive=False, help="What they may do.")] = "user",
    password_stdin: Annotated[
        bool, typer.Option("--password-stdin", help="Set it, and print no link.")
    ] = False,
    runs_per_day: RunsPerDay = None,
    tokens_per_day: TokensPerDay = None,
    data: Data = None,
) -> None:
    """Add a person, and print a link with which they choose a password. It works once."""
    password = _read_password() if password_stdin else None
    allowances = {"runs_per_day": runs_per_day or None, "tokens_per_day": tokens_per_day or None}

    async def act(people: "People", credentials: "Credentials") -> None:
        person = await people.add(name, tier, password=password, **allowances)
        if not password:
            print_link(data, await credentials.invite("invitation", person.id))

    with_accounts(data, act)


@app.command("list")
def list_people(data: Data = None) -> None:
    """Show each person's name, tier, date, allowances and locks."""

    async def act(people: "People", credentials: "Credentials") -> None:
        invited = {each.person for each in await credentials.all() if each.kind == "invitation"}
        for person in await people.all():
            notes = (
                describe_allowances(person) + _describe(person.locks) + "  invited" * (person.id in invited)
            )
            print(
                f"{person.name:24} {person.tier:8} {datetime.fromtimestamp(person.created):%Y-%m-%d}{notes}"
            )

    with_accounts(data, act)


@app.command()
def invite(name: str, data: Data = None) -> None:
    """Print a new link with which a person chooses a password, as when they have forgotten theirs."""

    async def act(people: "People", credentials: "Credentials") -> str:
        return await credentials.invite("invitation", (await person_named(people, name)).id)

    print_link(data, with_accounts(data, act))


@app.command("set")
def change(
    name: str,
    tier: Annotated[Tier | None, typer.Option(case_sensitive=False, help="What they may do.")] = None,
    lock: Lock = None,
    unlock: Unlock = None,
    runs_per_day: RunsPerDay = None,
    tokens_per_day: TokensPerDay = None,
    data: Data = None,
) -> None:
    """Change a person's tier or allowances, or lock a preference so that they cannot change it."""
    allowances = {"runs_per_day": runs_per_day, "tokens_per_day": tokens_per_day}
    columns: dict[str, Any] = {
        name: amount or None for name, amount in allowances.items() if amount is not None
    }
    if not (columns or tier or lock or unlock):
        raise OperatorError("say what to change, such as --tier deluxe or --lock safesearch=2")

    async def act(people: "People", _: "Credentials") -> None:
        person = await person_named(people, name)
        locks = _changed(person.locks, lock, unlock, data)
        await people.change(person.id, tier=tier or person.tier, locks=locks, **columns)
        _version, of_guests = await people.version_and_guest_locks()
        if lock and locks.keys() - of_guests.keys():
            typer.echo("In another browser they would be a guest. `4got user guests` locks those.", err=True)

    with_accounts(data, act)


@app.command()
def guests(lock: Lock = None, unlock: Unlock = None, data: Data = None) -> None:
    """Show or change the locks of everyone who has not signed in."""

    async def act(people: "People", _: "Credentials") -> None:
        _version, locks = await people.version_and_guest_locks()
        if lock or unlock:
            await people.lock_guests(locks := _changed(locks, lock, unlock, data))
        print(_describe(locks).strip() or "Nothing is locked for guests.")

    with_accounts(data, act)


@app.command()
def remove(
    name: str,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask, even in a terminal.")] = False,
    data: Data = None,
) -> None:
    """Remove a person, with their research, shared links, tokens, sessions and all else that is theirs."""

    async def act(people: "People", credentials: "Credentials") -> None:
        person = await person_named(people, name)
        kinds = [each.kind for each in await credentials.of(person.id)]
        links = sum(each.owner == person.id for each in await people.shared_threads())
        goes = (
            f"{person.name}, with their preferences and stored data "
            f"(threads: {len(await people.threads_of(person.id))}, shared links: {links}, "
            f"tokens: {kinds.count('token')}, signed-in browsers: {kinds.count('session')})"
        )
        if sys.stdin.isatty() and not yes:
            typer.confirm(f"Remove {goes}? It cannot be undone.", abort=True)
        await people.remove(person.id)
        print(f"Removed {goes}.")

    with_accounts(data, act)


def _read_password() -> str:
    """Its hash."""
    if sys.stdin.isatty():
        password = str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    else:
        password = sys.stdin.readline(2 * passwords.MAX_LENGTH).removeprefix("\ufeff").rstrip("\r\n")
    if not passwords.is_acceptable(password):
        raise OperatorError(f"a password has {passwords.MIN_LENGTH} to {passwords.MAX_LENGTH} characters")
    return passwords.hash_password(password)


def _changed(before: Locks, lock: list[str] | None, unlock: list[str] | None, data: Path | None) -> Locks:
    lifted = {_lockable(name) for name in unlock or ()}
    locks = {name: value for name, value in before.items() if name not in lifted}
    for written in lock or ():
        name, equals, text = written.partition("=")
        name, text = _lockable(name), text.strip()
        if not equals:
            raise OperatorError("a lock needs a value, as in --lock safesearch=2")
        if name == "block":  # it adds to those that are blocked
            text = " ".join([*locks.get(name, ()), text])
        try:
            locks[name] = read_lock(
                name, text, load_config(existing_data_folder(data)).lens if name == "lens" else ()
            )
        except ValueError as error:
            raise OperatorError(str(error)) from None
    return locks


def _lockable(typed: str) -> str:
    if (name := typed.strip().lower().replace("-", "_")) not in LOCKABLE:
        raise OperatorError(f'"{typed}" cannot be locked; choose from {", ".join(LOCKABLE)}')
    return name


def _describe(locks: Locks) -> str:
    values = {name: ",".join(value) if name == "block" else value for name, value in locks.items()}
    return "".join(f"  locked: {name}={value}" for name, value in values.items())
