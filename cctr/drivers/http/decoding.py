"""Undo a body's `Content-Encoding`.

httpx takes a body that was cut short for a whole one, and inflates each piece without a limit.
"""

import sys
import zlib
from collections.abc import Generator, Iterator
from itertools import chain

import brotli
import httpx

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED = "gzip, deflate, br, zstd"
_PIECE_BYTES = 1 << 18
# It yields the pieces, and returns whether the encoded stream came to its end.
_Decoding = Generator[bytes, None, bool]


def decoded(answer: httpx.Response) -> Iterator[bytes]:
    """The body in pieces of a bounded size. An unknown encoding is left as it is."""
    pieces = answer.iter_raw()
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
