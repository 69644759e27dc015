"""Which network addresses the guarded client may dial."""

import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

Address = IPv4Address | IPv6Address

# `is_global` lets these through on some Python versions, though each can lead back inside.
NOT_PUBLIC = tuple(
    ip_network(network)
    for network in (
        "192.0.0.0/24",  # protocol assignments
        "192.88.99.0/24",  # 6to4 relays
        "2002::/16",  # 6to4
    )
)
# Outside it lie NAT64, site-local and IPv4-compatible addresses.
GLOBAL_UNICAST = IPv6Network("2000::/3")
LOCAL_DOMAINS = ("localhost", "local", "localdomain", "lan", "home", "home.arpa", "corp", "internal")

HOST_AND_PORT = re.compile(r"(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<host>[\w.-]+))(?::(?P<port>\d{1,5}))?")


def parse_address(text: str) -> Address:
    address = ip_address(text)
    return address.ipv4_mapped or address if isinstance(address, IPv6Address) else address


def literal_address(host: str) -> Address | None:
    """The address that a host spells out, also as `0x7f.1` or `2130706433`. None for a name."""
    with suppress(ValueError):
        return parse_address(host)
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(host.removesuffix(".")))
    return None


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address) and address not in GLOBAL_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in n for n in NOT_PUBLIC)


def is_local_name(host: str) -> bool:
    """Whether a name, by its form alone, means something only inside a private network."""
    name = host.rstrip(".")
    return "." not in name or any(name.endswith(f".{domain}") for domain in LOCAL_DOMAINS)


def is_local(host: str) -> bool:
    """Whether a host, by its form alone, is on this machine or its network."""
    address = literal_address(host)
    return not is_public(address) if address else is_local_name(host)


class AllowList:
    """The operator's exceptions: each a `host:port`, a host or a network."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._networks: list[tuple[IPv4Network | IPv6Network, int | None]] = []
        self._names: set[tuple[str, int | None]] = set()
        for entry in entries:
            match = HOST_AND_PORT.fullmatch(entry.lower())
            host = match["v6"] or match["host"] if match else entry
            port = int(match["port"]) if match and match["port"] else None
            try:
                self._networks.append((ip_network(host, strict=False), port))
            except ValueError:
                if not match:
                    raise ValueError(f'"{entry}" is not a host, a host:port or a network') from None
                self._names.add((host, port))

    @property
    def has_networks(self) -> bool:
        return bool(self._networks)

    def has_name(self, host: str, port: int | None) -> bool:
        return (host, port) in self._names or (host, None) in self._names

    def permits(self, address: Address, port: int) -> bool:
        return is_public(address) or any(
            address in network and allowed in (None, port) for network, allowed in self._networks
        )
