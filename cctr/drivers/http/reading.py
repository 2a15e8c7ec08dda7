"""Read and decompress a body, or the messages of a WebSocket, as far as the case asks."""

import json
import re
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import brotli
import httpx

from cctr.drivers.http.connections import GivenUp
from cctr.drivers.http_text import charset_of, is_event_stream
from cctr.model.limits import REGEX_SECONDS
from cctr.model.observation import Cause, Filled, Refused
from cctr.model.source import Invalid
from cctr.syntax.literals import compile_regex

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

if TYPE_CHECKING:
    from regex import Pattern

    from cctr.drivers.http.websocket import Closing, WebSocket

ACCEPTED = "gzip, deflate, br, zstd"
_PIECE_BYTES = 1 << 18
# It yields the pieces, and returns whether the encoded stream came to its end.
_Decoding = Generator[bytes, None, bool]
LINE_END = re.compile(rb"\n")
EVENT_END = re.compile(rb"\n\r?\n|\r\r")
_LONGEST_END = 4
# What a pattern may look behind it.
_CONTEXT = 256
# Many a server accepts a WebSocket, and only then refuses the caller by closing it.
_REFUSAL_SECONDS = 0.1


def decoded(answer: httpx.Response) -> Iterator[bytes]:
    """The body in pieces of a bounded size. An unknown encoding is left as it is.

    httpx takes a body that was cut short for a whole one, and inflates each piece without a limit.
    """
    pieces = answer.iter_raw()
    part = re.fullmatch(
        r"bytes (\d{1,20})-(\d{1,20})/(.+)", answer.headers.get("content-range", "")
    )
    if part and (int(part[1]), str(int(part[2]) + 1)) != (0, part[3]):
        # A range counts in the encoded bytes, and a part of those cannot be decoded.
        return pieces
    for name in reversed(answer.headers.get_list("content-encoding", split_commas=True)):
        if name.lower() in _DECODERS:
            pieces = _whole(name.lower(), pieces)
    return pieces


def _whole(name: str, pieces: Iterator[bytes]) -> Iterator[bytes]:
    # An answer to HEAD names its encoding and has no body.
    if not (first := next(filter(None, pieces), b"")):
        return
    try:
        is_whole = yield from _DECODERS[name](first, pieces)
    except (zlib.error, brotli.error, zstd.ZstdError) as error:
        raise httpx.DecodingError(f"the body is not valid {name}: {error}") from None
    if not is_whole:
        raise httpx.DecodingError(f"the {name} body is cut short")


def _inflated(first: bytes, rest: Iterator[bytes], window: int) -> _Decoding:
    inflater = zlib.decompressobj(window)
    for data in chain([first], rest):
        piece = b""
        while data or (piece and not inflater.eof):
            if inflater.eof:
                inflater = zlib.decompressobj(window)
            yield (piece := inflater.decompress(data, _PIECE_BYTES))
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    return inflater.eof


def _gzip(first: bytes, rest: Iterator[bytes]) -> _Decoding:
    return _inflated(first, rest, zlib.MAX_WBITS | 16)


def _deflate(first: bytes, rest: Iterator[bytes]) -> _Decoding:
    # Some servers leave out the zlib header, whose first byte names the method 8.
    has_header = first[0] & 0x0F == zlib.DEFLATED
    return _inflated(first, rest, zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)


def _brotli(first: bytes, rest: Iterator[bytes]) -> _Decoding:
    decompressor = brotli.Decompressor()
    for data in chain([first], rest):
        piece = b""
        while data or (piece and not decompressor.is_finished()):
            yield (piece := decompressor.process(data, output_buffer_limit=_PIECE_BYTES))
            data = b""
    return bool(decompressor.is_finished())


def _zstd(first: bytes, rest: Iterator[bytes]) -> _Decoding:
    frame = zstd.ZstdDecompressor()
    for data in chain([first], rest):
        while data or not (frame.eof or frame.needs_input):
            if frame.eof:
                frame = zstd.ZstdDecompressor()
            yield frame.decompress(data, _PIECE_BYTES)
            data = frame.unused_data
    return frame.eof


_DECODERS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}


def pattern_of(parts: Filled) -> "Pattern[str]":
    """The pattern of a `%until`. A value counts as text, and `^` and `$` hold at each line."""
    pieces = (part if isinstance(part, str) else re.escape(part.text) for part in parts)
    try:
        return compile_regex("(?m)" + "".join(pieces))
    except Invalid as invalid:
        raise Refused(invalid.message) from None


