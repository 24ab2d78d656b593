"""Opens sockets. A name is resolved once, and the socket goes to the very addresses that were checked."""

import socket
import time
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Network, ip_address

from inkling_indexer.web.errors import Unfetched

CONNECT_SECONDS = 10.0
"""For one address, so that a dead one leaves time for the next."""

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# `is_global` is true of these in some versions of Python.
_PROTOCOL_ASSIGNMENTS = IPv4Network("192.0.0.0/24")


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS
    if address in _NAT64:  # how a network without IPv4 reaches most sites
        return is_public(str(IPv4Address(address.packed[-4:])))
    return address in _GLOBAL_UNICAST and address.is_global and not address.sixtofour and not address.teredo


def resolve(host: str, *, allow_private: bool) -> list[str]:
    try:
        addresses = look_up(host)
    except OSError, UnicodeError:
        raise Unfetched(f"the name {host} was not found") from None
    if not allow_private and (private := [address for address in addresses if not is_public(address)]):
        named = "" if host == private[0] else f" ({private[0]})"
        raise Unfetched(f"{host}{named} is not on the public internet; --allow-private permits it")
    return addresses


def connect(addresses: Sequence[str], port: int, deadline: float) -> socket.socket:
    failure: OSError = TimeoutError()
    for address in addresses:
        if (left := deadline - time.monotonic()) > 0:
            try:
                return dial(address, port, min(left, CONNECT_SECONDS))
            except OSError as error:
                failure = error
    raise failure


def look_up(host: str) -> list[str]:
    return list(dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)))


def dial(address: str, port: int, seconds: float) -> socket.socket:
    return socket.create_connection((address, port), seconds)
