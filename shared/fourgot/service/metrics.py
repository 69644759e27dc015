"""One process's own metrics and health, for a Prometheus that discovers each replica."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Gauge, generate_latest

from fourgot.bus import Bus, BusError
from fourgot.errors import OperatorError
from fourgot.messages import SERVICES, ServiceName

QUEUE_DEPTH = Gauge(
    "fourgot_queue_depth", "Requests waiting for this service; all its copies report the same"
)
COPIES = Gauge("fourgot_service_copies", "Live copies of each service, as this process hears them", ["of"])


async def own_metrics(service: ServiceName, bus: Bus) -> bytes:
    for other in SERVICES:
        COPIES.labels(other).set(len(bus.roster.alive(other)))
    with suppress(BusError):
        QUEUE_DEPTH.set(await bus.queue_depth(service))
    return generate_latest()


def metrics_response(text: bytes) -> web.Response:
    return web.Response(body=text, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})


@asynccontextmanager
async def metrics_listener(address: str, service: ServiceName, bus: Bus) -> AsyncIterator[None]:
    """Serve `/metrics` and `/healthz` on `address`, a `host:port`. There is no token, so keep it private."""

    async def handle(request: web.BaseRequest) -> web.Response:
        if request.path == "/healthz":
            return (
                web.Response(text="OK")
                if bus.channels.connected
                else web.Response(status=503, text="Redis is away")
            )
        return metrics_response(await own_metrics(service, bus))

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
