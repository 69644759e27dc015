"""`4got token`: the secrets with which programs act for a person."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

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
    from fourgot.store.credentials import Credential, Credentials
    from fourgot.store.people import People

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

    async def act(people: "People", credentials: "Credentials") -> str:
        from fourgot.store.people import NameTaken

        if user is not None:
            person = await person_named(people, user)
            if tier not in (None, person.tier) or runs_per_day or tokens_per_day:
                raise OperatorError("a token has its person's tier and allowances; see `4got user set`")
            return await credentials.add_token(person.id, name)
        earlier = await people.named(name)
        allowances = {"runs_per_day": runs_per_day or None, "tokens_per_day": tokens_per_day or None}
        try:
            secret = await credentials.add_token_with_person(name, tier or "user", **allowances)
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

    async def act(people: "People", credentials: "Credentials") -> None:
        by_id = {person.id: person for person in await people.all()}
        for token in sorted(await credentials.all(), key=lambda each: each.name):
            if token.kind == "token" and (person := by_id.get(token.person or "")):
                made, whose = (
                    datetime.fromtimestamp(token.created),
                    f"  of {person.name}" * (person.name != token.name),
                )
                print(f"{token.name:24} {person.tier:8} {made:%Y-%m-%d}{describe_allowances(person)}{whose}")

    with_accounts(data, act)


@app.command()
def rotate(name: str, user: User = None, data: Data = None) -> None:
    """Print a new secret for a token, and end the old one."""

    async def act(people: "People", credentials: "Credentials") -> str:
        if secret := await credentials.rotate(await _token(people, credentials, name, user)):
            return secret
        raise _no_such_token(name)

    print(with_accounts(data, act))


@app.command()
def revoke(name: str, user: User = None, data: Data = None) -> None:
    """End a token, which also signs out the browsers that used it. Its person keeps their research."""

    async def act(people: "People", credentials: "Credentials") -> None:
        token = await _token(people, credentials, name, user)
        await credentials.revoke(token.digest)
        person = await people.get(token.person or "")
        if person and person.name == token.name and (person.password or await credentials.of(person.id)):
            typer.echo(f'"{person.name}" has another way in; `4got user remove` ends them all.', err=True)

    with_accounts(data, act)


@app.command()
def link(
    name: Annotated[str, typer.Argument()] = "first-admin", user: User = None, data: Data = None
) -> None:
    """Print a link that signs one browser in, as the first admin or with the named token."""

    async def act(people: "People", credentials: "Credentials") -> str:
        from fourgot.store.credentials import FIRST_ADMIN

        if name == FIRST_ADMIN:
            return await credentials.invite("link", None)
        token = await _token(people, credentials, name, user)
        return await credentials.invite("link", token.person, token.digest)

    print_link(data, with_accounts(data, act))


async def _token(people: "People", credentials: "Credentials", name: str, user: str | None) -> "Credential":
    from fourgot.store.people import folded

    held = await (
        credentials.all() if user is None else credentials.of((await person_named(people, user)).id)
    )
    match [each for each in held if each.kind == "token" and folded(each.name) == folded(name)]:
        case []:
            raise _no_such_token(name)
        case [token]:
            return token
    raise OperatorError(f'several people have a token named "{name}"; say whose with --user')


def _no_such_token(name: str) -> OperatorError:
    return OperatorError(f'there is no token named "{name}"; see `4got token list`')
