"""What a driver is asked to do, and what it saw."""

from enum import StrEnum
from typing import NamedTuple


class Data(NamedTuple):
    """The value of the reference `source`. It must reach its place as data, never as syntax.

    `is_string` is set if it is a string whatever it looks like.
    """

    text: str
    source: str
    constant: bool = False
    is_string: bool = False


Filled = tuple[str | Data, ...]


def plain(filled: Filled) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in filled)


class Cause(StrEnum):
    """Why an attempt failed."""

    TEXT = "text"
    CONSTRAINT = "constraint"
    EXIT = "exit"
    SIGNAL = "signal"
    TIMEOUT = "timeout"
    INTERRUPT = "interrupt"
    LIMIT = "limit"
    ERROR = "error"
    WARNING = "warning"
    UNEXPECTED_PASS = "unexpected-pass"


class Refused(Exception):
    """A case cannot be run or judged as it is written."""


class Response(NamedTuple):
    status: int
    headers: dict[str, str]
    text: str
    ms: int


class Observation(NamedTuple):
    """`cut_short` says why, and `problem` how, the command did not come to its own end.

    `skip_reason` is set if the command ended in the manner of a `SKIP:` guard.
    """

    output: str = ""
    exit_status: int | None = None
    cut_short: Cause | None = None
    problem: str = ""
    skip_reason: str | None = None
    response: Response | None = None
    note: str = ""
