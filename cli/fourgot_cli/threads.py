"""`4got threads`: your saved research on a running instance."""

from typing import TYPE_CHECKING, Annotated

import typer

from fourgot.search.listing import clean, one_line
from fourgot_cli.client import LOCAL, Json, Token, Url, run_on_instance

if TYPE_CHECKING:
    from fourgot_cli.remote.instance import Instance

app = typer.Typer(help="List, export, share, name, pin and delete your research.", no_args_is_help=True)

RunId = Annotated[str, typer.Argument(metavar="RUN", help="The id or address of any run of the thread.")]


@app.command("list")
def list_threads(
    words: Annotated[list[str] | None, typer.Argument(metavar="[WORDS...]")] = None,
    page: Annotated[int, typer.Option(min=1)] = 1,
    as_json: Json = False,
    url: Url = LOCAL,
    token: Token = "",
) -> None:
    """List your token's threads, or those that hold these words."""
    from fourgot_cli.remote.output import print_json

    async def show(instance: "Instance") -> None:
        listed = await instance.threads(" ".join(words or []), page)
        if as_json:
            print_json(listed)
            return
        for thread in listed["threads"]:
            name = thread.get("title") or thread["question"]
            print(*map(one_line, (thread["id"], thread["updated"][:10], name)), sep="  ")
        if listed["more"]:
            typer.echo(f"There are more: add --page {page + 1}.", err=True)
        elif not listed["threads"]:
            typer.echo(
                "There are none." if token else "Only research that was asked with a token is listed.",
                err=True,
            )

    run_on_instance(url, token, show)


@app.command()
def export(run: RunId, url: Url = LOCAL, token: Token = "") -> None:
    """Print a thread as Markdown."""

    async def show(instance: "Instance") -> None:
        print(clean(await instance.export(run)), end="")

    run_on_instance(url, token, show)


@app.command()
def share(run: RunId, url: Url = LOCAL, token: Token = "") -> None:
    """Print a read-only link to a thread."""

    async def show(instance: "Instance") -> None:
        print(one_line(await instance.share(run)))

    run_on_instance(url, token, show)


@app.command()
def unshare(run: RunId, url: Url = LOCAL, token: Token = "") -> None:
    """Revoke a thread's link."""
    run_on_instance(url, token, lambda instance: instance.change(run, "unshare"))


@app.command()
def rename(run: RunId, title: str, url: Url = LOCAL, token: Token = "") -> None:
    """Name a thread. With an empty title, it goes by its first question again."""
    run_on_instance(url, token, lambda instance: instance.change(run, "rename", title=title))


@app.command()
def pin(run: RunId, url: Url = LOCAL, token: Token = "") -> None:
    """Keep a thread from expiring."""
    run_on_instance(url, token, lambda instance: instance.change(run, "pin"))


@app.command()
def unpin(run: RunId, url: Url = LOCAL, token: Token = "") -> None:
    """Let a thread expire again."""
    run_on_instance(url, token, lambda instance: instance.change(run, "unpin"))


@app.command()
def delete(run: RunId, url: Url = LOCAL, token: Token = "") -> None:
    """Delete a thread. For ten minutes, `restore` undoes that."""
    run_on_instance(url, token, lambda instance: instance.change(run, "delete"))


@app.command()
def restore(run: RunId, url: Url = LOCAL, token: Token = "") -> None:
    """Bring back a thread that was just deleted."""
    run_on_instance(url, token, lambda instance: instance.change(run, "restore"))
