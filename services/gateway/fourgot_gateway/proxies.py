"""Where a request really comes from, and what it was sent to, given the configured proxies."""

import os
import re
from fnmatch import fnmatchcase
from ipaddress import IPv6Address, IPv6Network, ip_network

from aiohttp import HttpVersion10, web
from yarl import URL

from fourgot.config.server import ServerSettings
from fourgot.web.addresses import Address, is_local_name, parse_address
from fourgot_gateway.visitor import Visitor

HOST = re.compile(r"[\w.:\[\]-]{1,255}", re.ASCII)
PREFIX = re.compile(r"(/[\w.~-]+)+", re.ASCII)
FORWARDING = ("X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP", "Forwarded", "Via")


class Proxies:
    def __init__(self, settings: ServerSettings) -> None:
        self._trusted = [ip_network(proxy, strict=False) for proxy in settings.trusted_proxies]
        self._public = URL(settings.public_url) if settings.public_url else None
        public_name = self._public and self._public.raw_host
        self._names = [name for name in (settings.host.lower(), public_name, *settings.hosts) if name]
        # A proxy may add no header, and a container's forwarded port can make everyone a loopback peer.
        self._has_local_visitors = not (
            os.environ.get("FOURGOT_CONTAINER") or (public_name and not _is_loopback(public_name))
        )

    def accepts_host(self, request: web.Request) -> bool:
        """Another site can point a name of its own at this address, and then read what we send to it."""
        name = _host_name(request)
        return (
            _address(name) is not None
            or is_local_name(name)
            or any(fnmatchcase(name, known) for known in self._names)
            or (self._trusts(peer_of(request)) and _is_forwarded(request))
        )

    def visitor(self, request: web.Request) -> Visitor:
        peer = peer_of(request)
        trusted = self._trusts(peer)
        client = self._client(peer, request.headers.getall("X-Forwarded-For", [])) if trusted else peer
        network, is_local = _network(client), self._has_local_visitors and _looks_local(request, peer)
        if self._public:
            return Visitor(network, str(self._public.origin()), self._public.raw_path.rstrip("/"), is_local)

        def told(header: str) -> str:
            return request.headers.get(header, "").partition(",")[0].strip() if trusted else ""

        scheme = "https" if told("X-Forwarded-Proto") == "https" else "http"
        host = told("X-Forwarded-Host") or request.headers.get("Host", "")
        root = told("X-Forwarded-Prefix").rstrip("/")
        origin = f"{scheme}://{host if HOST.fullmatch(host) else 'localhost'}"
        return Visitor(network, origin, root if PREFIX.fullmatch(root) else "", is_local)

    def _trusts(self, address: Address | None) -> bool:
        return address is not None and any(address in network for network in self._trusted)

    def _client(self, peer: Address | None, headers: list[str]) -> Address | None:
        # From the right, since a client can put anything on the left.
        for hop in reversed(",".join(headers).split(",")):
            if not self._trusts(peer) or (address := _address(hop.strip())) is None:
                break
            peer = address
        return peer


def peer_of(request: web.Request) -> Address | None:
    """The other end of the socket, which no header changes."""
    return _address(request.remote or "")


def _looks_local(request: web.Request, peer: Address | None) -> bool:
    return (
        peer is not None
        and peer.is_loopback
        and _is_loopback(_host_name(request))
        and not _is_forwarded(request)
        and request.version != HttpVersion10  # all that gives away an nginx with only `proxy_pass`
    )


def _is_forwarded(request: web.Request) -> bool:
    return any(header in request.headers for header in FORWARDING)


def _is_loopback(name: str) -> bool:
    if address := _address(name):
        return address.is_loopback or address.is_unspecified
    return name.rpartition(".")[2] == "localhost"


def _host_name(request: web.Request) -> str:
    return re.sub(r":\d*\Z", "", request.headers.get("Host", "")).strip("[]").rstrip(".").lower()


def _address(text: str) -> Address | None:
    try:
        return parse_address(text)
    except ValueError:
        return None


def _network(address: Address | None) -> str:
    # One IPv6 customer has a whole /64 to pick addresses from.
    return str(IPv6Network((int(address), 64), strict=False) if isinstance(address, IPv6Address) else address)
