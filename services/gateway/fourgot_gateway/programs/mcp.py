"""MCP over streamable HTTP. Each request stands alone, so that any gateway can answer it."""

import asyncio
import logging
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
from aiohttp import web
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings

from fourgot.bus import BusError
from fourgot.mcp_server import Report, build_server
from fourgot.messages.reading import PageChunk
from fourgot.research.markdown import to_markdown
from fourgot.search.listing import Results
from fourgot.store import StoreError
from fourgot_gateway.programs.reading import read_page
from fourgot_gateway.programs.runs import await_answer, while_connected
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.event_relay import write
from fourgot_gateway.research.starting import start_run
from fourgot_gateway.search import searxng
from fourgot_gateway.search.jobs import search_allowance, whole_search
from fourgot_gateway.search.parameters import read_search

# The gateway has applied its own rules on hosts and origins by now.
NO_SECOND_CHECK = TransportSecuritySettings(enable_dns_rebinding_protection=False)

# The SDK logs the arguments that it refuses, and those may hold a query.
logging.getLogger("mcp").setLevel(logging.CRITICAL)


class Caller:
    """This instance, with the rights and limits of whoever made the request."""

    def __init__(self, request: web.Request) -> None:
        self._request = request

    async def search(self, query: str, parameters: dict[str, str]) -> Results:
        with _as_tool_error():
            asked = await read_search(self._request, {"q": query, **parameters}, for_program=True)
            if not asked.query:
                raise ToolError("There is nothing to look for. Give a few words.")
            async with search_allowance(self._request):
                update = await whole_search(self._request, asked)
        return msgspec.convert(searxng.response(asked.query, update), Results)

    async def research(self, question: str, parameters: dict[str, str], report: Report) -> tuple[str, str]:
        async def report_steps(step: str) -> None:
            if step:
                await report(step)

        with _as_tool_error():
            asked = await start_run(self._request, {"q": question, **parameters})
            return asked.run, to_markdown(await await_answer(self._request, asked.run, report_steps))

    async def read(self, url: str, parameters: dict[str, str]) -> PageChunk:
        with _as_tool_error():
            return await read_page(self._request, {"url": url, **parameters})


async def serve(request: web.Request) -> web.StreamResponse:
    return await while_connected(request, _answer(request, await request.read()))


async def _answer(request: web.Request, body: bytes) -> web.StreamResponse:
    """The SDK's transport is an ASGI application."""
    response = web.StreamResponse()
    incoming: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": body})

    async def send(message: MutableMapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            response.set_status(message["status"])
            response.headers.extend((name.decode(), value.decode()) for name, value in message["headers"])
            await response.prepare(request)
        elif message.get("body"):
            with suppress(ConnectionError):  # `serve` notices, and cancels the call
                await write(request, response, message["body"])

    headers = [(name.lower(), value) for name, value in request.raw_headers]
    scope = {"type": "http", "method": "POST", "path": request.path, "query_string": b"", "headers": headers}
    server = build_server(Caller(request))
    server.streamable_http_app(stateless_http=True, transport_security=NO_SECOND_CHECK)
    async with server.session_manager.run():
        await server.session_manager.handle_request(scope, incoming.get, send)
    return response


@contextmanager
def _as_tool_error() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise ToolError(refusal.reason) from None
    except BusError as error:
        raise ToolError(f"Not available now: {error}. Try again in a moment.") from None
    except StoreError:
        raise ToolError("The database cannot be reached. Try again in a moment.") from None
