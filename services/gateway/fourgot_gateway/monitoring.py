"""Health, readiness, and the metrics of every service in one place."""

import hmac
from collections.abc import Iterator
from dataclasses import dataclass

from aiohttp import web
from prometheus_client import generate_latest
from prometheus_client.metrics_core import Metric
from prometheus_client.parser import text_string_to_metric_families

from fourgot.bus import BusError
from fourgot.config.server import ServerSettings
from fourgot.messages import SERVICES
from fourgot.messages.operations import METRICS
from fourgot.service.metrics import metrics_response, own_metrics
from fourgot_gateway.access import require
from fourgot_gateway.context import GATEWAY, SNAPSHOT
from fourgot_gateway.refusals import Refusal

GATHER_SECONDS = 2

routes = web.RouteTableDef()


@routes.get("/healthz")
async def healthz(_: web.Request) -> web.Response:
    return web.Response(text="OK")


@routes.get("/readyz")
async def readyz(request: web.Request) -> web.Response:
    bus = request.app[GATEWAY].bus
    try:
        await bus.check()
    except BusError as error:
        return web.Response(status=503, text=str(error))
    if absent := [service for service in SERVICES if not bus.roster.alive(service)]:
        return web.Response(status=503, text=f"Not running: {', '.join(absent)}")
    return web.Response(text="OK")


@routes.get("/metrics")
async def metrics(request: web.Request) -> web.Response:
    gateway = request.app[GATEWAY]
    _admit_scraper(request, request[SNAPSHOT].config.server)
    beats = gateway.bus.roster.alive()
    texts = await gateway.bus.call_each(METRICS, None, timeout=GATHER_SECONDS)
    if gateway.bus.instance not in texts:  # Redis is away
        texts[gateway.bus.instance] = await own_metrics("gateway", gateway.bus)
    labels = {beat.instance: {"service": beat.service, "replica": beat.replica} for beat in beats}
    merged = Merged(
        [(labels.get(instance, {"service": "gateway"}), text) for instance, text in texts.items()]
    )
    return metrics_response(generate_latest(merged))


def _admit_scraper(request: web.Request, server: ServerSettings) -> None:
    given = request.headers.get("Authorization", "").encode(errors="replace")
    if server.metrics_token is None:
        require(request, server.require)
    elif not hmac.compare_digest(given, f"Bearer {server.metrics_token.reveal()}".encode()):
        raise Refusal(401, "Send the metrics token as a Bearer token.")


@dataclass
class Merged:
    """The metrics of several processes, told apart by added labels."""

    expositions: list[tuple[dict[str, str], bytes]]

    def collect(self) -> Iterator[Metric]:
        families: dict[str, Metric] = {}
        for labels, text in self.expositions:
            for family in text_string_to_metric_families(text.decode()):
                merged = families.setdefault(
                    family.name, Metric(family.name, family.documentation, family.type)
                )
                merged.samples += [
                    sample._replace(labels=sample.labels | labels) for sample in family.samples
                ]
        return iter(families.values())
