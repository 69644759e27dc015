"""Handlers whose module is loaded by its first request, so that an instance holds only what it uses."""

import asyncio
from importlib import import_module

from aiohttp import web
from aiohttp.typedefs import Handler


def lazily(name: str) -> Handler:
    """`name` is as in "admin.people.invite"."""
    module, _, function = f"{__package__}.{name}".rpartition(".")
    handler: Handler | None = None

    async def load_and_handle(request: web.Request) -> web.StreamResponse:
        nonlocal handler
        if handler is None:  # in a thread, because the MCP SDK takes a second and searches must go on
            handler = getattr(await asyncio.to_thread(import_module, module), function)
        return await handler(request)

    return load_and_handle
