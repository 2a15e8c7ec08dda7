"""The values, limits and failures that all parts of the judge share."""

import time
from collections import ChainMap
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, cast

from cctr.model.limits import JUDGING_SECONDS, LEAST_OMITTED, show_duration
from cctr.model.observation import Cause, Filled, Refused
from cctr.model.plan import Bindings
from cctr.model.result import Failure

# Replaces secrets, and keeps the number of lines.
Hide = Callable[[str], str]


class Context(NamedTuple):
    """The names and environment that a case sees. `read` gives the text of a schema file."""

    bindings: Bindings
    environment: Mapping[str, str]
    read: Callable[[str], str]
    # For each cell that holds references, its text and their values apart.
    parts: Mapping[str, Filled] = MappingProxyType({})


def layered(nearer: Mapping[str, Any], farther: Mapping[str, Any]) -> Mapping[str, Any]:
    """One mapping laid over another, without copying either."""
    return ChainMap(cast(Any, nearer), cast(Any, farther))


class Miss(NamedTuple):
    """A failure that is put into words only if it is shown, and once all secrets are known."""

    cause: Cause
    explain: Callable[[Hide], Failure]


def miss(cause: Cause, message: str = "", *details: str) -> Miss:
    """A failure with a fixed message."""

    def explain(hide: Hide) -> Failure:
        return Failure(
            cause, shorten(hide(message)), details=tuple(shorten(hide(d)) for d in details)
        )

    return Miss(cause, explain)


def shorten(text: str, limit: int = 20_000) -> str:
    """Both ends of a long text. Hide secrets first, since half of one would not be found."""
    if len(text) <= limit + LEAST_OMITTED:
        return text
    half = limit // 2
    return f"{text[:half]}[… {len(text) - 2 * half:,} characters …]{text[-half:]}"


def window(text: str, start: int, length: int) -> str:
    """A piece of a text that is longer than `length`, with `…` where more is left out."""
    if len(text) <= length:
        return text
    start = max(0, start)
    return "…" * (start > 0) + text[start : start + length] + "…" * (start + length < len(text))


class Deadline:
    """The moment at which judging one output is given up."""

    def __init__(self, seconds: float = JUDGING_SECONDS) -> None:
        self.seconds = seconds
        self.end = time.monotonic() + seconds

    def has_passed(self) -> bool:
        return time.monotonic() > self.end

    def check(self) -> None:
        if self.has_passed():
            raise Refused(f"judging the output ran past the limit of {show_duration(self.seconds)}")
