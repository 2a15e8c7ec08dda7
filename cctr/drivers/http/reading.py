"""Read the body of a response, or the messages of a WebSocket, as far as the case asks."""

import json
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import httpx

from cctr.drivers.http.decoding import decoded
from cctr.drivers.http.network import GivenUp
from cctr.drivers.http.until import EVENT_END, LINE_END, Until
from cctr.model.observation import Cause

if TYPE_CHECKING:
    from regex import Pattern

    from cctr.drivers.http.websocket import WebSocket


class Extent(NamedTuple):
    """How far to read. If `is_wanted` is not set, nothing checks the body."""

    max_bytes: int
    until: "Pattern[str] | None" = None
    is_wanted: bool = True
    # The pattern as it is written, without the values of its references.
    until_text: str = ""


def is_event_stream(answer: httpx.Response) -> bool:
    kind: str = answer.headers.get("content-type", "")
    return kind.lower().startswith("text/event-stream")


def _charset_of(answer: httpx.Response) -> str:
    """Python knows codecs, such as base64, that make no text of bytes."""
    try:
        b"\xff".decode(charset := answer.encoding or "utf-8", "backslashreplace")
    except (LookupError, ValueError):
        return "utf-8"
    return charset


class Reading:
    """As much of a body as has come. `is_whole` is set if it was read to its end."""

    def __init__(self, extent: Extent, show: Callable[[bytes], None]) -> None:
        self._extent = extent
        self._show = show
        self.content = bytearray()
        self.messages: list[str] | None = None
        self.closing = ""
        self.is_whole = False
        self.is_matched = False
        self.charset = "utf-8"

    def read_body(self, answer: httpx.Response) -> None:
        self.charset, is_stream = _charset_of(answer), is_event_stream(answer)
        if is_stream and not self._extent.is_wanted and "content-length" not in answer.headers:
            return
        self._read(decoded(answer), EVENT_END if is_stream else LINE_END)

    def read_messages(self, socket: "WebSocket", to_send: tuple[str, ...]) -> None:
        self.messages = []
        try:
            socket.send(to_send, self._extent.max_bytes)
            if self._extent.is_wanted:
                self._read(self._lines(socket, self.messages), LINE_END)
        finally:
            self.closing = socket.closing
        socket.close()

    def _read(self, pieces: Iterator[bytes], end: re.Pattern[bytes]) -> None:
        pattern = self._extent.until
        until = Until(pattern, end, self.charset) if pattern else None
        for piece in pieces:
            if until and (length := until.feed(piece)) is not None:
                piece, self.is_matched = piece[: length - len(self.content)], True
            self.content += piece
            if len(self.content) > self._extent.max_bytes:
                raise GivenUp(Cause.LIMIT)
            self._show(piece)
            if self.is_matched:
                return
        self.is_whole = True
        self.is_matched = bool(until and until.finish())

    def _lines(self, socket: "WebSocket", messages: list[str]) -> Iterator[bytes]:
        message = bytearray()
        for piece, is_last in socket.receive():
            message += piece
            if is_last or len(message) > self._extent.max_bytes:
                messages.append(message.decode(errors="backslashreplace"))
                yield _one_line(messages[-1]).encode() + b"\n"
                message.clear()


def _one_line(message: str) -> str:
    """A line break becomes a space in JSON, which means the same, and `\\n` in other text."""
    if "\n" not in (text := message.rstrip("\r\n")):
        return text
    try:
        json.loads(text, parse_int=len)
    except (ValueError, RecursionError):
        return re.sub(r"\r?\n", r"\\n", text)
    return " ".join(line.strip() for line in text.split("\n"))
