"""What the Python API returns. These keep their fields whatever becomes of the inner model."""

from dataclasses import dataclass
from typing import Literal

from cctr.model import result
from cctr.model.source import Diagnostic, Severity
from cctr.report.failure import failure_lines, headline
from cctr.report.run_record import Run

Status = Literal[
    "passed", "flaky", "failed", "xfailed", "skipped", "blocked", "interrupted", "not-run"
]


@dataclass(frozen=True, kw_only=True, slots=True)
class CaseResult:
    """`message` says in one line why the case did not pass, and `details` in full."""

    suite: str
    file: str
    line: int
    name: str
    role: Literal["setup", "test", "teardown"]
    status: Status
    seconds: float
    attempts: int
    message: str
    details: str


@dataclass(frozen=True, kw_only=True, slots=True)
class Problem:
    """Such as a parse error. `file` is empty, or `line` 0, if it has no such place."""

    severity: Literal["error", "warning", "note"]
    message: str
    file: str
    line: int


@dataclass(frozen=True, kw_only=True, slots=True)
class RunResult:
    """It is true only if it is `ok`, so that `assert cctr.run(...)` means what it says."""

    exit_code: int
    seconds: float
    cases: tuple[CaseResult, ...]
    problems: tuple[Problem, ...]

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    def __bool__(self) -> bool:
        return self.ok


def published(run: Run) -> RunResult:
    assert run.finished
    return RunResult(
        exit_code=run.finished.exit_code,
        seconds=run.seconds,
        cases=tuple(map(_case, run.results())),
        problems=tuple(_problem(found) for kind in Severity for found in run.diagnostics(kind)),
    )


def _case(inner: result.CaseResult) -> CaseResult:
    case, attempt = inner.case, inner.attempt
    return CaseResult(
        suite=case.suite,
        file=case.file,
        line=case.line,
        name=case.name,
        role=case.role.value,
        status=inner.status.value,
        seconds=inner.seconds,
        attempts=attempt.number if attempt else 0,
        message=headline(inner),
        details="\n".join(failure_lines(inner)) if attempt and attempt.failures else "",
    )


def _problem(found: Diagnostic) -> Problem:
    path, line = found.span[:2]
    return Problem(severity=found.severity.value, message=found.message, file=path, line=line)
