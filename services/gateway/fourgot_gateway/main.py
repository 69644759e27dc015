import asyncio
import os
import resource
from contextlib import suppress
from functools import partial

from aiohttp import web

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
from fourgot_gateway.snapshot import build_snapshot

DRAIN_SECONDS = 15
WORKER_WAIT_SECONDS = 20
OPEN_FILES = 8192  # each connection takes one, and the usual limit of 1,024 is less than the streams allowed


async def main(service: Service) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, OPEN_FILES)), hard))
    async with (
        service.snapshots(partial(build_snapshot, service.data)) as snapshots,
        Database(database_url(service.config, service.data)) as database,
    ):
        server, signer = snapshots.current.config.server, Signer(await signing_key(database))
        gateway = Gateway(
            snapshots, service.bus, service.data, database, Tokens(database), Runs(database), signer
        )
        # No access log: it would hold every query.
        runner = web.AppRunner(build_app(gateway), access_log=None, shutdown_timeout=DRAIN_SECONDS)
        await runner.setup()
        try:
            if os.environ.get("FOURGOT_WAIT_FOR_WORKERS"):
                await _wait_for_workers(service.bus)
            try:
                await web.TCPSite(runner, server.host, server.port, backlog=1024).start()
            except OSError as error:
                raise cannot_listen(server.host, server.port, error) from None
            if invitation := await gateway.tokens.invite_first_admin():
                print(
                    f"Sign in as admin, once: {server.address}/login?invitation={invitation}",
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
