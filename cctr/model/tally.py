"""The one rule that turns a run's events into its exit code."""

from collections import Counter

from cctr.model.events import CaseFinished, Problem
from cctr.model.plan import Role
from cctr.model.result import GREEN, Status
from cctr.model.source import Severity


class Tally:
    """The statuses and severities that a run has had so far."""

    def __init__(self) -> None:
        self.statuses: Counter[Status] = Counter()
        self.test_statuses: set[Status] = set()
        self.severities: set[Severity] = set()

    def add(self, event: CaseFinished | Problem) -> None:
        if isinstance(event, Problem):
            self.severities.add(event.diagnostic.severity)
            return
        result = event.result
        self.statuses[result.status] += 1
        if result.case.role is Role.TEST:
            self.test_statuses.add(result.status)
        for diagnostic in result.diagnostics:
            self.severities.add(diagnostic.severity)

    def skipped_everything(self) -> bool:
        """Whether every test was skipped. A passing setup and a known bug do not count."""
        return (self.test_statuses or set(self.statuses)) - {Status.XFAILED} == {Status.SKIPPED}

    def exit_code(self, strict: bool) -> int:
        not_green = set(self.statuses) - GREEN
        if not_green - {Status.BLOCKED} or Severity.ERROR in self.severities:
            return 1
        if strict and Severity.WARNING in self.severities:
            return 1
        return 2 if not_green else 0
