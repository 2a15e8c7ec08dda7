"""What the host and port of a URL say."""

import ipaddress
from functools import lru_cache
from typing import NamedTuple

import httpx


class Origin(NamedTuple):
    """A scheme, host and port. The port is None if it is the scheme's own."""

    scheme: str
    host: str
    port: int | None


def origin_of(url: httpx.URL) -> Origin:
    return Origin(url.scheme, url.host, url.port)


@lru_cache(maxsize=64)
def is_local(host: str) -> bool:
    """Whether a host is this machine."""
    if host.rpartition(".")[2] == "localhost":
        return True
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified
