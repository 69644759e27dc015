"""Responses that a browser saves as a file."""

import re
import tempfile
from collections.abc import Awaitable, Callable
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from aiohttp import web

FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")


def download(name: str, content_type: str, body: bytes | IO[bytes]) -> web.Response:
    headers = {"Content-Type": content_type, "Content-Disposition": f'attachment; filename="{name}"'}
    return web.Response(body=body, headers=headers)


async def zip_download(name: str, fill: Callable[[ZipFile], Awaitable[None]]) -> web.Response:
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        await fill(archive)
    file.seek(0)
    return download(name, "application/zip", file)


def csv_cell(value: str | float) -> str | float:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value
