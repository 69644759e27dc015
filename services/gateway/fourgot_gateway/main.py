import asyncio
import os
import resource
from contextlib import suppress

from aiohttp import web
from msgspec.structs import replace

from fourgot.bus import Bus
from fourgot.config.load import database_url
from fourgot.errors import cannot_listen
from fourgot.service import Service
from fourgot.store import Database
from fourgot.store.runs import Runs
from fourgot.store.tokens import Tokens, signing_key
from fourgot_gateway.app import build_app
from fourgot_gateway.context import Gateway
from fourgot_gateway.signing import Signer

DRAIN_SECONDS = 15
WORKER_WAIT_SECONDS = 20
OPEN_FILES = 8192  # each connection takes one, and the usual limit of 1,024 is less than the streams allowed


async def main(service: Service) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, OPEN_FILES)), hard))
    server = service.config.server
    host, port = os.environ.get("FOURGOT_HOST", server.host), int(os.environ.get("FOURGOT_PORT", server.port))
    config = replace(service.config, server=replace(server, host=host, port=port))
    if server.metrics_token:
        server.metrics_token.reveal()  # a missing variable should stop the start, not fail each scrape
    async with Database(database_url(config, service.data)) as database:
        gateway = Gateway(
            config, service.bus, Tokens(database), Runs(database), Signer(await signing_key(database))
        )
        # No access log: it would hold every query.
        runner = web.AppRunner(build_app(gateway), access_log=None, shutdown_timeout=DRAIN_SECONDS)
        await runner.setup()
        try:
            if os.environ.get("FOURGOT_WAIT_FOR_WORKERS"):
                await _wait_for_workers(service.bus)
            try:
                await web.TCPSite(runner, host, port, backlog=1024).start()
            except OSError as error:
                raise cannot_listen(host, port, error) from None
            if invitation := await gateway.tokens.invite_first_admin():
                print(
                    f"Sign in as admin, once: {config.server.address}/login?invitation={invitation}",
                    flush=True,
                )
            await service.serve()
        finally:
            gateway.stopping.set()
            await runner.cleanup()


async def _wait_for_workers(bus: Bus) -> None:
    """So that the first search already meets the plugins."""
    with suppress(TimeoutError):
        async with asyncio.timeout(WORKER_WAIT_SECONDS):
            while not (bus.roster.alive("plugin-runner") and bus.roster.alive("search-worker")):
                await asyncio.sleep(0.02)
