"""A request and its response, as they crossed the wire."""

from collections.abc import Mapping
from typing import NamedTuple

# The status of an exchange in which a mock closed the connection.
UNANSWERED = 0
# Stands in a header of a mock's reply for a value that only a request will bring.
UNKNOWN = "\ufffc"


class Message(NamedTuple):
    """The headers, by names in lower case, and the body without its content encoding.

    `body` is None if it was not kept whole, as with a stream or a large upload.
    """

    headers: Mapping[str, str]
    body: bytes | None


class Exchange(NamedTuple):
    """`url` is absolute, and encoded as it was sent. It `is_link` if no author wrote it."""

    method: str
    url: str
    request: Message
    status: int
    response: Message
    is_link: bool = False

    @property
    def is_accepted(self) -> bool:
        """Whether the server says that it did what was asked."""
        return 200 <= self.status < 300

    @property
    def is_rejected(self) -> bool:
        """Whether the server says that the request is at fault."""
        return 400 <= self.status < 500
