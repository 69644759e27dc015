"""Reading a request that starts research: a form, JSON, or multipart with files."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import IO

import msgspec
from aiohttp import BodyPartReader, web
from aiohttp.http_exceptions import HttpProcessingError

from fourgot_gateway.forms import fields
from fourgot_gateway.i18n import _
from fourgot_gateway.refusals import Refusal

MAX_FILES = 5
MAX_FILE_MEGABYTES = 20
MAX_NAME_LENGTH = 200
MAX_PARTS = 40
MAX_FIELD_BYTES = 16 * 1024
CHUNK_BYTES = 256 * 1024

Scalar = str | bool | int | float | None


@dataclass(frozen=True)
class Upload:
    name: str
    file: IO[bytes]  # temporary, so that many uploads at once take no memory


@asynccontextmanager
async def read_body(request: web.Request, sent: dict[str, str]) -> AsyncIterator[list[Upload]]:
    """Add the request's fields to `sent`, which after a refusal has those read so far, and give its files."""
    with ExitStack() as files:
        uploads = []
        sent |= request.query
        if request.content_type == "multipart/form-data":
            try:
                uploads = await _read_parts(request, sent, files)
            except (ValueError, RuntimeError, HttpProcessingError):
                raise Refusal(
                    400, _("The multipart body cannot be read. Send its fields in UTF-8.")
                ) from None
        elif request.content_type == "application/json":
            sent |= _json_fields(await request.read())
        else:
            sent |= await fields(request)
        yield uploads


def file_name(sent: str) -> str:
    return "".join(filter(str.isprintable, PureWindowsPath(sent).name))[-MAX_NAME_LENGTH:] or "file"


def _json_fields(body: bytes) -> dict[str, str]:
    try:
        given = msgspec.json.decode(body.decode("utf-8-sig"), type=dict[str, Scalar | list[str]])
    except ValueError as error:
        reason = _('The body must be a JSON object such as {"q": "a question"}: %(error)s.', error=error)
        raise Refusal(400, reason) from None
    return {
        name: ",".join(value) if isinstance(value, list) else str(value)
        for name, value in given.items()
        if value not in (None, 0) or (name, value) == ("safesearch", 0)  # where it means "off"
    }


async def _read_parts(request: web.Request, sent: dict[str, str], files: ExitStack) -> list[Upload]:
    reader, uploads = await request.multipart(), list[Upload]()
    for _count in range(MAX_PARTS):
        if not isinstance(part := await reader.next(), BodyPartReader):
            return uploads
        if part.filename:
            if len(uploads) == MAX_FILES:
                raise Refusal(413, _("That is more than %(most)s files. Send fewer.", most=MAX_FILES))
            file = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            uploads.append(await _read_file(part, file))
        elif value := await _read_field(part):  # a file field with no file chosen is an empty one
            if part.name == "file":
                raise Refusal(400, "file has no file name. With curl, write -F file=@NAME.")
            sent[part.name or ""] = value
    raise Refusal(413, _("The body has %(most)s parts or more. Send fewer.", most=MAX_PARTS))


async def _read_field(part: BodyPartReader) -> str:
    value = b""
    while chunk := await part.read_chunk(CHUNK_BYTES):
        value += chunk
        if len(value) > MAX_FIELD_BYTES:
            raise Refusal(400, _("A field is too long. Send long text as a file."))
    return value.decode()


async def _read_file(part: BodyPartReader, file: IO[bytes]) -> Upload:
    name = file_name(part.filename or "")
    while chunk := await part.read_chunk(CHUNK_BYTES):
        if file.tell() + len(chunk) > MAX_FILE_MEGABYTES * 1024 * 1024:
            reason = _(
                "%(name)s is too large: a file can have %(most)s MB. Send a part of it.",
                name=name,
                most=MAX_FILE_MEGABYTES,
            )
            raise Refusal(413, reason)
        file.write(chunk)
    if not file.tell():
        raise Refusal(400, _("%(name)s is empty.", name=name))
    file.seek(0)
    return Upload(name, file)
