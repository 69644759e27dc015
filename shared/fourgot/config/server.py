"""Settings of the gateway and of what all services stand on."""

from ipaddress import ip_network
from typing import Annotated

from msgspec import Meta
from msgspec.structs import force_setattr

from fourgot.config.values import Count, HttpUrl, Secret, Section
from fourgot.tiers import Requirement
from fourgot.web import urls

Port = Annotated[int, Meta(ge=1, le=65535)]


class ServerSettings(Section, frozen=True):
    host: str = "127.0.0.1"
    port: Port = 8080
    name: str = "4got"
    public_url: HttpUrl | None = None
    hosts: tuple[str, ...] = ()
    trusted_proxies: tuple[str, ...] = ()
    require: Requirement | None = None
    searches_per_minute: Count = 60
    research_per_hour: Count = 30
    reads_per_minute: Count = 20
    metrics_token: Secret | None = None
    redis_url: Secret | None = None
    database_url: Secret | None = None

    def __post_init__(self) -> None:
        for proxy in self.trusted_proxies:
            ip_network(proxy, strict=False)
        force_setattr(self, "hosts", tuple(map(urls.host, self.hosts)))

    @property
    def address(self) -> str:
        """Where a person opens this instance."""
        host = "localhost" if self.host in ("0.0.0.0", "::") else self.host
        local = f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"
        return (self.public_url or local).rstrip("/")
