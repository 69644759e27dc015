"""`4got search`, `read` and `mcp`, and what all commands share that talk to a running instance."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated

import typer

from fourgot.messages.search import TimeRange
from fourgot.search.listing import one_line

if TYPE_CHECKING:
    from fourgot_cli.remote.instance import Instance

app = typer.Typer()

LOCAL = "http://127.0.0.1:8080"

Url = Annotated[
    str, typer.Option("--url", envvar="FOURGOT_URL", metavar="URL", help="The instance's address.")
]
Token = Annotated[
    str,
    typer.Option(
        "--token", envvar="FOURGOT_TOKEN", metavar="TOKEN", show_default=False, help="If it needs one."
    ),
]
Category = Annotated[
    str | None, typer.Option("--category", "-c", metavar="NAME", help="A tab, such as news or science.")
]
Language = Annotated[str | None, typer.Option(metavar="CODE", help="Such as de or pt-BR.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@app.command()
def search(
    query: Annotated[list[str], typer.Argument(metavar="QUERY...")],
    category: Category = None,
    engines: Annotated[str | None, typer.Option(metavar="A,B", help="Ask only these engines.")] = None,
    language: Language = None,
    time_range: Annotated[TimeRange | None, typer.Option(case_sensitive=False)] = None,
    page: Annotated[int, typer.Option(min=1)] = 1,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", min=1, help="The most results; 10, or all with --json.")
    ] = None,
    as_json: Json = False,
    url: Url = LOCAL,
    token: Token = "",
) -> None:
    """Search with a running instance."""
    from fourgot_cli.remote.output import print_json, print_results

    filters = {"categories": category, "engines": engines, "language": language, "time_range": time_range}
    most = limit or (None if as_json else 10)

    async def show(instance: "Instance") -> None:
        found, whole = await instance.search(" ".join(query), most, pageno=page, **filters)
        if as_json:
            print_json(whole)
        else:
            print_results(found)

    run_on_instance(url, token, show)


@app.command()
def read(
    address: Annotated[str, typer.Argument(metavar="URL", help="Of a web page or a document.")],
    chunk: Annotated[int, typer.Option(min=1, help="A long page has chunks 1, 2, ...")] = 1,
    find: Annotated[str, typer.Option(metavar="WORDS", help="Only the sections that bear on them.")] = "",
    links: Annotated[bool, typer.Option("--links", help="Keep the page's links.")] = False,
    as_json: Json = False,
    url: Url = LOCAL,
    token: Token = "",
) -> None:
    """Have a running instance read a page, and print its text as Markdown."""
    from fourgot_cli.remote.output import print_json, print_page

    async def show(instance: "Instance") -> None:
        (print_json if as_json else print_page)(
            await instance.read(address, chunk, find=find, links=str(links).lower())
        )

    run_on_instance(url, token, show)


@app.command()
def mcp(url: Url = LOCAL, token: Token = "") -> None:
    """Offer a running instance to an MCP client, over stdio."""
    from fourgot_cli.remote import assistant

    run_on_instance(url, token, assistant.serve)


def run_on_instance(url: str, token: str, action: Callable[["Instance"], Awaitable[None]]) -> None:
    from fourgot_cli.remote.instance import Instance, InstanceError

    async def act() -> None:
        instance = Instance(url, token)
        async with instance.http:
            await action(instance)

    try:
        asyncio.run(act())
    except InstanceError as error:
        typer.echo(f"4got: {one_line(str(error))}", err=True)
        raise typer.Exit(1) from None
