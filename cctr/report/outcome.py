"""What a run came to. Every report file takes its verdict from here, so none can look greener."""

from collections import Counter
from enum import StrEnum
from typing import NamedTuple

from cctr.model.events import CaseFinished
from cctr.model.result import Status
from cctr.model.source import Diagnostic, Severity, Span
from cctr.model.tally import Tally
from cctr.model.units import counted
from cctr.report.line import Style
from cctr.report.run import Run


class Shown(NamedTuple):
    """A status in words, as a dot, under `-v`, in a terminal's colour, and on the page."""

    word: str
    dot: str
    style: Style
    colour: str
    mark: str


# In the order in which a reader wants to hear of them.
SHOWN = {
    Status.FAILED: Shown("failed", "F", Style.FAILED, "bold red", "✗"),
    Status.INTERRUPTED: Shown("interrupted", "!", Style.FAILED, "bold red", "!"),
    Status.BLOCKED: Shown("blocked", "B", Style.SKIPPED, "yellow", "⊘"),
    Status.NOT_RUN: Shown("not run", "", Style.SKIPPED, "dim", "○"),
    Status.FLAKY: Shown("flaky", ".", Style.PASSED, "yellow", "↻"),
    Status.PASSED: Shown("passed", ".", Style.PASSED, "green", "✓"),
    Status.XFAILED: Shown("failed as expected", "x", Style.SKIPPED, "yellow", "≈"),
    Status.SKIPPED: Shown("skipped", "s", Style.SKIPPED, "yellow", "–"),
}
STATUS_WORDS = {status: shown.word for status, shown in SHOWN.items()}
BROKEN = frozenset({Status.FAILED, Status.INTERRUPTED})
RED = BROKEN | {Status.BLOCKED}


class State(StrEnum):
    """The word that a report opens with."""

    PASSED = "Passed"
    RECOVERED = "Recovered"
    UNCHECKED = "Nothing checked"
    FAILED = "Failed"
    BLOCKED = "Blocked"
    INTERRUPTED = "Interrupted"
    INCOMPLETE = "Incomplete"


class Outcome(NamedTuple):
    """The verdict on a run. Under `--strict` the warnings are among the errors.

    A run that is not green has a case in `RED` or something in `errors`, and no other has.
    """

    state: State
    counts: Counter[Status]
    errors: list[Diagnostic]
    warnings: list[Diagnostic]
    notes: list[Diagnostic]

    @property
    def sentence(self) -> str:
        parts = [counted(len(self.errors), "error")] if self.errors else []
        parts += [count_words(self.counts) or "no case ran"]
        parts += [counted(len(self.warnings), "warning")] if self.warnings else []
        return ", ".join(parts)


def outcome_of(run: Run) -> Outcome:
    tally = Tally()
    for result in run.results():
        tally.add(CaseFinished(result))
    errors, warnings = run.diagnostics(Severity.ERROR), run.diagnostics(Severity.WARNING)
    if run.started and run.started.strict:
        errors += (found._replace(message=f"{found.message} (--strict)") for found in warnings)
        warnings = []
    if unfinished := _unfinished(run):
        errors.insert(0, _error(unfinished[0].lower(), unfinished[1]))
    is_red = (run.finished and run.finished.exit_code) or tally.exit_code(strict=False)
    if is_red and not errors and RED.isdisjoint(tally.statuses):
        errors.append(_error("exit", "the run did not pass, though none of its cases failed"))
    state = unfinished[0] if unfinished else _state(tally, bool(errors))
    if run.started and run.started.is_recovery and state in (State.PASSED, State.UNCHECKED):
        # It ran no test, so it must not look like a gate that passed.
        state = State.RECOVERED
    return Outcome(state, tally.statuses, errors, warnings, run.diagnostics(Severity.NOTE))


def _error(kind: str, message: str) -> Diagnostic:
    return Diagnostic(Severity.ERROR, kind, message, Span(""))


def _unfinished(run: Run) -> tuple[State, str] | None:
    if run.finished and run.finished.interrupt:
        return State.INTERRUPTED, f"the run was interrupted by {run.finished.interrupt}"
    planned = sum(suite.cases for suite in run.started.suites) if run.started else 0
    missing = max(0, planned - sum(not result.case.debt for result in run.results()))
    if run.finished and not (missing and run.finished.exit_code):
        return None
    lost = f", with no result for {counted(missing, 'case')}" if missing else ""
    return State.INCOMPLETE, f"the record of this run stops before its end{lost}"


def _state(tally: Tally, has_errors: bool) -> State:
    code = tally.exit_code(strict=False)
    if has_errors or code == 1:
        return State.FAILED
    if code:
        return State.BLOCKED
    return State.PASSED if tally.statuses and not tally.skipped_everything() else State.UNCHECKED


def count_words(counts: Counter[Status]) -> str:
    return ", ".join(
        f"{counts[status]:,} {word}" for status, word in STATUS_WORDS.items() if counts[status]
    )


def scope_of(run: Run) -> str:
    """What was asked for, as on the command line: a green shard is not a green corpus."""
    if run.started is None:
        return ""
    selection = run.started.selection
    words = list(selection.paths)
    words += [f"--pattern {selection.pattern}"] if selection.pattern is not None else []
    words += (f"--tag {tag}" for tag in selection.tags)
    words += (f"--skip-tag {tag}" for tag in selection.skip_tags)
    words += [f"--shard {selection.shard}"] if selection.shard else []
    words += [f"--against {selection.against}"] if selection.against else []
    words += ["--last-failed"] if selection.last_failed else []
    words += ["--recover"] if run.started.is_recovery else []
    words += ["--strict"] if run.started.strict else []
    return " ".join(words)


def worst(counts: Counter[Status]) -> Status:
    return next((status for status in STATUS_WORDS if counts[status]), Status.NOT_RUN)
