"""`4got ask`: research on a running instance, as one question or as a conversation."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from fourgot.messages.research import Depth
from fourgot.messages.search import MAX_QUERY_LENGTH, TimeRange
from fourgot_cli.client import LOCAL, Category, Json, Language, Token, Url, run_on_instance

app = typer.Typer()

GREETING = "Ask a question, then follow it up. /new begins another thread, and Ctrl-D leaves."


@app.command()
def ask(
    question: Annotated[list[str] | None, typer.Argument(metavar="[QUESTION...]")] = None,
    follow_up: Annotated[bool, typer.Option("--continue", help="Follow up the last question.")] = False,
    parent: Annotated[str | None, typer.Option(metavar="RUN", help="Follow up this run instead.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Wait for the last question's answer.")] = False,
    files: Annotated[
        list[Path] | None,
        typer.Option("--file", "-f", exists=True, dir_okay=False, help="A file to read; up to five."),
    ] = None,
    web: Annotated[bool, typer.Option("--web", help="Search the web too, although there are files.")] = False,
    depth: Annotated[Depth | None, typer.Option(case_sensitive=False, help="deep writes a report.")] = None,
    profile: Annotated[str | None, typer.Option(metavar="NAME", help="The model's profile.")] = None,
    lens: Annotated[str | None, typer.Option(metavar="NAME", help="Keep to this lens's sites.")] = None,
    category: Category = None,
    language: Language = None,
    time_range: Annotated[TimeRange | None, typer.Option(case_sensitive=False)] = None,
    as_json: Json = False,
    url: Url = LOCAL,
    token: Token = "",
) -> None:
    """Have a running instance research a question. With none, in a terminal, hold a conversation."""
    from fourgot_cli.remote.conversation import Conversation

    if resume and (question or files or follow_up):
        raise typer.BadParameter("it takes no question; to follow up, use --continue", param_hint="--resume")
    chosen = {"profile": profile, "lens": lens, "categories": category, "language": language}
    chosen |= {"time_range": time_range, "depth": depth, "web": "true" if web else None}
    options = {name: value for name, value in chosen.items() if value}
    conversation = Conversation(url, token, options, files or [], as_json)
    conversation.parent = parent
    if follow_up or resume:
        conversation.parent = parent or conversation.last_run()
        if not conversation.parent:
            typer.echo("4got: You have asked this instance nothing yet. Ask a question first.", err=True)
            raise typer.Exit(1)

    if resume:
        run_on_instance(url, token, conversation.resume)
    elif question or not sys.stdin.isatty():
        text = " ".join(question) if question else sys.stdin.read(MAX_QUERY_LENGTH + 1)
        run_on_instance(url, token, partial(conversation.ask, text))
    else:
        typer.echo(GREETING, err=True)
        for text in _typed_lines():
            if text == "/new":
                conversation.parent = None
            else:
                with suppress(typer.Exit, KeyboardInterrupt):  # they end only this question
                    run_on_instance(url, token, partial(conversation.ask, text))


def _typed_lines() -> Iterator[str]:
    import readline  # noqa: F401  (importing it gives input() editing and a history)

    with suppress(EOFError):
        while True:
            typer.echo(err=True)
            if text := input("> ").strip():
                yield text
    typer.echo(err=True)
