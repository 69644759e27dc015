"""Where a request really comes from, and what it was sent to, given the configured proxies."""

import re
from ipaddress import IPv6Address, IPv6Network, ip_network

from aiohttp import web
from yarl import URL

from fourgot.config.server import ServerSettings
from fourgot.web.addresses import Address, parse_address
from fourgot_gateway.context import Visitor

HOST = re.compile(r"[\w.:\[\]-]{1,255}", re.ASCII)
PREFIX = re.compile(r"(/[\w.~-]+)+", re.ASCII)


class Proxies:
    def __init__(self, settings: ServerSettings) -> None:
        self._trusted = [ip_network(proxy, strict=False) for proxy in settings.trusted_proxies]
        self._public = URL(settings.public_url) if settings.public_url else None

    def visitor(self, request: web.Request) -> Visitor:
        peer = _address(request.remote or "")
        forwarded = self._trusts(peer)
        client = self._client(peer, request.headers.getall("X-Forwarded-For", [])) if forwarded else peer
        if self._public:
            return Visitor(_network(client), str(self._public.origin()), self._public.raw_path.rstrip("/"))

        def told(header: str) -> str:
            return request.headers.get(header, "").partition(",")[0].strip() if forwarded else ""

        scheme = "https" if told("X-Forwarded-Proto") == "https" else "http"
        host = told("X-Forwarded-Host") or request.headers.get("Host", "")
        root = told("X-Forwarded-Prefix").rstrip("/")
        origin = f"{scheme}://{host if HOST.fullmatch(host) else 'localhost'}"
        return Visitor(_network(client), origin, root if PREFIX.fullmatch(root) else "")

    def _trusts(self, address: Address | None) -> bool:
        return address is not None and any(address in network for network in self._trusted)

    def _client(self, peer: Address | None, headers: list[str]) -> Address | None:
        # From the right, since a client can put anything on the left.
        for hop in reversed(",".join(headers).split(",")):
            if not self._trusts(peer) or (address := _address(hop.strip())) is None:
                break
            peer = address
        return peer


def _address(text: str) -> Address | None:
    try:
        return parse_address(text)
    except ValueError:
        return None


def _network(address: Address | None) -> str:
    # One IPv6 customer has a whole /64 to pick addresses from.
    return str(IPv6Network((int(address), 64), strict=False) if isinstance(address, IPv6Address) else address)
