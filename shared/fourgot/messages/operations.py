"""Messages that every service sends or answers."""

from types import NoneType

from msgspec import Raw, Struct

from fourgot.messages import Endpoint, ServiceName


class Heartbeat(Struct):
    service: ServiceName
    instance: str  # new at each start
    replica: str  # the same after a restart, where the supervisor can tell
    version: str
    started: float
    status: Raw  # the service's own struct
    leaving: bool = False


METRICS = Endpoint(None, "metrics", NoneType, bytes)
