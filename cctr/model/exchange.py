"""A request and its response, as they crossed the wire."""

from collections.abc import Mapping
from typing import NamedTuple


class Message(NamedTuple):
    """The headers, by names in lower case, and the body without its content encoding.

    `body` is None if it was not kept whole, as with a stream or a large upload.
    """

    headers: Mapping[str, str]
    body: bytes | None


class Exchange(NamedTuple):
    """`url` is absolute, and encoded as it was sent."""

    method: str
    url: str
    request: Message
    status: int
    response: Message
