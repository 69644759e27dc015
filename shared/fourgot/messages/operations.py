"""Messages that every service sends or answers."""

from types import NoneType

from msgspec import Raw, Struct

from fourgot.messages import Endpoint, ServiceName
from fourgot.service.diagnostics import Diagnostic


class Heartbeat(Struct):
    service: ServiceName
    instance: str  # new at each start
    replica: str  # the same after a restart, where the supervisor can tell
    version: str
    started: float
    status: Raw  # the service's own struct
    leaving: bool = False


class Prepared(Struct):
    """One process's answer to the first phase of a reload."""

    error: str = ""
    needs_restart: list[str] = []  # the settings that changed and cannot be applied


class Decision(Struct):
    reload: str
    apply: bool


class Reload(Struct):
    """How a reload ended. With any error, nothing changed."""

    time: float
    errors: list[str] = []
    warnings: list[str] = []


METRICS = Endpoint(None, "metrics", NoneType, bytes)
DIAGNOSTICS = Endpoint("research-agent", "diagnostics", NoneType, list[Diagnostic])  # for the admin panel
IS_WORKING_ON = Endpoint(None, "is_working_on", str, bool)  # a job's id
PREPARE_RELOAD = Endpoint(None, "prepare_reload", str, Prepared)  # an id for this reload
FINISH_RELOAD = Endpoint(None, "finish_reload", Decision, NoneType)
