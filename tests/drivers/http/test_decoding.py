"""Bodies in each content encoding: whole, cut short, and past any limit."""

import gzip
import random
import zlib

import brotli
import httpx
import pytest

from cctr.drivers.http.reading import decoded, zstd

TEXT = random.Random(1).randbytes(3000).hex().encode() + bytes(1 << 20)
PACKERS = [
    ("gzip", gzip.compress),
    ("GZIP", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=4)),
    ("zstd", zstd.compress),
    ("zstd", lambda data: zstd.compress(data[:9]) + zstd.compress(data[9:])),
    ("gzip, br", lambda data: brotli.compress(gzip.compress(data), quality=4)),
]


def pieces(encoding, body, size=1 << 30):
    content = (body[start : start + size] for start in range(0, len(body), size))
    return decoded(httpx.Response(200, headers={"Content-Encoding": encoding}, content=content))


@pytest.mark.parametrize(("encoding", "pack"), PACKERS)
class TestEachEncoding:
    @pytest.mark.parametrize("size", [1, 1000, 1 << 30])
    def test_a_whole_body_is_decoded(self, encoding, pack, size):
        assert b"".join(pieces(encoding, pack(TEXT), size)) == TEXT

    @pytest.mark.parametrize("missing", [1, 4, 8, 40, 2000])
    def test_a_body_that_is_cut_short_is_an_error(self, encoding, pack, missing):
        with pytest.raises(httpx.DecodingError, match="cut short"):
            list(pieces(encoding, pack(TEXT)[:-missing]))

    def test_a_body_that_is_not_so_encoded_is_an_error(self, encoding, pack):
        with pytest.raises(httpx.DecodingError, match="is not valid"):
            list(pieces(encoding, b"\xff\xffplain text, as it happens"))

    def test_a_small_body_that_inflates_comes_in_small_pieces(self, encoding, pack):
        sizes = list(map(len, pieces(encoding, pack(bytes(1 << 23)))))
        assert sum(sizes) == 1 << 23
        assert max(sizes) <= 1 << 20

    def test_no_body_is_a_whole_one(self, encoding, pack):
        assert list(pieces(encoding, b"")) == []


def test_an_unknown_encoding_is_left_alone():
    assert b"".join(pieces("UTF-8", b"text")) == b"text"
