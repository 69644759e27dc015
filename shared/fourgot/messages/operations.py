"""Messages that every service sends or answers."""

from types import NoneType

from msgspec import Raw, Struct

from fourgot.messages import Endpoint, ServiceName
from fourgot.messages.notices import Notice
from fourgot.service.diagnostics import Diagnostic


class Heartbeat(Struct):
    service: ServiceName
    instance: str  # new at each start
    replica: str  # the same after a restart, where the supervisor can tell
    version: str
    started: float
    status: Raw  # the service's own struct
    leaving: bool = False


class Decision(Struct):
    reload: str
    apply: bool


class Reload(Struct):
    """How a reload ended. With any error, nothing changed."""

    time: float
    errors: list[str] = []  # these quote the operator's files
    silent: list[str] = []  # the processes that did not answer


METRICS = Endpoint(None, "metrics", NoneType, bytes)
DIAGNOSTICS = Endpoint("research-agent", "diagnostics", NoneType, list[Diagnostic])  # for the admin panel
WARNINGS = Endpoint(None, "warnings", NoneType, list[Notice])  # about the settings in use
IS_WORKING_ON = Endpoint(None, "is_working_on", str, bool)  # a job's id
PREPARE_RELOAD = Endpoint(None, "prepare_reload", str, str)  # its id; the mistake, or nothing
FINISH_RELOAD = Endpoint(None, "finish_reload", Decision, NoneType)
