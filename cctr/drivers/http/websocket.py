"""Talk over a WebSocket, once httpx has made the handshake."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

import httpcore
import httpx
from wsproto.connection import Connection, ConnectionState, ConnectionType
from wsproto.events import CloseConnection, Message, Ping, TextMessage
from wsproto.frame_protocol import CloseReason
from wsproto.utilities import generate_accept_token

_READ_BYTES = 1 << 20
_CLOSING_SECONDS = 0.5


class WebSocket:
    """An open WebSocket. `closing` tells how the server closed it, if it has."""

    def __init__(self, answer: httpx.Response) -> None:
        key = answer.request.headers.get("sec-websocket-key", "").encode()
        if answer.headers.get("sec-websocket-accept") != generate_accept_token(key).decode():
            raise httpx.RemoteProtocolError("the handshake has a wrong Sec-WebSocket-Accept")
        self._stream: httpcore.NetworkStream = answer.extensions["network_stream"]
        self._protocol = Connection(ConnectionType.CLIENT)
        self._is_dropped = False
        self._is_within_message = False
        self.closing = ""

    def send(self, messages: Iterable[str], room: int) -> None:
        """Up to `room` bytes are read meanwhile, or a server that answers each would block."""
        for message in messages:
            self._write(self._protocol.send(TextMessage(message)))
            if room > 0 and not self._is_dropped and self._stream.get_extra_info("is_readable"):
                room -= self._read()

    def receive(self) -> Iterator[tuple[bytes, bool]]:
        """Each piece of a message and whether it is the last, until the server closes."""
        while True:
            for event in self._protocol.events():
                if isinstance(event, Message):
                    self._is_within_message = not event.message_finished
                    data = event.data.encode() if isinstance(event.data, str) else event.data
                    yield bytes(data), event.message_finished
                elif isinstance(event, Ping):
                    self._write(self._protocol.send(event.response()))
                elif isinstance(event, CloseConnection):
                    # The library reports a faulty frame as a closing that changes no state.
                    if self._protocol.state is ConnectionState.OPEN:
                        raise httpx.RemoteProtocolError(f"a frame is not valid: {event.reason}")
                    return self._closed(f"with code {int(event.code)} {event.reason or ''}")
            if self._is_dropped:
                return self._closed("without a closing frame")
            self._read()

    def close(self) -> None:
        """Wait a moment for the server to close too, by when it has had every message."""
        self._write(self._protocol.send(CloseConnection(CloseReason.NORMAL_CLOSURE)))
        end = time.monotonic() + _CLOSING_SECONDS
        with suppress(httpcore.ReadTimeout):
            while not (self.closing or self._is_dropped) and (left := end - time.monotonic()) > 0:
                if any(isinstance(event, CloseConnection) for event in self._protocol.events()):
                    return
                self._read(left)

    def _closed(self, how: str) -> None:
        if self._is_within_message:
            raise httpx.RemoteProtocolError("the server closed in the middle of a message")
        self.closing = f"the server closed the WebSocket {how}".strip()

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
