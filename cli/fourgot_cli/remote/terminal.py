"""`4got search` and `4got ask`."""

import sys
from contextlib import nullcontext

from fourgot_cli.remote import plain
from fourgot_cli.remote.instance import Instance
from fourgot_cli.remote.run import Run


async def search(
    instance: Instance, query: str, limit: int | None, as_json: bool, **filters: str | int | None
) -> None:
    found, whole = await instance.search(query, limit, **filters)
    if as_json:
        print(plain.as_json(whole))
        return
    if found.empty:
        print("Nothing was found.", file=sys.stderr)
    elif sys.stdout.isatty():
        from fourgot_cli.remote.screen import show_results

        show_results(found)
    else:
        print(plain.as_markdown(found))
    if found.unresponsive_engines:
        print(plain.one_line(found.failures), file=sys.stderr)


async def ask(instance: Instance, question: str, as_json: bool) -> None:
    from fourgot_cli.remote.screen import live_progress, show_answer

    run = Run(question)
    with live_progress(run) if sys.stderr.isatty() else nullcontext():
        await run.follow(instance)
    if as_json:
        print(plain.as_json(run.summary()))
    elif sys.stdout.isatty():
        show_answer(run.markdown)
    else:
        print(plain.clean(run.markdown).rstrip())
