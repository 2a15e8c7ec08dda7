"""Talk over a WebSocket, once httpx has made the handshake.

Each line of the body that is not empty is sent as a message. In the output, a line break within a
message reads as a space in JSON, and is escaped in other text. A refused handshake is an ordinary
response.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import httpcore
import httpx
from wsproto.connection import Connection, ConnectionState, ConnectionType
from wsproto.events import CloseConnection, Message, Ping, TextMessage
from wsproto.frame_protocol import CloseReason
from wsproto.utilities import generate_accept_token

_DROPPED = 1006
_READ_BYTES = 1 << 20
_CLOSING_SECONDS = 0.5


class Closing(NamedTuple):
    """How a server closed a WebSocket. The code is 1006 if it dropped the connection."""

    code: int
    reason: str = ""

    @property
    def is_fault(self) -> bool:
        """Whether it was anything but a normal closure, going away, or a frame without a code."""
        return self.code not in (1000, 1001, 1005)

    def __str__(self) -> str:
        how = "without a closing frame" if self.code == _DROPPED else f"with code {self.code}"
        return f"the server closed the WebSocket {how} {self.reason}".strip()


def _check_handshake(answer: httpx.Response) -> None:
    """Raise if the answer has a header for which RFC 6455, section 4.1, fails the connection."""

    def items(headers: httpx.Headers, name: str) -> list[str]:
        return list(filter(None, headers.get_list(name, split_commas=True)))

    def extensions(headers: httpx.Headers) -> set[str]:
        return {
            item.partition(";")[0].strip() for item in items(headers, "sec-websocket-extensions")
        }

    got, sent = answer.headers, answer.request.headers
    accept = generate_accept_token(sent.get("sec-websocket-key", "").encode()).decode()
    protocol = got.get("sec-websocket-protocol", "")
    holds = {
        "Upgrade": got.get("upgrade", "").lower() == "websocket",
        "Connection": "upgrade" in map(str.lower, items(got, "connection")),
        "Sec-WebSocket-Accept": got.get("sec-websocket-accept") == accept,
        "Sec-WebSocket-Extensions": extensions(got) <= extensions(sent),
        "Sec-WebSocket-Protocol": protocol in ("", *items(sent, "sec-websocket-protocol")),
    }
    for name in (name for name, is_right in holds.items() if not is_right):
        fault = f"has a wrong {name}: {got[name]}" if name in got else f"lacks {name}"
        raise httpx.RemoteProtocolError(f"the handshake {fault}")


class WebSocket:
    """An open WebSocket. `closing` tells how the server closed it, if it has."""

    def __init__(self, answer: httpx.Response) -> None:
        _check_handshake(answer)
        self._stream: httpcore.NetworkStream = answer.extensions["network_stream"]
        self._protocol = Connection(ConnectionType.CLIENT)
        self._is_dropped = False
        self._is_within_message = False
        self.closing: Closing | None = None

    def send(self, messages: Iterable[str], room: int) -> None:
        """Send messages, and read up to `room` bytes meanwhile so that the server cannot block."""
        for message in messages:
            self._write(self._protocol.send(TextMessage(message)))
            if room > 0 and not self._is_dropped and self._stream.get_extra_info("is_readable"):
                room -= self._read()

    def receive(self, seconds: float | None = None) -> Iterator[tuple[bytes, bool]]:
        """Each piece of a message and whether it is the last, until the server closes."""
        end = time.monotonic() + (seconds or 0)
        while not self.closing:
            for event in self._protocol.events():
                if isinstance(event, Message):
                    self._is_within_message = not event.message_finished
                    data = event.data.encode() if isinstance(event.data, str) else event.data
                    yield bytes(data), event.message_finished
                elif isinstance(event, Ping) and self._protocol.state is ConnectionState.OPEN:
                    self._write(self._protocol.send(event.response()))
                elif isinstance(event, CloseConnection):
                    # The library reports a faulty frame as a closing that changes no state.
                    if self._protocol.state is ConnectionState.OPEN:
                        raise httpx.RemoteProtocolError(f"a frame is not valid: {event.reason}")
                    return self._closed(Closing(int(event.code), event.reason or ""))
            if self._is_dropped:
                return self._closed(Closing(_DROPPED))
            if seconds and time.monotonic() >= end:
                break
            self._read(seconds)
        return None

    def listen(self, seconds: float) -> None:
        """Wait this long for the server to close, and pass over its messages."""
        with suppress(httpcore.ReadTimeout):
            for _ in self.receive(seconds):
                pass

    def close(self) -> None:
        """Wait a moment for the server to close too, by when it has had every message."""
        was_open = not self.closing
        self._write(self._protocol.send(CloseConnection(CloseReason.NORMAL_CLOSURE)))
        with suppress(httpx.RemoteProtocolError):
            self.listen(_CLOSING_SECONDS)
        # Many a server answers a closing frame by just hanging up.
        if was_open and self.closing == Closing(_DROPPED):
            self.closing = None

    def _closed(self, closing: Closing) -> None:
        if self._is_within_message:
            raise httpx.RemoteProtocolError("the server closed in the middle of a message")
        self.closing = closing

    def _read(self, seconds: float | None = None) -> int:
        try:
            data = self._stream.read(_READ_BYTES, seconds)
        except httpcore.ReadError:
            data = b""
        self._is_dropped = not data
        self._protocol.receive_data(data)
        return len(data)

    def _write(self, data: bytes) -> None:
        # What the server said before it closed is still to be read.
        with suppress(httpcore.WriteError):
            self._stream.write(data)
