"""What a run's events say is left to do for each suite."""

import os
from collections.abc import Iterable

from cctr.engine.names import Rank
from cctr.model.events import (
    Captured,
    CaseFinished,
    CaseStarted,
    DebtOwed,
    Event,
    ServiceStarted,
    StepDone,
    SuiteFinished,
    SuiteStarted,
)
from cctr.model.plan import Binding, Case, CaseInfo, CaseKey, Role
from cctr.model.result import CaseResult, Reason, Status, is_still_owed


class Owed:
    """What is left to do for one suite that was started. A value of None is a secret's."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.outer: str | None = None
        self.scratches: list[str] = []
        self.services: list[tuple[ServiceStarted, str]] = []
        self.values: dict[str, Binding | None] = {}
        self.members: dict[str, dict[str, tuple[Rank, Binding]]] = {}
        self.debts: dict[CaseKey, DebtOwed] = {}
        # Today's step for each debt that is unpaid, if the corpus still has it.
        self.steps: dict[DebtOwed, Case] = {}
        self.done: dict[CaseKey, CaseResult] = {}
        self.undone: dict[CaseKey, CaseResult] = {}
        self.running: dict[CaseKey, CaseInfo] = {}
        self.has_begun = False
        # Until a case starts in it, the copy of the fixture may be incomplete.
        self.in_use: str | None = None
        self.is_finished = False
        self.is_kept = False

    @property
    def is_torn_down(self) -> bool:
        return self.is_finished and not (self.has_begun and self.undone)

    @property
    def needs_recovery(self) -> bool:
        """Whether another try could do any good. It cannot bring back a secret."""
        retryable = (r.why is not Reason.LOST_SECRET for r in self.undone.values())
        return not self.is_finished or (self.has_begun and any(retryable))

    def begin(self) -> None:
        self.has_begun, self.in_use = True, self.scratches[-1]

    def add(self, event: Event, in_recovery: bool) -> None:
        match event:
            case SuiteStarted():
                self.scratches.append(event.scratch)
                self.outer, self.is_finished = self.outer or event.outer, False
            case SuiteFinished():
                self.is_finished = True
                self.is_kept |= bool(event.kept) and not in_recovery
                self.running.clear()
            case ServiceStarted():
                self.services.append((event, self.scratches[-1]))
            case Captured(_, name, value, str(key), rank) if value:
                self.members.setdefault(name, {})[key] = rank, value
            case Captured(_, name, value):
                self.values[name] = value
                self.members.pop(name, None)
            case DebtOwed(step):
                self.debts[_key(step)] = event
            case CaseStarted(case):
                self.begin()
                self.running[case.key] = case
            case StepDone(step, status):
                self.add(CaseFinished(CaseResult(step, status)), in_recovery)
            case CaseFinished(result):
                self.running.pop(result.case.key, None)
                if result.case.role is Role.TEARDOWN:
                    self._add_step(result, in_recovery)

    @property
    def unpaid(self) -> list[DebtOwed]:
        """In the order in which they would have been owed, had all cases run in turn."""
        return [self.debts[key] for key in sorted(self.debts.keys() - self.done.keys())]

    def _add_step(self, result: CaseResult, in_recovery: bool) -> None:
        # Whoever recovers may lack the run's credentials, and must be able to try again.
        is_undone = is_still_owed(result) or (in_recovery and result.status is Status.BLOCKED)
        self.undone.pop(key := _key(result.case), None)
        (self.undone if is_undone else self.done)[key] = result


def _key(step: CaseInfo) -> CaseKey:
    """Recovery may run from another directory, where the file has another path."""
    return os.path.basename(step.file), step.number, step.debt


def owed_by(events: Iterable[Event], recovery: Iterable[Event]) -> list[Owed]:
    suites: dict[str, Owed] = {}
    for in_recovery, part in ((False, events), (True, recovery)):
        for event in part:
            if isinstance(event, SuiteStarted):
                suites.setdefault(event.suite, Owed(event.suite))
                # A shared setup may have no case of its own.
                if event.outer in suites:
                    suites[event.outer].begin()
            if owed := suites.get(_suite_of(event)):
                owed.add(event, in_recovery)
    return list(suites.values())


def _suite_of(event: Event) -> str:
    match event:
        case CaseStarted(case) | CaseFinished(CaseResult(case)) | DebtOwed(case) | StepDone(case):
            return case.suite
    return getattr(event, "suite", None) or ""
