"""Each handler's module is loaded by its first request, since most instances never get one."""

import asyncio
from importlib import import_module

from aiohttp import web
from aiohttp.typedefs import Handler


def mount(app: web.Application) -> None:
    app.router.add_get("/v1/models", _lazily("models", "list_models"))
    app.router.add_get("/v1/models/{model:.+}", _lazily("models", "describe_model"))
    app.router.add_post("/v1/chat/completions", _lazily("chat", "complete"))
    app.router.add_post("/v1/responses", _lazily("responses", "create"))
    app.router.add_post("/mcp", _lazily("mcp", "serve"))
    app.router.add_get("/api/v1/read", _lazily("reading", "read"), allow_head=False)


def _lazily(module: str, name: str) -> Handler:
    handler: Handler | None = None

    async def load_and_handle(request: web.Request) -> web.StreamResponse:
        nonlocal handler
        if handler is None:  # in a thread, because the MCP SDK takes a second and searches must go on
            handler = getattr(await asyncio.to_thread(import_module, f"{__package__}.{module}"), name)
        return await handler(request)

    return load_and_handle
