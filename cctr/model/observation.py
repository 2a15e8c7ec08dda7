"""What a driver is asked to do, and what it saw."""

from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import Any, NamedTuple

from cctr.model.exchange import Exchange
from cctr.model.source import Diagnostic, Span


class Data(NamedTuple):
    """The value of the reference `source`. It must reach its place as data, never as syntax.

    `is_string` is set if it is a string whatever it looks like.
    """

    text: str
    source: str
    constant: bool = False
    is_string: bool = False
    # For a cell that holds references: its text and their values, apart.
    parts: "tuple[str | Data, ...]" = ()


Filled = tuple[str | Data, ...]


def plain(filled: Filled) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in filled)


class Cause(StrEnum):
    """Why an attempt failed."""

    TEXT = "text"
    CONSTRAINT = "constraint"
    CONTRACT = "contract"
    EXIT = "exit"
    SIGNAL = "signal"
    TIMEOUT = "timeout"
    INTERRUPT = "interrupt"
    LIMIT = "limit"
    ERROR = "error"
    WARNING = "warning"
    UNEXPECTED_PASS = "unexpected-pass"


class Refused(Exception):
    """A case cannot be run or judged as it is written. `span` is the place to blame, if known."""

    def __init__(self, message: str, span: Span | None = None) -> None:
        super().__init__(message)
        self.span = span


class JsonText(str):
    """Text in a channel that a constraint sees as its JSON value, or as null if it has none."""


class Exhibit(NamedTuple):
    """A text that helps to understand a failure, such as the request as it was sent."""

    title: str
    text: str


# Channels are worked out when they are read, and from the observation, which the audit alters.
Channels = Mapping[str, Callable[["Observation"], Any]]


class Observation(NamedTuple):
    """What a driver saw. `output` is the text that a block is compared with."""

    output: str = ""
    exit_status: int | None = None
    # Why, and in words how, the command did not come to its own end.
    cut_short: Cause | None = None
    problem: str = ""
    # Set if the command ended in the manner of a `SKIP:` guard.
    skip_reason: str | None = None
    # The status that is the output's first line, where there is no exit status.
    head: int | None = None
    # The rest of the output as it was written, if that differs.
    body: str | None = None
    channels: Channels = MappingProxyType({})
    exhibits: Callable[[], Iterable[Exhibit]] = tuple
    # What is said of the case in any event, and what is added to its failure.
    remarks: tuple[Diagnostic, ...] = ()
    causes: tuple[Diagnostic, ...] = ()
    signal: int | None = None
    # False if the command never began, or the request was never sent.
    has_started: bool = True
    # Set if the output may hold a secret that the driver could not learn.
    is_withheld: bool = False
    exchanges: tuple[Exchange, ...] = ()
    # The line at which `set -e` stopped the command, if its last statement never began.
    stopped_early: Span | None = None
    # Set if a step of cleanup found that its thing was gone already, which is as good as success.
    was_gone: bool = False

    @property
    def written(self) -> str:
        return self.output if self.body is None else self.body

    @property
    def is_server_error(self) -> bool:
        return (self.head or 0) >= 500
