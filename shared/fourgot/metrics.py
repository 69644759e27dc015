"""One process's own metrics and health, for a Prometheus that discovers each replica."""

import hmac
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from fourgot.config.values import Secret
from fourgot.errors import OperatorError


def check_metrics_token(request: web.BaseRequest, token: Secret | None) -> None:
    given = request.headers.get("Authorization", "").encode(errors="replace")
    if token and not hmac.compare_digest(given, f"Bearer {token.reveal()}".encode()):
        raise web.HTTPUnauthorized(text="Send the metrics token.", headers={"WWW-Authenticate": "Bearer"})


def metrics_response(text: bytes) -> web.Response:
    return web.Response(body=text, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})


@asynccontextmanager
async def metrics_listener(
    address: str, token: Secret | None, healthy: Callable[[], bool]
) -> AsyncIterator[None]:
    """Serve `/metrics` and `/healthz` on `address`, which is `host:port`."""

    async def handle(request: web.BaseRequest) -> web.Response:
        if request.path == "/healthz":
            return web.Response(text="OK") if healthy() else web.Response(status=503, text="Redis is away")
        check_metrics_token(request, token)
        return metrics_response(generate_latest())

    host, _, port = address.rpartition(":")
    runner = web.ServerRunner(web.Server(handle, access_log=None))
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host or None, int(port)).start()
        except (OSError, ValueError) as error:
            raise OperatorError(f"cannot serve metrics on {address}: {error}") from None
        yield
    finally:
        await runner.cleanup()
