"""What a driver is asked to do, and what it saw."""

from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import Any, NamedTuple

from cctr.model.document import Block
from cctr.model.source import Diagnostic, Span

# The status of an exchange in which a mock closed the connection.
UNANSWERED = 0
# Stands in a header of a mock's reply for a value that only a request will bring.
UNKNOWN = "\ufffc"


class Message(NamedTuple):
    """The headers and body of an HTTP request or response.

    The headers, by names in lower case, and the body without its content encoding. `body` is None
    if it was not kept whole, as with a stream or a large upload.
    """

    headers: Mapping[str, str]
    body: bytes | None


class Exchange(NamedTuple):
    """An HTTP request and its response, as they crossed the wire.

    `url` is absolute, and encoded as it was sent. It `is_link` if no author wrote it.
    """

    method: str
    url: str
    request: Message
    status: int
    response: Message
    is_link: bool = False

    @property
    def is_accepted(self) -> bool:
        """Whether the server says that it did what was asked."""
        return 200 <= self.status < 300

    @property
    def is_rejected(self) -> bool:
        """Whether the server says that the request is at fault."""
        return 400 <= self.status < 500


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
    """What a driver saw. `output` is the text that a block is compared with.

    The methods are those of a command's output. A driver whose output opens with a line of status
    overrides them in a subclass.
    """

    output: str = ""
    exit_status: int | None = None
    # Why, and in words how, the command did not come to its own end.
    cut_short: Cause | None = None
    problem: str = ""
    # Set if the command ended in the manner of a `SKIP:` guard.
    skip_reason: str | None = None
    # For a driver's own subclass: the status that opens the output, and the rest as it came.
    head: int = 0
    body: str = ""
    # The output with its colours and control characters, if it had any and they matter.
    styled: str | None = None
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
    def status_lines(self) -> list[str]:
        """The lines of the output that stand above its content: one for a status, or none."""
        return []

    @property
    def content(self) -> str:
        """The output below its status."""
        return self.output

    @property
    def written(self) -> str:
        """The content before anything was taken out of it."""
        return self.content if self.styled is None else self.styled

    @property
    def ending(self) -> int | None:
        """The number that says how it ended."""
        return self.exit_status

    @property
    def is_empty(self) -> bool:
        """Whether it said nothing, not even on a stream that is only exhibited."""
        return not self.output and not any(self.exhibits())

    @property
    def objection(self) -> str:
        """Why its status fails a case whose block does not expect it, or nothing."""
        return ""

    @property
    def is_success(self) -> bool:
        """Whether its status says that what was asked for is done."""
        return False

    @property
    def is_refusal(self) -> bool:
        """Whether its status says that what was asked for is not done."""
        return False

    @property
    def is_server_error(self) -> bool:
        """Whether its status says that the other side broke down."""
        return False

    def split(self, block: Block) -> tuple[Block, Block | None]:
        """The parts of a block for its status and its content. None expects nothing of that."""
        return (), block

    def with_output(self, output: str) -> "Observation":
        """What would have been seen if this had been the output."""
        return self._replace(output=output, styled=None)

    def with_error(self, message: str) -> "Observation":
        """What would have been seen if the program had answered with this error message."""
        return self.with_output(message)

    def could_hold(self, value: Any) -> bool:
        """Whether a channel that holds a value of this type could have held this one."""
        return True

    def advice_on_errors(self) -> str:
        """How a block can tell this from an error, if it has a better way than by its text."""
        return ""
