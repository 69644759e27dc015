"""`4got user`: people, and what is locked for them."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from fourgot import passwords
from fourgot.config.load import load_config
from fourgot.config.preferences import Locks, PreferenceSettings, read_lock
from fourgot.errors import OperatorError
from fourgot.tiers import Tier
from fourgot_cli.accounts import Accounts, RunsPerDay, TokensPerDay, allowances, row, with_accounts
from fourgot_cli.options import Data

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
    limits = allowances(runs_per_day, tokens_per_day)

    async def act(accounts: Accounts) -> None:
        person = await accounts.people.add(name, tier, password=password, **limits)
        if not password:
            print(accounts.link(await accounts.credentials.invite("invitation", person.id)))

    with_accounts(data, act)


@app.command("list")
def list_people(data: Data = None) -> None:
    """Show each person's name, tier, date, allowances and locks."""

    async def act(accounts: Accounts) -> None:
        invited = {each.person for each in await accounts.credentials.all() if each.kind == "invitation"}
        for person in await accounts.people.all():
            notes = _describe(person.locks) + "  invited" * (person.id in invited)
            print(row(person.name, person.created, person) + notes)

    with_accounts(data, act)


@app.command()
def invite(name: str, data: Data = None) -> None:
    """Print a new link with which a person chooses a password, as when they have forgotten theirs."""

    async def act(accounts: Accounts) -> str:
        return accounts.link(await accounts.credentials.invite("invitation", (await accounts.named(name)).id))

    print(with_accounts(data, act))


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
    columns: dict[str, Any] = allowances(runs_per_day, tokens_per_day)
    if not (columns or tier or lock or unlock):
        raise OperatorError("say what to change, such as --tier deluxe or --lock safesearch=2")

    async def act(accounts: Accounts) -> None:
        person = await accounts.named(name)
        locks = _changed(person.locks, lock, unlock, accounts.folder)
        await accounts.people.change(person.id, tier=tier or person.tier, locks=locks, **columns)
        _version, of_guests = await accounts.people.version_and_guest_locks()
        if lock and locks.keys() - of_guests.keys():
            typer.echo("In another browser they would be a guest. `4got user guests` locks those.", err=True)

    with_accounts(data, act)


@app.command()
def guests(lock: Lock = None, unlock: Unlock = None, data: Data = None) -> None:
    """Show or change the locks of everyone who has not signed in."""

    async def act(accounts: Accounts) -> None:
        _version, locks = await accounts.people.version_and_guest_locks()
        if lock or unlock:
            await accounts.people.lock_guests(locks := _changed(locks, lock, unlock, accounts.folder))
        print(_describe(locks).strip() or "Nothing is locked for guests.")

    with_accounts(data, act)


@app.command()
def remove(
    name: str,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask, even in a terminal.")] = False,
    data: Data = None,
) -> None:
    """Remove a person, with their research, shared links, tokens, sessions and all else that is theirs."""

    async def act(accounts: Accounts) -> None:
        person = await accounts.named(name)
        kinds = [each.kind for each in await accounts.credentials.of(person.id)]
        links = sum(each.owner == person.id for each in await accounts.people.shared_threads())
        goes = (
            f"{person.name}, with their library, preferences and stored data "
            f"(threads: {len(await accounts.people.threads_of(person.id))}, shared links: {links}, "
            f"tokens: {kinds.count('token')}, signed-in browsers: {kinds.count('session')})"
        )
        if sys.stdin.isatty() and not yes:
            typer.confirm(f"Remove {goes}? It cannot be undone.", abort=True)
        await accounts.people.remove(person.id)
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


def _changed(before: Locks, lock: list[str] | None, unlock: list[str] | None, data: Path) -> Locks:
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
            locks[name] = read_lock(name, text, load_config(data).lens if name == "lens" else ())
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
