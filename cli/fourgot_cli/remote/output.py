"""What the commands print: JSON, Markdown for a pipe, or colours. Only a terminal imports `screen`."""

import json
import sys

import msgspec

from fourgot.messages.reading import PageChunk
from fourgot.search.listing import CONTROL, Results, as_markdown, clean, one_line
from fourgot_cli.remote.run import Run


def print_json(value: object) -> None:
    """Control characters are kept, as escapes. JSON is UTF-8 or ASCII, whatever the locale."""
    text = json.dumps(msgspec.to_builtins(value), ensure_ascii=sys.stdout.encoding != "utf-8", indent=2)
    print(CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def print_results(found: Results) -> None:
    if found.empty:
        print("Nothing was found.", file=sys.stderr)
    elif sys.stdout.isatty():
        from fourgot_cli.remote.screen import show_results

        show_results(found)
    else:
        print(as_markdown(found))
    if found.unresponsive_engines:
        print(one_line(found.failures), file=sys.stderr)


def print_answer(run: Run) -> None:
    if sys.stdout.isatty():
        from fourgot_cli.remote.screen import show_answer

        show_answer(run)
    else:
        print(clean(run.markdown).rstrip())


def print_page(page: PageChunk) -> None:
    print(clean(page.markdown).rstrip())
    if page.chunk < page.chunks:
        print(
            f"Chunk {page.chunk} of {page.chunks}. For the next, add --chunk {page.chunk + 1}.",
            file=sys.stderr,
        )
    elif page.cut:
        print("Only part of this page could be read.", file=sys.stderr)