class Until:
    """A search for the match of `%until` in a stream, however that is cut into pieces."""

    def __init__(self, pattern: "Pattern[str]", end: re.Pattern[bytes], encoding: str) -> None:
        self._pattern = pattern
        self._end = end
        self._encoding = encoding
        self._pending = bytearray()
        self._searched = 0
        self._window = ""
        self._start = 0

    def feed(self, piece: bytes) -> int | None:
        """The length of the stream to the end of the first unit that completes a match."""
        fresh = max(0, len(self._pending) - _LONGEST_END)
        self._pending += piece
        ends = [found.end() for found in self._end.finditer(self._pending, fresh)]
        return self._search(ends) if ends else None

    def finish(self) -> bool:
        """Whether it matches now that the stream has ended. A last line needs no line break."""
        return self._end is LINE_END and self._search([len(self._pending)]) is not None

    def _search(self, ends: list[int]) -> int | None:
        whole = self._text(0, ends[-1])
        if self._matches(self._window + whole):
            for end, unit in self._units(ends):
                if self._matches(self._window + unit):
                    return self._searched + end
                self._advance(unit)
        else:
            self._advance(whole)
        self._searched += ends[-1]
        del self._pending[: ends[-1]]
        return None

    def _units(self, ends: list[int]) -> Iterator[tuple[int, str]]:
        for start, end in zip([0, *ends], ends, strict=False):
            yield end, self._text(start, end)

    def _text(self, start: int, end: int) -> str:
        text = self._pending[start:end].decode(self._encoding, "backslashreplace")
        return text.replace("\r\n", "\n")

    def _matches(self, text: str) -> bool:
        return self._find(text, partial=False) is not None

    def _advance(self, text: str) -> None:
        """Drop the text in which no match can begin, so that a long stream costs its length."""
        window = self._window + text
        begun = self._find(window, partial=True)
        start = len(window) if begun is None else begun
        self._start = min(start, _CONTEXT)
        self._window = window[start - self._start :]

    def _find(self, text: str, partial: bool) -> int | None:
        try:
            found = self._pattern.search(text, self._start, partial=partial, timeout=REGEX_SECONDS)
        except TimeoutError:
            raise Refused("the pattern of %until takes too long to search for") from None
        return found.start() if found else None


class Extent(NamedTuple):
    """How far to read. If `is_wanted` is not set, nothing checks the body."""

    max_bytes: int
    until: "Pattern[str] | None" = None
    is_wanted: bool = True
    # The pattern as it is written, without the values of its references.
    until_text: str = ""
    # Whether the case judges for itself how a WebSocket was closed.
    expects_close: bool = False


def content_type_of(answer: httpx.Response) -> str:
    return str(answer.headers.get("content-type", ""))


class Reading:
    """As much of a body as has come. `is_whole` is set if it was read to its end."""

    def __init__(self, extent: Extent, show: Callable[[bytes], None]) -> None:
        self._extent = extent
        self._show = show
        self.content = bytearray()
        self.messages: list[str] | None = None
        self.closing: Closing | None = None
        self.is_whole = False
        self.is_matched = False
        self.charset = "utf-8"

    def read_body(self, answer: httpx.Response) -> None:
        kind = content_type_of(answer)
        self.charset, is_stream = charset_of(kind), is_event_stream(kind)
        if is_stream and not self._extent.is_wanted and "content-length" not in answer.headers:
            return
        self._read(decoded(answer), EVENT_END if is_stream else LINE_END)

    def read_messages(self, socket: "WebSocket", to_send: tuple[str, ...]) -> None:
        self.messages = []
        try:
            socket.send(to_send, self._extent.max_bytes)
            if self._extent.is_wanted:
                self._read(self._lines(socket, self.messages), LINE_END)
            else:
                socket.listen(_REFUSAL_SECONDS)
            socket.close()
        finally:
            self.closing = socket.closing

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
    """The message on one line: a line break becomes a space in JSON, and `\\n` in other text."""
    if "\n" not in (text := message.rstrip("\r\n")):
        return text
    try:
        json.loads(text, parse_int=len)
    except (ValueError, RecursionError):
        return re.sub(r"\r?\n", r"\\n", text)
    return " ".join(line.strip() for line in text.split("\n"))
