"""What every handler can ask about: the gateway, its settings, and who is calling."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from aiohttp import web

from fourgot.bus import Bus
from fourgot.service.snapshots import Snapshots
from fourgot.store import Database
from fourgot.store.runs import Runs
from fourgot.store.threads import Threads
from fourgot_gateway.accounts.directory import Directory
from fourgot_gateway.signing import Signer
from fourgot_gateway.snapshot import Snapshot
from fourgot_gateway.visitor import Visitor


@dataclass(frozen=True)
class Gateway:
    """What lasts as long as the process."""

    snapshots: Snapshots[Snapshot]
    bus: Bus
    data: Path
    database: Database
    directory: Directory
    runs: Runs
    signer: Signer
    # Set on SIGTERM. Requests in flight finish; endless streams should end, so that clients reconnect.
    stopping: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def threads(self) -> Threads:
        return Threads(self.database)


GATEWAY = web.AppKey("gateway", Gateway)
SNAPSHOT = web.RequestKey("snapshot", Snapshot)
VISITOR = web.RequestKey("visitor", Visitor)

LONGEST_COOKIE_SECONDS = 400 * 86400  # browsers allow no more


def set_cookie(
    request: web.Request, response: web.StreamResponse, name: str, value: str, seconds: int
) -> None:
    """Set a cookie that scripts and other sites' forms cannot use. With 0 seconds, delete it."""
    visitor = request[VISITOR]
    secure = visitor.origin.startswith("https:")
    path = visitor.root or "/"
    response.set_cookie(name, value, max_age=seconds, path=path, secure=secure, httponly=True, samesite="Lax")
