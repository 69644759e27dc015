import asyncio
import logging
import os
import resource
from contextlib import suppress
from functools import partial

from aiohttp import web

from fourgot.bus import Bus
from fourgot.config.load import database_url
from fourgot.config.server import ServerSettings
from fourgot.errors import cannot_listen
from fourgot.messages.plugins import STORE_GET, STORE_SET
from fourgot.service.lifecycle import Service
from fourgot.store import Database, StoreError
from fourgot.store.plugins import PluginStore
from fourgot.store.runs import Runs
from fourgot_gateway.accounts.directory import Directory
from fourgot_gateway.admission import MAX_IN_FLIGHT
from fourgot_gateway.app import build_app
from fourgot_gateway.context import Gateway
from fourgot_gateway.signing import Signer, signing_key
from fourgot_gateway.snapshot import build_snapshot

log = logging.getLogger(__name__)

DRAIN_SECONDS = 15
WORKER_WAIT_SECONDS = 20
OPEN_FILES = 60_000


async def main(service: Service) -> None:
    room = min(MAX_IN_FLIGHT, _allow_open_files() * 3 // 4)
    async with (
        service.snapshots(partial(build_snapshot, service.data)) as snapshots,
        Database(database_url(service.config, service.data)) as database,
    ):
        server, signer = snapshots.current.config.server, Signer(await signing_key(database))
        gateway = Gateway(
            snapshots, service.bus, service.data, database, Directory(database), Runs(database), signer
        )
        store = PluginStore(database)
        service.answer(STORE_GET, store.get)
        service.answer(STORE_SET, store.set)
        # No access log: it would hold every query.
        runner = web.AppRunner(build_app(gateway, room), access_log=None, shutdown_timeout=DRAIN_SECONDS)
        await runner.setup()
        try:
            await service.serve(partial(_listen, runner, gateway, server))
        finally:
            gateway.stopping.set()
            await runner.cleanup()


async def _listen(runner: web.AppRunner, gateway: Gateway, server: ServerSettings) -> None:
    if os.environ.get("FOURGOT_WAIT_FOR_WORKERS"):
        await _wait_for_workers(gateway.bus)
    try:
        await web.TCPSite(runner, server.host, server.port, backlog=1024).start()
    except OSError as error:
        raise cannot_listen(server.host, server.port, error) from None
    try:
        if invitation := await gateway.directory.credentials.link_for_first_admin():
            print(f"Sign in as admin, once: {server.address}/login?invitation={invitation}", flush=True)
    except StoreError as error:
        log.error("nothing can be saved: %s", error)


def _allow_open_files() -> int:
    """Each connection takes one, and the usual limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = OPEN_FILES if hard == resource.RLIM_INFINITY else max(soft, min(hard, OPEN_FILES))
    resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return allowed


async def _wait_for_workers(bus: Bus) -> None:
    """So that the first search already meets the plugins."""
    with suppress(TimeoutError):
        async with asyncio.timeout(WORKER_WAIT_SECONDS):
            while not (bus.roster.alive("plugin-runner") and bus.roster.alive("search-worker")):
                await asyncio.sleep(0.02)
