"""Reading the operator's files, and writing a file so that it is never left half done."""

import os
import tempfile
from pathlib import Path

from fourgot.errors import OperatorError

KILOBYTE, MEGABYTE = 1024, 1024**2


class Unreadable(OperatorError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.reason = reason


class Missing(Unreadable):
    pass


def read_bytes(path: Path, limit: int) -> bytes:
    """Raises Unreadable."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        kind = Missing if isinstance(error, FileNotFoundError) else Unreadable
        raise kind(path, str(error.strerror)) from None
    if len(content) > limit:
        size = f"{limit // MEGABYTE} MB" if limit >= MEGABYTE else f"{limit // KILOBYTE} KB"
        raise Unreadable(path, f"is larger than {size}")
    return content


def read_text(path: Path, limit: int) -> str:
    """With its line endings as they are. Raises Unreadable."""
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Unreadable(path, "is not UTF-8; save it with that encoding") from None


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_at_once(path: Path, content: bytes, mode: int = 0o644, *, durable: bool = True) -> None:
    """Raises OSError. A durable file outlasts a power cut, but a busy disk can take seconds over it."""
    descriptor, unfinished = tempfile.mkstemp(dir=path.parent, prefix=".", suffix="~")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fchmod(descriptor, mode)
            if durable:
                os.fsync(descriptor)
        Path(unfinished).replace(path)
    finally:
        Path(unfinished).unlink(missing_ok=True)


def is_read_only(path: Path) -> bool:
    """Also for root, if the operator has let nobody write to it."""
    return not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222)
