"""The limits past which input is refused, and durations and sizes as people write them."""

import re
from functools import lru_cache

from cctr.model.source import Invalid

MIB = 1024 * 1024

FILE_BYTES = 32 * MIB
OUTPUT_BYTES = 64 * MIB
NESTING = 100
DIGITS = 4000
TABLE_CASES = 100_000
CASE_SECONDS = 30 * 60.0
# Regular expressions and placeholders can be written so that no search would ever end.
REGEX_SECONDS = 2.0
JUDGING_SECONDS = 20.0
# A text is shortened only by more characters than this, since saying so takes room too.
LEAST_OMITTED = 40


_SECONDS = {"h": 3600.0, "m": 60.0, "s": 1.0, "ms": 0.001}
_PIECE = r"([0-9]{1,9}(?:\.[0-9]+)?) ?(ms|s|m|h) ?"
_BYTES = {"": 1, "k": 1024, "m": MIB, "g": 1024 * MIB}


@lru_cache(maxsize=64)
def parse_duration(text: str) -> float:
    if re.fullmatch(f"(?:{_PIECE})+", text):
        seconds = sum(float(count) * _SECONDS[unit] for count, unit in re.findall(_PIECE, text))
        if seconds > 0:
            return seconds
    raise Invalid(
        f"'{text}' is not a duration",
        hint="durations read 500ms, 30s, 5m or 1h",
        code="bad-duration",
    )


def show_duration(seconds: float) -> str:
    for unit in "hm":
        if seconds >= _SECONDS[unit] and seconds % _SECONDS[unit] == 0:
            return f"{seconds / _SECONDS[unit]:g}{unit}"
    return f"{seconds:g}s" if seconds >= 1 else f"{seconds * 1000:g}ms"


def parse_size(text: str) -> int:
    size = re.fullmatch(r"([0-9]{1,15}) ?(?:([kmg])i?)?b?", text.lower())
    if not size or not int(size[1]):
        raise Invalid(
            f"'{text}' is not a size", hint="sizes read 4096, 500K, 64M or 1G", code="bad-size"
        )
    return int(size[1]) * _BYTES[size[2] or ""]


def show_size(size: int) -> str:
    return f"{size // MIB} MiB" if size % MIB == 0 else f"{size} bytes"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
