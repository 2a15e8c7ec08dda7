"""Gather events into the picture of a run that every report is drawn from."""

from collections import Counter
from collections.abc import Iterator

from cctr.model import events
from cctr.model.coverage import Api, Coverage, coverage_of
from cctr.model.findings import RANKS
from cctr.model.observation import Exhibit
from cctr.model.plan import CaseKey
from cctr.model.result import PASSING, Attempt, CaseResult, Revision, Status
from cctr.model.source import Diagnostic, Severity


def _seconds(
    started: events.RunStarted | events.SuiteStarted | None,
    finished: events.RunFinished | events.SuiteFinished | None,
) -> float:
    return max(0.0, finished.time - started.time) if started and finished else 0.0


class SuiteRecord:
    """What is known of a suite. One that never started has only results."""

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
    """A subscriber that keeps what is known of a run. Put it before those that read it."""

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
        """None if the run read no description. Only cases that passed count."""
        if not self._apis:
            return None
        passing = (call for r in self.results() if r.status in PASSING for call in r.calls)
        failing = (call for r in self.results() if r.status not in PASSING for call in r.calls)
        return coverage_of(self._apis.values(), passing, failing)

    def blocked_groups(self) -> list[list[CaseResult]]:
        """The cases of a suite that lack the same thing."""
        groups: dict[tuple[str, str], list[CaseResult]] = {}
        for result in self.results():
            if result.status is Status.BLOCKED:
                groups.setdefault((result.case.suite, result.reason), []).append(result)
        return list(groups.values())

    def diagnostics(self, severity: Severity) -> list[Diagnostic]:
        """Those of the run and of its cases, each once. The audit's come last, by rank."""
        found = [problem.diagnostic for problem in self.problems]
        found += (diagnostic for result in self.results() for diagnostic in result.diagnostics)
        wanted = (item for item in dict.fromkeys(found) if item.severity is severity)
        return sorted(wanted, key=lambda item: RANKS.get(item.kind, 0))
