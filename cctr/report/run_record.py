"""The record of a run that events build up, and its verdict.

Every report is drawn from these, so none can look greener than another.
"""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from cctr.model import events
from cctr.model.coverage import Api, Coverage, coverage_of
from cctr.model.events import CaseFinished
from cctr.model.limits import counted
from cctr.model.observation import Exhibit
from cctr.model.plan import CaseKey
from cctr.model.result import PASSING, RANKS, Attempt, CaseResult, Revision, Status
from cctr.model.source import Diagnostic, Severity, Span
from cctr.model.tally import Tally
from cctr.report.wording import Style

BROKEN = frozenset({Status.FAILED, Status.INTERRUPTED})
RED = BROKEN | {Status.BLOCKED}


def _seconds(
    started: events.RunStarted | events.SuiteStarted | None,
    finished: events.RunFinished | events.SuiteFinished | None,
) -> float:
    return max(0.0, finished.time - started.time) if started and finished else 0.0


class SuiteRecord:
    """The start, results and end of a suite. One that never started has only results."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.started: events.SuiteStarted | None = None
        self.finished: events.SuiteFinished | None = None
        self.results: list[CaseResult] = []

    @property
    def seconds(self) -> float:
        return _seconds(self.started, self.finished)

    @property
    def setup_failed(self) -> bool:
        return bool(self.finished and self.finished.setup_failed)

    def counts(self) -> Counter[Status]:
        return Counter(result.status for result in self.results)


class Run:
    """A subscriber that records the events of a run. Subscribe it before those that read it."""

    def __init__(self) -> None:
        self.started: events.RunStarted | None = None
        self.finished: events.RunFinished | None = None
        self.problems: list[events.Problem] = []
        self.earlier: dict[CaseKey, list[Attempt]] = {}
        self.left_behind: list[events.LeftBehind] = []
        self.updates: list[events.FileUpdated] = []
        self.updated: set[CaseKey] = set()
        self.proposed: dict[CaseKey, Revision] = {}
        self._suites: dict[str, SuiteRecord] = {}
        self._apis: dict[str, Api] = {}

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.CaseFinished(result):
                self.suite(result.case.suite).results.append(result)
            case events.AttemptFailed(case, attempt):
                self.earlier.setdefault(case.key, []).append(attempt)
            case events.SuiteStarted():
                self.suite(event.suite).started = event
            case events.SuiteFinished():
                self.suite(event.suite).finished = event
            case events.Problem():
                self.problems.append(event)
            case events.LeftBehind():
                self.left_behind.append(event)
            case events.FileUpdated():
                self.updates.append(event)
                self.updated.update(case.key for case in event.cases)
            case events.Proposed(revision):
                self.proposed[revision.case.key] = revision
            case events.Described(api):
                self._apis[api.key] = api
            case events.RunStarted():
                self.started = event
            case events.RunFinished():
                self.finished = event

    def suite(self, name: str) -> SuiteRecord:
        if name not in self._suites:
            self._suites[name] = SuiteRecord(name)
        return self._suites[name]

    @property
    def suites(self) -> list[SuiteRecord]:
        return [self._suites[name] for name in sorted(self._suites)]

    @property
    def seconds(self) -> float:
        return _seconds(self.started, self.finished)

    def results(self) -> Iterator[CaseResult]:
        return (result for suite in self.suites for result in suite.results)

    def with_revision(self, result: CaseResult) -> CaseResult:
        """The result with what `-u` writes, where that is more than the output in its diff."""
        revision, attempt = self.proposed.get(result.case.key), result.attempt
        if not (revision and attempt):
            return result
        block, directives = revision.expected, revision.directives
        if revision.cells:
            title = "New cells"
            block = "\n".join(f"{cell.name}: {cell.old} -> {cell.new}" for cell in revision.cells)
        elif directives or "<<" in block or "{{" in block:
            title = "New block" + (f", with {' and '.join(directives)}" if directives else "")
        else:
            return result
        exhibits = (*attempt.exhibits, Exhibit(title, block))
        return result._replace(attempt=attempt._replace(exhibits=exhibits))

    def coverage(self) -> Coverage | None:
        """What passing cases called of the API, or None if the run read no description."""
        if not self._apis:
            return None
        passing = (call for r in self.results() if r.status in PASSING for call in r.calls)
        failing = (call for r in self.results() if r.status not in PASSING for call in r.calls)
        return coverage_of(self._apis.values(), passing, failing)

    def blocked_groups(self) -> list[list[CaseResult]]:
        """The blocked cases, grouped by their suite and by what they lack."""
        groups: dict[tuple[str, str], list[CaseResult]] = {}
        for result in self.results():
            if result.status is Status.BLOCKED:
                groups.setdefault((result.case.suite, result.reason), []).append(result)
        return list(groups.values())

    def diagnostics(self, severity: Severity) -> list[Diagnostic]:
        """The diagnostics of this severity, each once. The audit's come last, by rank."""
        found = [problem.diagnostic for problem in self.problems]
        found += (diagnostic for result in self.results() for diagnostic in result.diagnostics)
        wanted = (item for item in dict.fromkeys(found) if item.severity is severity)
        return sorted(wanted, key=lambda item: RANKS.get(item.kind, 0))


class StatusDisplay(NamedTuple):
    """How a status is shown: its word, dot, style under `-v`, colour, and mark on the page."""

    word: str
    dot: str
    style: Style
    colour: str
    mark: str


# In the order in which a reader wants to hear of them.
STATUS_DISPLAY = {
    Status.FAILED: StatusDisplay("failed", "F", Style.FAILED, "bold red", "✗"),
    Status.INTERRUPTED: StatusDisplay("interrupted", "!", Style.FAILED, "bold red", "!"),
    Status.BLOCKED: StatusDisplay("blocked", "B", Style.SKIPPED, "yellow", "⊘"),
    Status.NOT_RUN: StatusDisplay("not run", "", Style.SKIPPED, "dim", "○"),
    Status.FLAKY: StatusDisplay("flaky", ".", Style.PASSED, "yellow", "↻"),
    Status.PASSED: StatusDisplay("passed", ".", Style.PASSED, "green", "✓"),
    Status.XFAILED: StatusDisplay("failed as expected", "x", Style.SKIPPED, "yellow", "≈"),
    Status.SKIPPED: StatusDisplay("skipped", "s", Style.SKIPPED, "yellow", "–"),
}
STATUS_WORDS = {status: shown.word for status, shown in STATUS_DISPLAY.items()}


class State(StrEnum):
    """The verdict on a run in the word that a report opens with."""

    PASSED = "Passed"
    RECOVERED = "Recovered"
    UNCHECKED = "Nothing checked"
    FAILED = "Failed"
    BLOCKED = "Blocked"
    INTERRUPTED = "Interrupted"
    INCOMPLETE = "Incomplete"


class RunOutcome(NamedTuple):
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


def outcome_of(run: Run) -> RunOutcome:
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
    return RunOutcome(state, tally.statuses, errors, warnings, run.diagnostics(Severity.NOTE))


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
    """The paths and flags that chose the cases, so that a part is not taken for the whole."""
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
