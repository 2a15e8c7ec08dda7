"""A request that is ready to be sent."""

from typing import NamedTuple

import httpx

from cctr.drivers.http.payload import Payload

Headers = tuple[tuple[str, str], ...]


class Message(NamedTuple):
    """`headers` are those that the case gives. One with an empty value is not sent."""

    method: str
    url: httpx.URL
    headers: Headers
    # Where the paths of its files start.
    directory: str
    payload: Payload = Payload()
    # A client certificate and its key.
    identity: tuple[str, str] | None = None
    follows: bool = False
    is_websocket: bool = False
    # Whether its whole path came from a value.
    is_link: bool = False

    @property
    def address(self) -> str:
        """The URL as a person would write it."""
        return f"ws{str(self.url).removeprefix('http')}" if self.is_websocket else str(self.url)
