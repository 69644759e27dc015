"""Structured logs: one JSON object a line, or one readable line on a terminal.

Pass details as `extra={...}`. A search query must never be one of them.
"""

import json
import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from fourgot.errors import OPERATOR_ERROR_EXIT, OperatorError

# Set by the gateway and carried by the bus, so that one request can be followed across services.
request_id: ContextVar[str] = ContextVar("request_id", default="")

SHORTEST_SECRET = 6  # hiding anything shorter would blank ordinary words
STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_secrets: set[str] = set()


def hide(secret: str) -> None:
    if len(secret) >= SHORTEST_SECRET:
        _secrets.add(secret)


def redact(text: str) -> str:
    """`text` without the secrets this process has read. Upstreams like to echo a key in their errors."""
    for secret in _secrets:
        text = text.replace(secret, "[hidden]")
    return text


def printable(text: str) -> str:
    """`text` on one line, with nothing that a terminal would obey."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


class Formatter(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service
        self._for_people = sys.stderr.isatty()

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC)
        details = {key: value for key, value in vars(record).items() if key not in STANDARD_FIELDS}
        if request_id.get():
            details["request_id"] = request_id.get()
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's text often holds a URL, and with it the query: give its type and place only.
            details["error"] = type(error).__name__
            details["stack"] = [f"{f.filename}:{f.lineno}" for f in traceback.extract_tb(error.__traceback__)]
        level, message = record.levelname.lower(), redact(record.getMessage())
        if self._for_people:
            text = printable(message)
            pairs = "".join(f" {key}={value!r}" for key, value in details.items())
            return redact(f"{time.astimezone():%H:%M:%S} {level:7} {self._service}: {text}{pairs}")
        head = {"time": time.isoformat(timespec="milliseconds"), "level": level, "service": self._service}
        return redact(json.dumps({**head, "message": message, **details}, default=str))


def set_up_logging(service: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(service))
    # Libraries log URLs and job arguments below the warning level.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    # It names the client of a malformed request. Faults in our handlers are logged before they reach it.
    logging.getLogger("aiohttp.server").disabled = True
    for package in ("", "_cli", "_gateway", "_search", "_plugins", "_research", "_mcp"):
        logging.getLogger(f"fourgot{package}").setLevel(logging.INFO)


@contextmanager
def reporting_operator_errors() -> Iterator[None]:
    """Around a program's main function."""
    try:
        yield
    except OperatorError as error:
        print(f"4got: {redact(str(error))}", file=sys.stderr)
        sys.exit(OPERATOR_ERROR_EXIT)
