"""What hooks are given, and what each may return. A decoder takes a list with one value for each call."""

from typing import Annotated, Any

from msgspec import Meta, Struct, convert, json, to_builtins

from fourgot.messages.plugins import Batch, EngineReply, Hook, ToolReply
from fourgot.messages.search import MAX_QUERY_LENGTH, InstantAnswer, Result
from fourgot.search.results import MAX_SNIPPET_LENGTH, MAX_TITLE_LENGTH, one_line, tidy, web_link
from fourgot.service.logs import redact
from fourgot_plugins.errors import mismatch
from fourgot_plugins.sandbox.protocol import Columns

MAX_ENGINE_RESULTS = 100
MAX_ROWS = 20
MAX_TOOL_TEXT_LENGTH = 100_000
MAX_FAILURE_LENGTH = 200


class Failure(Struct):
    """An engine or a tool could not do its work, which disables nothing."""

    error: str

    @property
    def text(self) -> str:
        return one_line(redact(self.error), MAX_FAILURE_LENGTH) or "it failed"


class Link(Struct):
    url: str


class Row(Struct):
    name: str
    value: str | int | float


class ReturnedAnswer(Struct):
    text: str
    title: str | None = None
    rows: list[Row] | None = None
    url: str | None = None
    note: str | None = None

    def tidied(self, plugin: str, private: bool) -> InstantAnswer:
        return InstantAnswer(
            plugin,
            one_line(self.text, MAX_SNIPPET_LENGTH),
            title=one_line(self.title or "", MAX_TITLE_LENGTH),
            facts=tuple(
                (one_line(row.name, MAX_TITLE_LENGTH), one_line(str(row.value), MAX_TITLE_LENGTH))
                for row in (self.rows or [])[:MAX_ROWS]
            ),
            note=one_line(self.note or "", MAX_TITLE_LENGTH),
            url=web_link(self.url or ""),
            private=private,
        )


WHAT_TO_RETURN: dict[Hook, str] = {
    "on_search": "a query, or nothing",
    "on_answer": "an object with `text`, and perhaps `rows` of `name` and `value`, or nothing",
    "on_engine": "a list of results, each with `url`, `title` and `snippet`",
    "on_result": "the result, or nothing to drop it",
    "on_rank": "the list of results, or nothing",
    "on_render": "the HTML, or nothing",
    "on_tool": "text",
}

QUERIES = json.Decoder(list[Annotated[str, Meta(max_length=MAX_QUERY_LENGTH)] | None])
VERDICTS = json.Decoder(list[bool | Result | None])  # true: as it was
RANKINGS = json.Decoder(list[list[Link] | None])
PAGES = json.Decoder(list[str | None])
ANSWERS = json.Decoder(list[ReturnedAnswer | None])
ENGINE_REPLIES = json.Decoder(list[list[dict[str, Any]] | Failure | None])
TOOL_REPLIES = json.Decoder(list[str | Failure | None])


def shown(result: Result) -> dict[str, Any]:
    """A result as a plugin sees it: with a snippet, and only those other fields that it has."""
    fields: dict[str, Any] = to_builtins(result)
    fields["snippet"] = result.snippet
    return fields


def result_columns(batch: Batch) -> Columns:
    """For on_result: url, title, snippet, engine, and the whole result if it has more fields than those.

    Every search takes this path, and a runtime takes in lists of strings far faster than it does objects.
    """
    results = [result for found in batch.values() for result in found]
    return (
        [each.url for each in results],
        [each.title for each in results],
        [each.snippet for each in results],
        [engine for engine, found in batch.items() for _ in found],
        [None if each == Result(each.url, each.title, each.snippet) else each for each in results],
    )


def engine_reply(returned: list[dict[str, Any]] | Failure | None) -> tuple[EngineReply, str]:
    """With what went wrong, for the operator. As with any engine, a bad item costs only itself."""
    if isinstance(returned, Failure):
        return EngineReply(error=returned.text), returned.text
    results, problem = [], ""
    for item in (returned or [])[:MAX_ENGINE_RESULTS]:
        try:
            results.append(tidy(convert({name: value for name, value in item.items() if value}, Result)))
        except ValueError as error:
            problem = f"a result was left out: {mismatch(error)}"
    return EngineReply(results, "none of its results can be used" if problem and not results else ""), problem


def tool_reply(returned: str | Failure | None) -> ToolReply:
    if isinstance(returned, Failure):
        return ToolReply(error=returned.text)
    return ToolReply(redact(returned or "")[:MAX_TOOL_TEXT_LENGTH])
