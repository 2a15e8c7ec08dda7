"""Verdicts. Their text is already free of secrets and cut to a size that can be kept."""

from enum import StrEnum
from typing import NamedTuple

from cctr.model.observation import Cause
from cctr.model.plan import CaseInfo
from cctr.model.source import Diagnostic, Span


class Status(StrEnum):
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
SETUP_FAILED_REASON = "setup failed"


class Failure(NamedTuple):
    """`message` is empty where the diff, or a plain exit status of 1, says it all.

    `span` is that of a failed constraint, and `variables` are the names that it used with their
    values. Each line of `diff` begins with a space, `-`, `+` or, for a remark, `@`.
    """

    cause: Cause
    message: str = ""
    span: Span | None = None
    variables: tuple[tuple[str, str], ...] = ()
    details: tuple[str, ...] = ()
    diff: tuple[str, ...] = ()


class ServiceLog(NamedTuple):
    service: str
    text: str


class Attempt(NamedTuple):
    """Only a failed attempt keeps its output, what services logged, and its references' values."""

    number: int
    seconds: float
    exit_status: int | None = None
    failures: tuple[Failure, ...] = ()
    output: str = ""
    logs: tuple[ServiceLog, ...] = ()
    references: tuple[tuple[str, str], ...] = ()


class AuditScore(NamedTuple):
    """Of the altered observations that were tried, how many the case rejected."""

    caught: int
    tried: int


class CaseResult(NamedTuple):
    """`attempt` is the last one, and `artifacts` are paths below the `--artifacts` directory."""

    case: CaseInfo
    status: Status
    seconds: float = 0.0
    reason: str = ""
    command: str = ""
    attempt: Attempt | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    artifacts: tuple[str, ...] = ()
    audit: AuditScore | None = None


class Revision(NamedTuple):
    """A new expected block for the case that starts at `case.line`."""

    case: CaseInfo
    expected: str
