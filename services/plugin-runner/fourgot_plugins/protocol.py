"""What the runner and a Lua process say to each other: one JSON object a line."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Raw, Struct

from fourgot.messages.plugins import Hook
from fourgot.messages.search import Result

Task = Hook | Literal["load", "script"]
Columns = Sequence[Sequence[object]]  # one for each argument; far quicker to hand to Lua than rows


# To Lua


class Setup(Struct):
    """The first line."""

    file: str
    seconds: float  # of running time, for each call
    megabytes: int
    max_output: int  # bytes that one request may print
    config: dict[str, object] | None = None  # None for a script, which has no `log` or `config_get`
    result_fields: tuple[str, ...] = Result.__struct_fields__


class Request(Struct):
    """Asks for `map(task, *columns)`."""

    id: int
    task: Task
    columns: Columns
    deadline: float


class Fetched(Struct):
    ticket: int
    body: str | None = None
    error: str = ""


# From Lua


class Fetch(Struct, tag=True):
    request: int
    ticket: int
    url: str


class Printed(Struct, tag=True):
    request: int
    text: str


class Done(Struct, tag=True):
    request: int
    seconds: float
    values: Raw  # one for each call


class Failed(Struct, tag=True):
    """The last line."""

    error: str


class Manifest(Struct):
    """The value of `load`."""

    name: str = ""
    version: str = ""
    description: str = ""
    enabled: bool = True
    hooks: dict[Hook, int] = {}  # with the line where each starts
