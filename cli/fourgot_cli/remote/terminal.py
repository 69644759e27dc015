"""`4got search`. Only a terminal pays for importing `screen`."""

import sys

from fourgot_cli.remote import plain
from fourgot_cli.remote.instance import Instance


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
