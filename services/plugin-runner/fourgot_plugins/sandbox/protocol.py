"""What the runner and a plugin's process say to each other: one JSON object a line."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Raw, Struct

from fourgot.messages.plugins import HOOKS, Hook
from fourgot.messages.search import Result

Task = Hook | Literal["load", "script"]
Columns = Sequence[Sequence[object]]  # one for each argument; far quicker to hand to Lua than rows


# To the process


class Setup(Struct):
    """The first line."""

    file: str
    seconds: float  # of running time, for each call
    megabytes: int
    max_output: int  # bytes that one request may print
    config: dict[str, object] | None = None  # None for a script, which lacks the functions of a plugin
    selects_html: bool = False  # the parser is large, and cannot be loaded once the process is confined
    hooks: tuple[Hook, ...] = HOOKS
    result_fields: tuple[str, ...] = Result.__struct_fields__


class Request(Struct):
    """Asks for `map(task, *columns)`. Those of on_result are in `values.result_columns`."""

    id: int
    task: Task
    columns: Columns
    deadline: float


class Answered(Struct, omit_defaults=True):
    """The reply to an Ask."""

    ticket: int
    value: object = None
    error: str = ""


# From the process


class Ask(Struct, tag=True):
    """A call of a function that only the runner can carry out."""

    request: int
    ticket: int
    function: str
    arguments: Raw


class Printed(Struct, tag=True):
    request: int
    text: str


class Done(Struct, tag=True):
    request: int
    seconds: float
    values: Raw  # one for each call


class Expired(Struct, tag=True):
    """The request's deadline came before its last call had begun."""

    request: int


class Failed(Struct, tag=True):
    """The last line."""

    error: str
