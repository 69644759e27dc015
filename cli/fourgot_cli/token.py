"""`4got token`: the secrets with which programs act for a person."""

from typing import TYPE_CHECKING, Annotated

import typer

from fourgot.errors import OperatorError
from fourgot.tiers import Tier
from fourgot_cli.accounts import Accounts, RunsPerDay, TokensPerDay, allowances, row, with_accounts
from fourgot_cli.options import Data

if TYPE_CHECKING:
    from fourgot.store.credentials import Credential

app = typer.Typer(help="Manage access tokens.", no_args_is_help=True)

User = Annotated[str | None, typer.Option(metavar="PERSON", help="Whose it is.")]


@app.command()
def add(
    name: str,
    user: User = None,
    tier: Annotated[
        Tier | None, typer.Option(case_sensitive=False, help="What it may do; else user.")
    ] = None,
    runs_per_day: RunsPerDay = None,
    tokens_per_day: TokensPerDay = None,
    data: Data = None,
) -> None:
    """Create a token and print its secret, once. Without --user, it is a person too."""

    async def act(accounts: Accounts) -> str:
        from fourgot.store.people import NameTaken

        if user is not None:
            person = await accounts.named(user)
            if tier not in (None, person.tier) or runs_per_day or tokens_per_day:
                raise OperatorError("a token has its person's tier and allowances; see `4got user set`")
            return await accounts.credentials.add_token(person.id, name)
        earlier = await accounts.people.named(name)
        limits = allowances(runs_per_day or 0, tokens_per_day or 0)
        try:
            secret = await accounts.credentials.add_token_with_person(name, tier or "user", **limits)
        except NameTaken as taken:
            raise OperatorError(f"{taken}, add --user to give them a token, or rotate theirs") from None
        if earlier:
            typer.echo(
                f'It opens the earlier research of "{earlier.name}"; `4got user remove` ends that.', err=True
            )
        return secret

    print(with_accounts(data, act))


@app.command("list")
def list_tokens(data: Data = None) -> None:
    """Show each token's name, tier, date and allowances, and whose it is."""

    async def act(accounts: Accounts) -> None:
        by_id = {person.id: person for person in await accounts.people.all()}
        for token in sorted(await accounts.credentials.all(), key=lambda each: each.name):
            if token.kind == "token" and (person := by_id.get(token.person or "")):
                whose = f"  of {person.name}" * (person.name != token.name)
                print(row(token.name, token.created, person) + whose)

    with_accounts(data, act)


@app.command()
def rotate(name: str, user: User = None, data: Data = None) -> None:
    """Print a new secret for a token, and end the old one."""

    async def act(accounts: Accounts) -> str:
        if secret := await accounts.credentials.rotate(await _token(accounts, name, user)):
            return secret
        raise _no_such_token(name)

    print(with_accounts(data, act))


@app.command()
def revoke(name: str, user: User = None, data: Data = None) -> None:
    """End a token, which also signs out the browsers that used it. Its person keeps their research."""

    async def act(accounts: Accounts) -> None:
        token = await _token(accounts, name, user)
        await accounts.credentials.revoke(token.digest)
        person = await accounts.people.get(token.person or "")
        if (
            person
            and person.name == token.name
            and (person.password or await accounts.credentials.of(person.id))
        ):
            typer.echo(f'"{person.name}" has another way in; `4got user remove` ends them all.', err=True)

    with_accounts(data, act)


@app.command()
def link(
    name: Annotated[str, typer.Argument()] = "first-admin", user: User = None, data: Data = None
) -> None:
    """Print a link that signs one browser in, as the first admin or with the named token."""

    async def act(accounts: Accounts) -> str:
        from fourgot.store.credentials import FIRST_ADMIN

        if name == FIRST_ADMIN:
            return accounts.link(await accounts.credentials.invite("link", None))
        token = await _token(accounts, name, user)
        return accounts.link(await accounts.credentials.invite("link", token.person, token.digest))

    print(with_accounts(data, act))


async def _token(accounts: Accounts, name: str, user: str | None) -> "Credential":
    from fourgot.store.people import folded

    credentials = accounts.credentials
    held = await (credentials.all() if user is None else credentials.of((await accounts.named(user)).id))
    match [each for each in held if each.kind == "token" and folded(each.name) == folded(name)]:
        case []:
            raise _no_such_token(name)
        case [token]:
            return token
    raise OperatorError(f'several people have a token named "{name}"; say whose with --user')


def _no_such_token(name: str) -> OperatorError:
    return OperatorError(f'there is no token named "{name}"; see `4got token list`')
