"""A `url` server: Streamable HTTP. The operator chose the address, so it may be a local one."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from fourgot.config.mcp import McpServerSettings
from fourgot.service.logs import hide
from fourgot_mcp.failures import MAX_MESSAGE_BYTES, ServerFailed, TooLarge, hide_keys

# The SDK reports all of these as "an error response".
REFUSALS = (401, 403, 502, 503, 504)


@asynccontextmanager
async def http_transport(settings: McpServerSettings, proxy: str | None) -> AsyncIterator[Any]:
    url = httpx2.URL(str(settings.url))
    headers = {name: value.reveal() for name, value in settings.header.items()}
    hide_keys({**url.params, "password": url.password})
    for value in headers.values():
        hide(value.rpartition(" ")[2])  # the token without its "Bearer"
    async with (
        httpx2.AsyncClient(
            headers={"Accept-Encoding": "identity", **headers},  # so that the cap counts what is held
            timeout=httpx2.Timeout(settings.timeout_seconds, read=None),  # an event stream may be quiet
            proxy=proxy,
            event_hooks={"response": [_inspect]},
        ) as http,
        streamable_http_client(str(url), http_client=http, max_sse_event_size=MAX_MESSAGE_BYTES) as streams,
    ):
        yield streams


async def _inspect(response: httpx2.Response) -> None:
    if response.request.method == "POST" and response.status_code in REFUSALS:
        raise ServerFailed(f"answered HTTP {response.status_code} {HTTPStatus(response.status_code).phrase}")
    if not response.headers.get("Content-Type", "").lower().startswith("text/event-stream"):
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Capped(response.stream)


class _Capped(httpx2.AsyncByteStream):
    def __init__(self, body: httpx2.AsyncByteStream) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._body:
            if (size := size + len(chunk)) > MAX_MESSAGE_BYTES:
                raise TooLarge
            yield chunk

    async def aclose(self) -> None:
        await self._body.aclose()
