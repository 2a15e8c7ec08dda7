"""The results of cases. Their text is already free of secrets, and cut to size."""

from enum import StrEnum
from typing import NamedTuple

from cctr.model.coverage import Call
from cctr.model.observation import Cause, Exhibit
from cctr.model.plan import CaseInfo
from cctr.model.source import Diagnostic, Span


class Status(StrEnum):
    """How a case ended."""

    PASSED = "passed"
    FLAKY = "flaky"
    FAILED = "failed"
    XFAILED = "xfailed"
    SKIPPED = "skipped"
    BLOCKED = "blocked"
    INTERRUPTED = "interrupted"
    NOT_RUN = "not-run"


PASSING = frozenset({Status.PASSED, Status.FLAKY})
GREEN = PASSING | {Status.XFAILED, Status.SKIPPED}
# The code of the warning on a case that failed, and was run again after `--hold`.
HELD = "held"


class Reason(StrEnum):
    """Why a case was not run to a verdict. Behaviour depends on this, and never on the words."""

    SKIP = "skip"
    PLATFORM = "platform"
    GUARD = "guard"
    LEFT_OUT = "left-out"
    NO_VALUE = "no-value"
    REQUIRED_FAILED = "required-failed"
    SETUP_FAILED = "setup-failed"
    LACKING = "lacking"
    LOST_SECRET = "lost-secret"
    STOPPED = "stopped"
    NOT_STARTED = "not-started"


class Mark(NamedTuple):
    """The characters of a line of a diff that differ from the other side."""

    line: int
    start: int
    end: int


class Breach(NamedTuple):
    """A place in an API's description that a case broke, and an action that would excuse it.

    The `action` is YAML for the `overlay` of that `description`, if it has one yet. Actions work
    together in the order of their `turn`.
    """

    place: str
    action: str = ""
    turn: int = 0
    description: str = ""
    overlay: str = ""


class Failure(NamedTuple):
    """One way in which an attempt failed.

    `message` is empty where the diff, or a plain exit status of 1, says it all.

    `span` is that of a failed constraint, and `variables` are the names that it used with their
    values. Each line of `diff` begins with a space, `-`, `+` or, for a remark, `@`.
    """

    cause: Cause
    message: str = ""
    span: Span | None = None
    variables: tuple[tuple[str, str], ...] = ()
    details: tuple[str, ...] = ()
    diff: tuple[str, ...] = ()
    marks: tuple[Mark, ...] = ()
    breaches: tuple[Breach, ...] = ()


class ServiceLog(NamedTuple):
    """What a service logged during an attempt."""

    service: str
    text: str


class Attempt(NamedTuple):
    """One try at a case. Only one that failed keeps its output and the other evidence."""

    number: int
    seconds: float
    exit_status: int | None = None
    failures: tuple[Failure, ...] = ()
    output: str = ""
    logs: tuple[ServiceLog, ...] = ()
    references: tuple[tuple[str, str], ...] = ()
    exhibits: tuple[Exhibit, ...] = ()


class AuditScore(NamedTuple):
    """How many of the wrong outputs that `--audit` tried were rejected by the case."""

    caught: int
    tried: int
    survivors: tuple[str, ...] = ()


class CaseResult(NamedTuple):
    """What became of a case. `reason` puts `why` into words, or names a known bug.

    `attempt` is the last one, and `artifacts` are paths below the `--artifacts` directory.
    """

    case: CaseInfo
    status: Status
    seconds: float = 0.0
    reason: str = ""
    command: str = ""
    attempt: Attempt | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    artifacts: tuple[str, ...] = ()
    audit: AuditScore | None = None
    why: Reason | None = None
    # When it began, in seconds since the epoch.
    started: float = 0.0
    calls: tuple[Call, ...] = ()


class NewCell(NamedTuple):
    """A cell of a case's row, by the name that the case gives it, with its old and new text."""

    name: str
    old: str
    new: str


class Revision(NamedTuple):
    """A new expected block for the case that starts at `case.line`, or new cells for its row."""

    case: CaseInfo
    expected: str
    # Lines to add to its header.
    directives: tuple[str, ...] = ()
    cells: tuple[NewCell, ...] = ()
    # The new bytes of a file that is one case. `expected` then has only the lines that are new.
    content: bytes = b""


def has_run(result: CaseResult) -> bool:
    """Whether the case was tried, and so may have made something."""
    is_unrun = result.status in (Status.SKIPPED, Status.BLOCKED, Status.NOT_RUN)
    return not is_unrun or result.why is Reason.GUARD


def is_still_owed(step: CaseResult) -> bool:
    """Whether a step of teardown is not done: it neither passed, nor was excused by its author."""
    return step.status not in GREEN


class Weakness(StrEnum):
    """A kind of diagnostic that `--audit` gives. Those most likely to hide a bug come first."""

    ACCEPTS_ERROR = "audit-accepts-error"
    CANNOT_FAIL = "audit-cannot-fail"
    EMPTY_LOOP = "audit-empty-loop"
    SWALLOWS_ERROR = "audit-swallows-error"
    UNCHECKED = "audit-unchecked"


RANKS: dict[str, int] = {finding: rank for rank, finding in enumerate(Weakness, 1)}
