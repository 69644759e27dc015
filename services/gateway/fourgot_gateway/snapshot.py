"""What the gateway makes from the settings. A request has it as `request[SNAPSHOT]`."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from fourgot.config import Config
from fourgot.web.guarded import GuardedClient
from fourgot_gateway.proxies import Proxies
from fourgot_gateway.search.bangs import Bangs, load_bangs


@dataclass(frozen=True)
class Snapshot:
    config: Config
    proxies: Proxies
    bangs: Bangs
    client: GuardedClient


@asynccontextmanager
async def build_snapshot(data: Path, config: Config) -> AsyncIterator[Snapshot]:
    server = config.server
    host, port = os.environ.get("FOURGOT_HOST", server.host), int(os.environ.get("FOURGOT_PORT", server.port))
    config = replace(config, server=replace(server, host=host, port=port))
    if server.metrics_token:
        server.metrics_token.reveal()  # a missing variable is a mistake now, not a failure of each scrape
    async with GuardedClient(config.fetch) as client, load_bangs(data, config) as bangs:
        yield Snapshot(config, Proxies(server), bangs, client)
