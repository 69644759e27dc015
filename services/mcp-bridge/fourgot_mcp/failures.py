"""What went wrong with a server, in words."""

import re

import httpx2
from mcp import MCPError
from pydantic import ValidationError

from fourgot.errors import OperatorError
from fourgot.service.logs import hide, redact

MAX_MESSAGE_BYTES = 8 * 1024 * 1024
MAX_REASON_LENGTH = 1000
MAX_OUTPUT_LENGTH = 4000
NAME_OF_A_KEY = re.compile("key|token|secret|pass|credential", re.IGNORECASE)


class ServerFailed(Exception):
    """Ends the connection. The text is fit to show."""


class Exited(ServerFailed):
    pass


class TooLarge(ServerFailed):
    def __init__(self) -> None:
        super().__init__(f"sent a message of more than {MAX_MESSAGE_BYTES // 2**20} MB")


class Output:
    """The end of what a server's processes wrote besides MCP messages."""

    def __init__(self) -> None:
        self._tail = b""

    def write(self, chunk: bytes) -> None:
        # More is kept than shown, so that a secret at the edge is still whole when it is hidden.
        self._tail = (self._tail + chunk)[-8 * MAX_OUTPUT_LENGTH :]

    @property
    def text(self) -> str:
        return redact(self._tail.decode(errors="replace"))[-MAX_OUTPUT_LENGTH:].strip()


def hide_keys(values: dict[str, str]) -> None:
    """Operators write keys in plain `env` settings and in URLs too, and servers echo them."""
    for name in filter(NAME_OF_A_KEY.search, values):
        hide(values[name])


def cause_of(error: BaseException) -> BaseException:
    """The SDK's task groups nest errors, and add ones that only follow from the first."""
    if not isinstance(error, BaseExceptionGroup):
        return error
    causes = [cause_of(inner) for inner in error.exceptions]
    return next((cause for cause in causes if isinstance(cause, ServerFailed)), causes[0])


def describe(error: BaseException) -> str:
    """A phrase whose subject is the server, as in "exited with status 1"."""
    match cause := cause_of(error):
        case ServerFailed():
            reason = str(cause)
        case OperatorError() | OSError():
            reason = f"could not be started: {cause}"
        case httpx2.TransportError():
            reason = f"cannot be reached: {str(cause) or type(cause).__name__}"
        case MCPError():
            reason = f"answered with an error: {cause.message}"
        case ValidationError():
            first = cause.errors()[0]
            reason = f"sent a reply that is not valid MCP: {'.'.join(map(str, first['loc']))}: {first['msg']}"
        case _:
            reason = f"could not be used ({type(cause).__name__})"
    return redact(reason)[:MAX_REASON_LENGTH]
