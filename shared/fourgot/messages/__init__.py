"""Everything that services say to each other."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar, get_args

Request = TypeVar("Request")
Reply = TypeVar("Reply")

ServiceName = Literal["gateway", "search-worker", "plugin-runner", "research-agent", "mcp-bridge"]
SERVICES: tuple[ServiceName, ...] = get_args(ServiceName)


@dataclass(frozen=True)
class Endpoint(Generic[Request, Reply]):
    """Something a service does on request. A job runs under arq and may reply many times."""

    service: ServiceName | None  # None: every process answers, so name the instance
    name: str
    request: type[Request]
    reply: type[Reply]
    job: bool = False
